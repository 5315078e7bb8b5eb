"""One simulated Digit behind the same safety rules as the real one."""

from contextlib import suppress

import numpy as np

from mhc_core import rotations
from mhc_core.control import safety
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.robot import Command, Mode, Report, State
from mhc_sim.fallback import Fallback
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import SUBSTEPS, Robots
from mhc_sim.models.variant import STOCK, Variant
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import Scene

MAX_PUSH, _PUSH_STEPS = 500.0, 10  # N s; control steps


class Simulator:
    """It engages by itself when a controller first answers, and again after each reset.

    Without a `seed` the robot is exact. With one, its sensors have `noise` and `randomize` draws
    its dynamics.
    """

    def __init__(
        self,
        scene: Scene | None = None,
        start: Start = ORIGIN,
        seed: int | None = None,
        variant: Variant = STOCK,
        noise: bool = True,
        randomize: bool = True,
    ) -> None:
        if not (seed is None or (isinstance(seed, int | np.integer) and seed >= 0)):
            raise MhcError(f"seed={seed!r}; valid: a whole number from 0 up")
        self.robots, self._noise = Robots(1, scene, start, variant), None
        if seed is not None:
            dynamics, sensors = np.random.default_rng(seed).spawn(2)
            self._noise = sensors if noise else None
            if randomize:
                self.robots.randomize(dynamics)
        self._fallback, self._supervisor = Fallback(self.robots), safety.Supervisor()
        self._force, self._push_steps = np.zeros(3), 0
        self._eager = True
        self.time = 0.0
        self.has_fallen = False

    def state(self) -> State:
        """Read the sensors: once a control step, here or through `report`."""
        robots, supervisor = self.robots, self._supervisor
        sensors = {name: values[0] for name, values in robots.sensors().items()}
        if self._noise:
            sensors = noisy(sensors, self._noise)
            sensors["orientation"] /= np.linalg.norm(sensors["orientation"])
        supervisor.observe(sensors, self.time)
        if robots.fallen()[0]:
            supervisor.fail(safety.FALLEN, self.time)
        self.has_fallen |= supervisor.reason == safety.FALLEN
        sequence, position = supervisor.issue(self.time), robots.qpos[0, :3].copy()
        return State(sequence, supervisor.mode, supervisor.reason, False, sensors, position)

    def report(self) -> Report:
        robots = self.robots
        velocity = robots.qvel[0, :3] @ rotations.quaternion_matrix(robots.qpos[0, 3:7])
        return Report(self.state(), velocity, robots.accelerometer[0], robots.torque[0])

    def scene_poses(self) -> np.ndarray:
        """(bodies, 7) positions and quaternions, in the order of the scene's own model."""
        return np.asarray(self.robots.scene_poses()[0])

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
        heading = rotations.spin(rotations.Z, self.robots.attitude[0, 2])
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
            step(SUBSTEPS)
            self.robots.refresh()
        self._push_steps -= 1
        self.time += DT
