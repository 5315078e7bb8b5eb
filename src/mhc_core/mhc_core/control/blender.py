"""Turns every jump of the target into a move at a bounded speed."""

import numpy as np

from mhc_core import digit, pose

_AT_ONCE = np.full(len(digit.MOTORS), 1e9)  # motor velocities are hints, and pass as they are
# The most that a field changes in a second of real motion, and in a second of blending.
_FASTEST = np.concatenate([1.1 * digit.MAX_SPEED, _AT_ONCE, [8, 8, 40, 3, 3, 1.2]])
_BLENDING = np.concatenate([np.full(len(digit.MOTORS), 2.0), _AT_ONCE, [2, 2, 6, 0.8, 1, 0.4]])
JUMP, BLEND_STEP = _FASTEST * pose.DT, _BLENDING * pose.DT
# Travel comes to a stop as fast as it ever changes.
_BRAKE_STEP = np.where(pose.TRAVEL_MASK, JUMP, BLEND_STEP)
# Legs that are let go are the policy's at once: it steps to a stand, where a blend would slide.
_FADES = ~pose.LEGS & (_BLENDING < 1e9)


class Blender:
    """For one robot, or for `robots` side by side."""

    def __init__(self, *robots: int) -> None:
        self._wanted = np.zeros((*robots, pose.SIZE))
        self._gap = np.zeros((*robots, pose.SIZE))
        self._active = np.zeros((*robots, pose.SIZE), bool)

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        self._active[which] = False

    def step(
        self, target: np.ndarray, mask: np.ndarray, present: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A field blends in from the `present` pose, and when let go blends out to rest."""
        wanted = np.where(mask, target, pose.REST)
        change = wanted - self._wanted
        gap = self._gap - change * (np.abs(change) > JUMP)
        gap = np.where(self._active, gap, present - wanted)
        step = np.where(wanted == 0, _BRAKE_STEP, BLEND_STEP)
        gap -= np.minimum(np.maximum(gap, -step), step)
        self._active = mask | (self._active & _FADES & (gap != 0))
        self._wanted, self._gap = wanted, gap
        return (wanted + gap) * self._active, self._active
