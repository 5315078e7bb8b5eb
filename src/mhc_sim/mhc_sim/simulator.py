"""One simulated Digit behind the same safety rules as the real one."""

from contextlib import suppress

import mujoco
import numpy as np

from mhc_core.control import safety
from mhc_core.errors import MhcError
from mhc_core.pose import DT, RATE_HZ
from mhc_core.robot import Command, Mode, Report, State, kinematics
from mhc_sim.fallback import Fallback
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import FULL_HZ

MAX_PUSH, _PUSH_STEPS = 500.0, 10  # N s; control steps


class Simulator:
    """It engages by itself when a controller first answers, and again after each reset."""

    def __init__(self, spec: mujoco.MjSpec | None = None) -> None:
        self.robots = Robots(spec=spec)
        self._fallback, self._supervisor = Fallback(self.robots), safety.Supervisor()
        self._force, self._push_steps = np.zeros(3), 0
        self._eager = True
        self.time = 0.0
        self.has_fallen = False

    def report(self) -> Report:
        robots, supervisor = self.robots, self._supervisor
        sensors = {name: values[0] for name, values in robots.sensors().items()}
        supervisor.observe(sensors, self.time)
        if robots.fallen()[0]:
            supervisor.fail(safety.FALLEN, self.time)
        self.has_fallen |= supervisor.reason == safety.FALLEN
        sequence, position = supervisor.issue(self.time), robots.qpos[0, :3].copy()
        state = State(sequence, supervisor.mode, supervisor.reason, False, sensors, position)
        velocity = robots.qvel[0, :3] @ kinematics.attitude_matrix(robots.attitude[0])
        return Report(state, velocity, robots.accelerometer[0].copy(), robots.torque[0])

    def accept(self, command: Command) -> None:
        self._supervisor.accept(command, self.time)

    def request(self, verb: str) -> None:
        supervisor, now = self._supervisor, self.time
        if verb == "reset":
            self.robots.reset()
            self._fallback.release()
            supervisor.restart(now)
            self._push_steps = 0
        elif verb == "engage" and supervisor.mode == Mode.STOPPED:
            raise MhcError("the robot is down: reset it")
        else:
            supervisor.request(verb, now)
        self._eager = verb == "reset"

    def push(self, forward: float, left: float) -> None:
        if not np.hypot(forward, left) <= MAX_PUSH:
            raise MhcError(f"a push of ({forward}, {left}) N s; valid: up to {MAX_PUSH:g} N s")
        heading = kinematics.spin(2, self.robots.attitude[0, 2])
        self._force = heading @ (forward, left, 0) / (_PUSH_STEPS * DT)
        self._push_steps = _PUSH_STEPS

    def advance(self) -> None:
        """One control step."""
        supervisor = self._supervisor
        if self._eager:
            with suppress(MhcError):
                self.request("engage")
        supervisor.confirm(self.time)
        supervisor.watch(self.time)
        if supervisor.mode.driven and (command := supervisor.fresh_command(self.time)):
            self._fallback.release()
            self.robots.wrench[0, :3] = self._force * (self._push_steps > 0)
            self.robots.step(command.setpoint, command.kp, command.kd)
        else:
            self.robots.wrench[:] = 0
            step = self._fallback.stand if supervisor.mode == Mode.IDLE else self._fallback.sink
            for _ in range(FULL_HZ // RATE_HZ):
                step()
        self._push_steps -= 1
        self.time += DT
