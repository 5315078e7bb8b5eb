"""What a robot may be asked for: its policy's range and, on hardware, the gentle limits."""

from dataclasses import dataclass

import numpy as np

from mhc_core import pose
from mhc_core.control.blender import BLEND_STEP
from mhc_core.settings import check_settings, setting

_VELOCITY = slice(pose.INDEX["vx"], pose.INDEX["turn_rate"])


@dataclass(frozen=True)
class HardwareLimits:
    """What a real robot is asked for at most, until its user raises these."""

    max_speed: float = setting(0.5, "Top speed on hardware, m/s", (0, 10))
    max_turn_rate: float = setting(0.6, "Top turn rate on hardware, rad/s", (0, 10))
    max_lean: float = setting(0.3, "Most roll, and most pitch, on hardware, rad", (0, 10))

    def __post_init__(self) -> None:
        check_settings(self)

    def bounds(self) -> np.ndarray:
        bounds = np.full(pose.SIZE, 1e9)
        bounds[_VELOCITY], bounds[pose.INDEX["turn_rate"]] = self.max_speed, self.max_turn_rate
        bounds[pose.LEAN] = self.max_lean
        return bounds


class Bounds:
    """Cuts targets back. Limits that are changed take hold at the speed of a blend."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self._range = low, high
        self._widest = np.maximum(-low, high)
        self._widest[_VELOCITY] = np.hypot(*self._widest[_VELOCITY])
        self._limits: HardwareLimits | None = None
        self._goal, self._followed = self._widest, False
        self._enforce(self._widest)

    def _enforce(self, bounds: np.ndarray) -> None:
        self._in_force = bounds
        self._low, self._high = (np.clip(end, -bounds, bounds) for end in self._range)
        self.posture = np.array([self._low[pose.POSTURE], self._high[pose.POSTURE]])

    def follow(self, limits: HardwareLimits | None) -> None:
        """Call at each step, with `None` where only the policy's range counts."""
        if limits is not self._limits:
            self._limits = limits
            self._goal = np.minimum(limits.bounds() if limits else np.inf, self._widest)
        if self._in_force is not self._goal:
            eased = self._goal.clip(self._in_force - BLEND_STEP, self._in_force + BLEND_STEP)
            arrived = not self._followed or np.array_equal(eased, self._goal)
            self._enforce(self._goal if arrived else eased)
        self._followed = True

    def clamp(self, target: np.ndarray) -> np.ndarray:
        allowed = np.minimum(np.maximum(target, self._low), self._high)
        if self._limits:
            velocity, top = allowed[..., _VELOCITY], self._in_force[_VELOCITY.start]
            velocity *= top / np.maximum(
                np.hypot(velocity[..., :1], velocity[..., 1:]), top + 1e-12
            )
        return allowed
