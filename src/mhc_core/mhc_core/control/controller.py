"""One control step: mix the sources, clamp, blend, and ask the policy."""

from dataclasses import dataclass

import numpy as np

from mhc_core import pose
from mhc_core.control.blender import Blender
from mhc_core.control.mixer import Mixer
from mhc_core.control.policy import Policy
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Command, Mode, State, Status

_LOST_STATES = 10  # after a gap this long, what the policy remembers is of no use


@dataclass(frozen=True)
class HardwareLimits:
    """What a real robot is asked for at most, until its user raises these."""

    max_speed: float = 0.5  # m/s
    max_turn_rate: float = 0.6  # rad/s
    max_lean: float = 0.3  # rad, of roll and of pitch

    def bounds(self) -> np.ndarray:
        if not all(value >= 0 for value in vars(self).values()):
            raise MhcError(f"limits cannot be negative: {self}")
        bounds = np.full(pose.SIZE, np.inf)
        bounds[pose.indices(("vx", "vy"))] = self.max_speed
        bounds[pose.INDEX["turn_rate"]] = self.max_turn_rate
        bounds[pose.indices(("roll", "pitch"))] = self.max_lean
        return bounds


class Controller:
    def __init__(self, policy: Policy, limits: HardwareLimits = HardwareLimits()) -> None:
        self._policy, self._mixer, self._blender = policy, Mixer(), Blender()
        self._max_speed, bounds = limits.max_speed, limits.bounds()
        self._ranges = {
            False: (policy.target_low, policy.target_high),
            True: (np.maximum(policy.target_low, -bounds), np.minimum(policy.target_high, bounds)),
        }
        self._present = pose.REST.copy()
        self._sequence = 0
        self.clamped = np.zeros(pose.SIZE, bool)  # fields that were cut back, until cleared

    def offer(self, directive: Directive) -> None:
        self._mixer.offer(directive)

    def refuse(self, source: str, reason: str) -> None:
        """Tell a source that its message could not be read."""
        self._mixer.refuse(source, reason)

    def _clamp(self, target: np.ndarray, mask: np.ndarray, hardware: bool) -> np.ndarray:
        low, high = self._ranges[hardware]
        allowed = np.minimum(np.maximum(target, low), high)
        if hardware and (speed := np.hypot(*allowed[pose.TRAVEL][:2])) > self._max_speed:
            allowed[pose.TRAVEL][:2] *= self._max_speed / speed
        self.clamped |= mask & (np.abs(allowed - target) > 1e-3)
        return allowed

    def step(self, state: State) -> tuple[Command, Status]:
        """Until the robot is engaged every step is a first step, so that it can take over."""
        in_control = state.mode in (Mode.ENGAGED, Mode.DISENGAGING)
        unbroken = not self._sequence or 0 < state.sequence - self._sequence < _LOST_STATES
        self._sequence = state.sequence
        if not (in_control and unbroken):
            self._policy.reset()
            self._blender.reset()
        if state.mode != Mode.ENGAGED or not unbroken:
            self._mixer.clear()
        target, mask = self._mixer.step()
        self._present[pose.ANGLES] = state.sensors["motor_position"]
        target = self._clamp(target, mask, state.hardware)
        target, mask = self._blender.step(target, mask, self._present)
        setpoint = self._policy.act(state.sensors, target, mask)[0]
        command = Command(state.sequence, setpoint, self._policy.kp, self._policy.kd)
        torque = command.kp * (setpoint - state.sensors["motor_position"])
        torque -= command.kd * state.sensors["motor_velocity"]
        mixer = self._mixer
        return command, Status(
            state, target, mask, mixer.sources, refused=mixer.refused, torque=torque
        )
