"""What the motors are sent: PD while we drive, damping as the last word, and then nothing."""

import math

import numpy as np

from mhc_core.pose import DT
from mhc_core.robot import Command
from mhc_digit.bridge.handover import Handover
from mhc_digit.bridge.llapi import FallbackMode, LowLevelApi

_BRAKING_SECONDS = 0.02  # many packets, as any one may be lost
_BRAKING_SHARE = 0.9  # of each motor's damping limit


class Drives:
    """One spell of driving. Once it has begun to brake it never drives again."""

    def __init__(
        self, api: LowLevelApi, limits: dict[str, np.ndarray], command: Command, now: float
    ) -> None:
        self._api, self._max_torque, self._max_kd = api, limits["torque"], limits["damping"]
        torque = np.nan_to_num(api.torque()).clip(-self._max_torque, self._max_torque)
        self._handover = Handover(command, api.angles(), torque)
        self._sent, self._braked = now, math.inf

    def send(
        self, fallback: FallbackMode, command: Command | None, in_control: bool, now: float
    ) -> None:
        """With no `command` it brakes, then falls silent, so that the robot's watchdog acts."""
        if command and now < self._braked:
            if in_control:
                setpoint = self._handover.advance(command.setpoint, min(now - self._sent, DT))
            else:
                setpoint = self._handover.hold(command.setpoint)
            torque = command.kp * (setpoint - self._api.angles())
            kd = np.minimum(command.kd * self._handover.damping, self._max_kd)
            self._api.send(fallback, torque.clip(-self._max_torque, self._max_torque), kd)
        else:
            self._braked = min(self._braked, now)
            if now - self._braked < _BRAKING_SECONDS:
                self._api.send(fallback, 0.0, _BRAKING_SHARE * self._max_kd)
        self._sent = now
