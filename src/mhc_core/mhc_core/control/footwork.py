"""Leaves the legs to the policy while the footwork that is asked for is out of bounds.

Footwork is out of bounds if it could not carry the robot, which then stumbles over its own feet,
or if it would carry the robot faster than its limits, whatever the velocity fields say.
"""

import math

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.limits import HardwareLimits
from mhc_core.robot import skeleton

# Each is judged on a running mean. The shipped clips reach 0.16, 0.08 and 0.62 m.
_FARTHEST_SUPPORT = 0.22  # m from under the base
_FARTHEST_CROSSING = 0.12  # m of a foot over the middle
_LEAST_DEPTH = 0.5  # m of the lower foot under the base

_EVERY = 3  # steps from one look to the next, which is often enough for a running mean
_SECONDS = _EVERY * pose.DT
_SMOOTHING = 1 - math.exp(-_SECONDS / 0.25)
_LIFTED = 0.1  # m over the other foot, where a foot bears no weight at all
_CALM_LOOKS = round(1 / _SECONDS)
_HIP_YAWS, _HIP_PITCHES, _KNEES = (
    np.array(pose.indices(f"{side}_{name}" for side in digit.SIDES))
    for name in ("hip_yaw", "hip_pitch", "knee")
)
_FASTEST_FOOT = 4.0  # m/s; more is the jump to a new directive


def _support(lower: complex, upper: complex, lift: float) -> complex:
    """The point nearest to the base that the feet can bear its weight from."""
    span = upper - lower or 1e-9
    return lower + span * min(max((-lower / span).real, 0), 1) * max(1 - lift / _LIFTED, 0)


class _Gait:
    """One robot's footwork of late. Points on the ground are x + iy in the heading frame."""

    def __init__(self) -> None:
        self._last: tuple[list[complex], list[float]] | None = None
        self._support, self._crossing, self._free_looks = 0j, -digit.SOLE_HALF_SIZE[0], 0
        self.velocity, self.turn_rate, self.height = 0j, 0.0, digit.STAND_HEIGHT

    def follow(self, feet: list[list[float]], yaws: list[float], given: list[bool]) -> None:
        """The base moves as the planted foot does, reversed."""
        spots, depths = [complex(x, y) for x, y, _ in feet], [-z for _, _, z in feet]
        lower = int(depths[1] > depths[0])
        support = _support(spots[lower], spots[1 - lower], abs(depths[0] - depths[1]))
        planted = lower if all(given) else given.index(True)
        last_spots, last_yaws = self._last or (spots, yaws)
        move, turn = last_spots[planted] - spots[planted], yaws[planted] - last_yaws[planted]
        if abs(move) > _FASTEST_FOOT * _SECONDS:
            move = turn = 0
        self._last, self.height = (spots, yaws), depths[lower]
        self._support += _SMOOTHING * (support - self._support)
        self._crossing += _SMOOTHING * (max(-spots[0].imag, spots[1].imag) - self._crossing)
        self.velocity += _SMOOTHING * (move / _SECONDS - self.velocity)
        self.turn_rate += _SMOOTHING * (turn / _SECONDS - self.turn_rate)

    def judge(self, limits: HardwareLimits | None) -> None:
        """It stays out of bounds for a second, or the legs would come and go within a stride."""
        speed, turn_rate = (limits.max_speed, limits.max_turn_rate) if limits else (math.inf,) * 2
        within = (
            abs(self._support) < _FARTHEST_SUPPORT
            and self._crossing < _FARTHEST_CROSSING
            and self.height > _LEAST_DEPTH
            and abs(self.velocity) <= speed
            and abs(self.turn_rate) <= turn_rate
        )
        self._free_looks = self._free_looks - 1 if within else _CALM_LOOKS

    @property
    def out_of_bounds(self) -> bool:
        return self._free_looks > 0


class Footwork:
    """For any number of robots side by side."""

    def __init__(self, count: int) -> None:
        self._robots = np.arange(count)
        self._gaits: dict[int, _Gait] = {}  # of the robots that are given a leg's swing
        self._steps = 0

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        for robot in self._robots[which].tolist():
            self._gaits.pop(robot, None)

    def step(self, target: np.ndarray, mask: np.ndarray, limits: HardwareLimits | None) -> bool:
        """Changes `target` and `mask` in place, and returns whether it did.

        In place of its legs, a robot is asked for the travel and the height that they imply.
        """
        legs = mask.take(_HIP_PITCHES, axis=1) & mask.take(_KNEES, axis=1)
        self._gaits = {r: self._gaits.get(r) or _Gait() for r in legs.nonzero()[0].tolist()}
        if not self._gaits:
            self._steps = 0
            return False
        if self._steps % _EVERY == 0:
            filled = np.where(mask, target, pose.REST)
            feet = skeleton.feet(filled[:, pose.ANGLES], filled[:, pose.LEAN]).tolist()
            yaws, given = filled.take(_HIP_YAWS, axis=1).tolist(), legs.tolist()
            for robot, gait in self._gaits.items():
                gait.follow(feet[robot], yaws[robot], given[robot])
                gait.judge(limits)
        self._steps += 1
        freed = {robot: gait for robot, gait in self._gaits.items() if gait.out_of_bounds}
        for robot, gait in freed.items():
            root = gait.velocity.real, gait.velocity.imag, gait.turn_rate, 0, 0, gait.height
            np.copyto(target[robot, pose.ROOT], root, where=~mask[robot, pose.ROOT])
            mask[robot] = mask[robot] & ~pose.LEGS | pose.ROOT_MASK
        return bool(freed)
