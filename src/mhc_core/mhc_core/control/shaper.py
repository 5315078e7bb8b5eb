"""From what the sources ask for to what the policy is given: limits, blending, and the guard."""

import numpy as np

from mhc_core import pose
from mhc_core.control.blender import Blender
from mhc_core.control.footwork import Footwork
from mhc_core.control.guard import Guard
from mhc_core.control.limits import Bounds, HardwareLimits
from mhc_core.control.policy import Policy
from mhc_core.control.reflex import keep_legs_apart
from mhc_core.robot import Sensors
from mhc_core.robot.skeleton import measured_pose

_ON_COURSE = 0.02


class Shaper:
    """For `count` robots side by side. Every array has a row for each."""

    def __init__(self, policy: Policy, count: int = 1) -> None:
        self.bounds = Bounds(policy.target_low, policy.target_high)
        self._footwork, self._blender, self._guard = Footwork(count), Blender(count), Guard(count)
        self._given = np.zeros((count, pose.SIZE), bool)
        self._detour = np.zeros((count, pose.SIZE))
        self.limited = np.zeros((count, pose.SIZE), bool)  # changed by a limit or the guard

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        self._given[which] = False
        for stage in (self._footwork, self._blender, self._guard):
            stage.reset(which)

    def step(
        self,
        target: np.ndarray,
        mask: np.ndarray,
        sensors: Sensors,
        limits: HardwareLimits | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        self.bounds.follow(limits)
        allowed, given = self.bounds.clamp(target), mask.copy()
        if self._footwork.step(allowed, given, limits):
            allowed = self.bounds.clamp(allowed)
        self.limited = mask & (np.abs(allowed - target) > 1e-3) | (mask > given)
        present = measured_pose(sensors) if (given > self._given).any() else pose.REST
        blended, active = self._blender.step(allowed, given, present)
        # Again, because a blend starts wherever the robot is, and adds to the target's own motion.
        target, mask = self.bounds.clamp(blended) * active, active.copy()
        self.limited[:, pose.ANGLES] |= self._guard.step(target, mask, sensors)
        self._given, self._detour = given, target - allowed
        return target, mask

    def protect(self, setpoint: np.ndarray) -> np.ndarray:
        """The policy's answer to the last step, with the legs kept off each other."""
        keep_legs_apart(setpoint := setpoint.copy(), self._guard.gaps)
        return setpoint

    def ahead(self, target: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(count, frames, 46) later frames, within the limits.

        They are unknown for a field that is blending, or that the guard has moved aside.
        """
        on_course = self._given & (np.abs(self._detour) < _ON_COURSE)
        return self.bounds.clamp(target), mask & on_course[:, None]
