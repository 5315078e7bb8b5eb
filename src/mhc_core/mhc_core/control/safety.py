"""Decides whether the motors may follow the controller. The simulator and the bridge both obey it.

A fault that leaves the robot able to stand hands it back to its own controller (`IDLE`); any other
damps the motors (`STOPPED`). Nothing but `engage` drives them again. Times are in seconds on any
steady clock.
"""

import math
import secrets
from dataclasses import dataclass, replace

import numpy as np

from mhc_core import digit, rotations
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.robot import Command, Mode, Sensors
from mhc_core.settings import setting

COMMAND_TIMEOUT, STATE_TIMEOUT = 0.1, 0.04
ENGAGE_TIMEOUT, DISENGAGE_TIMEOUT = 1.5, 4.0
FALLEN = "the robot fell"

_STILL_SECONDS, _STILL_SPEED = 0.8, 0.3
_STEP_SECONDS, _STEP_SPEED = 0.4, 1.0  # a leg that fast, that lately, is taking a step
_UPRIGHT_TILT, _CATCHABLE_TILT, FALLEN_TILT = 0.25, 0.7, 1.4
_FALLEN_KNEE = 0.05  # from the stop: both legs have folded
_LEG_MOTORS = [i for i, name in enumerate(digit.MOTORS) if name.endswith(digit.LEG[:4])]
_LEFT_KNEE, _RIGHT_KNEE = (digit.MOTORS.index(f"{side}_knee") for side in digit.SIDES)


@dataclass(frozen=True)
class SetpointLimits:
    max_setpoint_rate: float = setting(15.0, "How fast a setpoint may move, rad/s", (1, 100))
    max_setpoint_overshoot: float = setting(
        0.3, "How far a setpoint may lie beyond its motor's range, rad", (0, 2)
    )


UNLIMITED = SetpointLimits(math.inf, math.inf)


def _unsound(sensors: Sensors) -> str:
    if not np.isfinite(np.concatenate(list(sensors.values()))).all():
        return "a sensor reading was not finite"
    # Agility's library leaves zeros in a field that the robot does not send. Those look upright.
    turn = sensors["orientation"]
    return "" if abs(turn @ turn - 1) < 0.2 else "the orientation was no rotation"


def _folded(angles: np.ndarray) -> bool:
    stop = digit.MOTOR_HIGH[_RIGHT_KNEE] - _FALLEN_KNEE
    return bool(-angles[_LEFT_KNEE] > stop and angles[_RIGHT_KNEE] > stop)


