"""Leaves the legs to the policy while the footwork that is asked for is out of bounds.

Footwork is out of bounds if it could not carry the robot, which then stumbles over its own feet,
or if it would carry the robot faster than its limits, whatever the velocity fields say.
"""

import math

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.blender import JUMP
from mhc_core.control.limits import HardwareLimits
from mhc_core.robot import skeleton

# Each is judged on a running mean. The shipped clips reach 0.16, 0.08 and 0.62 m.
_FARTHEST_SUPPORT = 0.22  # m from under the base
_FARTHEST_CROSSING = 0.12  # m of a foot over the middle
_LEAST_DEPTH = 0.5  # m of the lower foot under the base

_SMOOTHING = pose.DT / 0.25
_LIFTED = 0.1  # m over the other foot, where a foot bears no weight at all
_CALM_STEPS = pose.RATE_HZ
_SWING = np.array([pose.indices((f"{side}_hip_pitch", f"{side}_knee")) for side in digit.SIDES])
_HIP_YAWS = pose.indices(f"{side}_hip_yaw" for side in digit.SIDES)
_LONGEST_MOVE = JUMP[pose.INDEX["vx"]]  # m of a foot in one step; more is a new directive


def _support(lower: complex, upper: complex, lift: float) -> complex:
    """The point nearest to the base that the feet can bear its weight from."""
    span = upper - lower or 1e-9
    return lower + span * min(max((-lower / span).real, 0), 1) * max(1 - lift / _LIFTED, 0)


class _Gait:
    """One robot's footwork of late. Points on the ground are x + iy in the heading frame."""

    def __init__(self) -> None:
        self._last: tuple[list[complex], list[float]] | None = None
        self._support, self._crossing, self._free_steps = 0j, -digit.SOLE_HALF_SIZE[0], 0
        self.velocity, self.turn_rate, self.height = 0j, 0.0, digit.STAND_HEIGHT

    def follow(self, feet: list[list[float]], yaws: list[float], given: list[bool]) -> None:
        """The base moves as the planted foot does, reversed."""
        spots, depths = [complex(x, y) for x, y, _ in feet], [-z for _, _, z in feet]
        lower = int(depths[1] > depths[0])
        support = _support(spots[lower], spots[1 - lower], abs(depths[0] - depths[1]))
        planted = lower if all(given) else given.index(True)
        last_spots, last_yaws = self._last or (spots, yaws)
        move, turn = last_spots[planted] - spots[planted], yaws[planted] - last_yaws[planted]
        if abs(move) > _LONGEST_MOVE:
            move = turn = 0
        self._last, self.height = (spots, yaws), depths[lower]
        self._support += _SMOOTHING * (support - self._support)
        self._crossing += _SMOOTHING * (max(-spots[0].imag, spots[1].imag) - self._crossing)
        self.velocity += _SMOOTHING * (move / pose.DT - self.velocity)
        self.turn_rate += _SMOOTHING * (turn / pose.DT - self.turn_rate)

    def is_out_of_bounds(self, limits: HardwareLimits | None) -> bool:
        """Call once a step. It stays so for a second, or the legs would come and go in a stride."""
        speed, turn_rate = (limits.max_speed, limits.max_turn_rate) if limits else (math.inf,) * 2
        within = (
            abs(self._support) < _FARTHEST_SUPPORT
            and self._crossing < _FARTHEST_CROSSING
            and self.height > _LEAST_DEPTH
            and abs(self.velocity) <= speed
            and abs(self.turn_rate) <= turn_rate
        )
        self._free_steps = self._free_steps - 1 if within else _CALM_STEPS
        return self._free_steps > 0


class Footwork:
    """For `count` robots side by side."""

    def __init__(self, count: int) -> None:
        self._gaits = [_Gait() for _ in range(count)]
        self._followed = np.zeros(count, bool)

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        self._followed[which] = False

    def step(self, target: np.ndarray, mask: np.ndarray, limits: HardwareLimits | None) -> bool:
        """Changes `target` and `mask` in place, and returns whether it did.

        In place of its legs, a robot is asked for the travel and the height that they imply.
        """
        legs = mask.take(_SWING[:, 0], axis=1) & mask.take(_SWING[:, 1], axis=1)
        followed, self._followed = self._followed, legs[:, 0] | legs[:, 1]
        if not (robots := self._followed.nonzero()[0].tolist()):
            return False
        filled, changed = np.where(mask, target, pose.REST), False
        feet = skeleton.feet(filled[:, pose.ANGLES], filled[:, pose.LEAN]).tolist()
        yaws, given = filled.take(_HIP_YAWS, axis=1).tolist(), legs.tolist()
        for robot in robots:
            gait = self._gaits[robot] = self._gaits[robot] if followed[robot] else _Gait()
            gait.follow(feet[robot], yaws[robot], given[robot])
            if gait.is_out_of_bounds(limits):
                root = gait.velocity.real, gait.velocity.imag, gait.turn_rate, 0, 0, gait.height
                np.copyto(target[robot, pose.ROOT], root, where=~mask[robot, pose.ROOT])
                mask[robot], changed = mask[robot] & ~pose.LEGS | pose.ROOT_MASK, True
        return changed
