"""Leads the setpoints from the pose that the robot is in to the policy's, whatever the policy."""

import numpy as np

from mhc_core import pose
from mhc_core.robot import Command

_ARMS = pose.ARMS[pose.ANGLES]
_ARM_RATE, _LEG_RATE = 0.5, 0.25  # rad/s
_SHORTEST_SECONDS = 1.0  # a policy may start where the arms are, and only then pull away


class Handover:
    """The first setpoints hold the measured angles with the measured torque, so nothing sags.

    An arm then creeps until it has met the policy's setpoint. Legs that slow could not balance, so
    they get every change of the policy's at once, beside an offset that fades.
    """

    def __init__(self, command: Command, angles: np.ndarray, torque: np.ndarray) -> None:
        self._setpoint = angles + torque / command.kp
        self._gap = command.setpoint - self._setpoint
        self._offset = -self._gap * ~_ARMS
        self._creeping = _ARMS.copy()
        self._lasted = 0.0

    @property
    def damping(self) -> np.ndarray:
        """What multiplies kd. It calms the policy's first corrections, and fades from 2 to 1."""
        return np.asarray(1 + max(1 - self._lasted / _SHORTEST_SECONDS, 0) * ~_ARMS)

    def advance(self, wanted: np.ndarray, seconds: float) -> np.ndarray:
        self._lasted += seconds
        self._offset -= self._offset.clip(-_LEG_RATE * seconds, _LEG_RATE * seconds)
        goal, step = wanted + self._offset, _ARM_RATE * seconds
        gap = goal - self._setpoint
        if self._lasted > _SHORTEST_SECONDS:
            self._creeping &= (np.abs(gap) > step) & (gap * self._gap > 0)
        self._setpoint = np.where(self._creeping, self._setpoint + gap.clip(-step, step), goal)
        self._gap = gap
        return self._setpoint

    def hold(self, wanted: np.ndarray) -> np.ndarray:
        """While the robot changes hands, either way: the arms stay, and the legs balance."""
        return np.where(_ARMS, self._setpoint, wanted + self._offset)