class Supervisor:
    def __init__(
        self, limits: SetpointLimits = UNLIMITED, max_kd: np.ndarray = digit.MAX_DAMPING
    ) -> None:
        self.limits, self._max_kd = limits, max_kd
        self.mode, self.reason = Mode.IDLE, "not engaged yet"
        self._command: Command | None = None  # the one in force
        # A random start, so that no recorded command can answer a state of this run.
        self._sequence = secrets.randbits(62)
        self._issued: dict[int, float] = {}
        self._commanded = self._sensed = self._entered = self._moved = self._stepped = -math.inf
        self._tilt = 0.0
        self._objection = ""  # to the last command

    @property
    def catchable(self) -> bool:
        """Whether the robot's own controller could still take over."""
        return self._tilt < _CATCHABLE_TILT

    def _enter(self, mode: Mode, reason: str, now: float) -> None:
        self.mode, self.reason, self._entered = mode, reason, now

    def issue(self, now: float) -> int:
        """The sequence number for a state that is published now."""
        self._sequence += 1
        self._issued = {key: at for key, at in self._issued.items() if now - at < COMMAND_TIMEOUT}
        if now - self._sensed <= STATE_TIMEOUT:  # no command may answer a stale state
            self._issued[self._sequence] = now
        return self._sequence

    def _fault_in(self, command: Command) -> str:
        if not np.isfinite([command.setpoint, command.kp, command.kd]).all():
            return "a command was not finite"
        gains = (command.kp > 0) & (command.kp <= digit.MAX_KP)
        gains &= (command.kd > 0) & (command.kd <= self._max_kd)
        return (
            "" if gains.all() else f"the gains of {digit.MOTORS[gains.argmin()]} are out of range"
        )

    def accept(self, command: Command, now: float) -> None:
        """Take the first answer to a fresh state, and ignore anything else."""
        issued = self._issued.get(command.answers, -math.inf)
        if issued <= self._commanded or now - issued > COMMAND_TIMEOUT:
            return
        self._objection = self._fault_in(command)
        if self._objection:
            self._command = None
            self.hand_back(self._objection, now)
            return
        beyond = self.limits.max_setpoint_overshoot
        setpoint = command.setpoint.clip(digit.MOTOR_LOW - beyond, digit.MOTOR_HIGH + beyond)
        if self._command:
            step = self.limits.max_setpoint_rate * DT
            setpoint = setpoint.clip(self._command.setpoint - step, self._command.setpoint + step)
        self._command, self._commanded = replace(command, setpoint=setpoint), issued

    def observe(self, sensors: Sensors, now: float) -> None:
        self._sensed = now
        if fault := _unsound(sensors):
            self._tilt = math.inf
            self.fail(fault, now)
            return
        self._tilt = float(rotations.tilt(sensors["orientation"]))
        if self._tilt > FALLEN_TILT or _folded(sensors["motor_position"]):
            self.fail(FALLEN, now)
        speed = np.abs(sensors["motor_velocity"][_LEG_MOTORS]).max()
        if speed > _STILL_SPEED:
            self._moved = now
        if speed > _STEP_SPEED:
            self._stepped = now

    def is_stepping(self, now: float) -> bool:
        return now - self._stepped < _STEP_SECONDS

    def fresh_command(self, now: float) -> Command | None:
        """The command in force, unless it or the state that it acts on is too old or unsound."""
        fresh = now - self._commanded <= COMMAND_TIMEOUT and now - self._sensed <= STATE_TIMEOUT
        return self._command if fresh and math.isfinite(self._tilt) else None

    def watch(self, now: float) -> None:
        """Apply the deadlines."""
        lasted = now - self._entered
        if now - self._sensed > STATE_TIMEOUT:
            self.hand_back("the robot's state went stale", now)
        elif now - self._commanded > COMMAND_TIMEOUT:
            self.hand_back("the controller's commands went stale", now)
        elif self.mode == Mode.ENGAGING and lasted > ENGAGE_TIMEOUT:
            self.hand_back("the robot did not switch over", now)
        elif self.mode == Mode.DISENGAGING:
            still = lasted > 2 * _STILL_SECONDS and now - self._moved > _STILL_SECONDS
            if still or lasted > DISENGAGE_TIMEOUT:
                self.hand_back("disengaged", now)

    def engage(self, now: float) -> None:
        """Raises `MhcError` with the reason if this is not the time for it."""
        if self.mode == Mode.DISENGAGING:
            raise MhcError("the robot is being handed back")
        if self.mode.driven:
            return
        if now - self._sensed > STATE_TIMEOUT:
            raise MhcError("no fresh state from the robot")
        if self._tilt > _UPRIGHT_TILT:
            raise MhcError("the robot is not upright")
        if self._objection or now - self._commanded > COMMAND_TIMEOUT:
            raise MhcError(self._objection or "no controller is answering")
        self._enter(Mode.ENGAGING, "waiting for the robot to obey", now)

    def request(self, verb: str, now: float) -> None:
        """An operator's word."""
        actions = {"engage": self.engage, "disengage": self.disengage, "stop": self.stop}
        if verb not in actions:
            raise MhcError(f"this robot cannot {verb!r}")
        actions[verb](now)

    def confirm(self, now: float) -> None:
        """The robot says that it obeys."""
        if self.mode == Mode.ENGAGING:
            self._enter(Mode.ENGAGED, "following directives", now)

    def disengage(self, now: float) -> None:
        if self.mode == Mode.ENGAGED:
            self._enter(Mode.DISENGAGING, "coming to a stand", now)
        elif self.mode == Mode.ENGAGING:
            self.hand_back("disengaged", now)

    def hand_back(self, reason: str, now: float) -> None:
        if self.mode.driven:
            self._enter(Mode.IDLE if self.catchable else Mode.STOPPED, reason, now)

    def fail(self, reason: str, now: float) -> None:
        """Damp the motors, unless the robot's own controller has them."""
        if self.mode.driven:
            self._enter(Mode.STOPPED, reason, now)

    def rest(self, mode: Mode, reason: str, now: float) -> None:
        """The robot is in `IDLE` or `STOPPED` by its own or an operator's doing."""
        self._enter(mode, reason, now)

    def restart(self, now: float) -> None:
        """A simulated robot has been stood up again."""
        self._enter(Mode.IDLE, "reset", now)

    def stop(self, now: float) -> None:
        self._enter(Mode.STOPPED, "emergency stop", now)
