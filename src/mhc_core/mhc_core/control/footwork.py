"""Leaves the legs to the policy while the footwork that is asked for is out of bounds.

Footwork is out of bounds if it could not carry the robot, which then stumbles over its own feet,
or if it would carry the robot faster than its limits, whatever the velocity fields say.
"""

import math

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.limits import HardwareLimits
from mhc_core.robot import skeleton

# Each is judged on a running mean. The shipped clips reach 0.17, 0.08 and 0.62 m.
_FARTHEST_SUPPORT = 0.22  # m from under the base
_FARTHEST_CROSSING = 0.12  # m of a foot over the middle
_LEAST_DEPTH = 0.5  # m of the lower foot under the base
# Legs that disagree with the travel asked for make the robot lurch, beyond its limits.
_MOST_SLIP = 0.7  # of each limit

_EVERY = 3  # steps from one look to the next, which is often enough for a running mean
_SECONDS = _EVERY * pose.DT
_STANCE_SMOOTHING = 1 - math.exp(-_SECONDS / 0.5)
# Longer for the yaw, since hips twist to and fro over feet that stay put.
_TRAVEL_SMOOTHING = 1 - np.exp(-_SECONDS / np.array([0.25, 0.25, 0.8]))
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


def _is_gentle(travel: np.ndarray, limits: HardwareLimits) -> bool:
    vx, vy, turn_rate = travel.tolist()
    return bool(math.hypot(vx, vy) <= limits.max_speed and abs(turn_rate) <= limits.max_turn_rate)


class _Gait:
    """One robot's footwork of late. Points on the ground are x + iy in the heading frame."""

    def __init__(self) -> None:
        self._last: tuple[list[complex], list[float]] | None = None
        self._support, self._crossing, self._free_looks = 0j, 0.0, 0
        self._slip = np.zeros(3)  # the travel that is asked for, less the footwork's
        self.travel, self.height = np.zeros(3), digit.STAND_HEIGHT

    def follow(
        self, feet: np.ndarray, legs: np.ndarray, target: np.ndarray, mask: np.ndarray
    ) -> None:
        """The base moves as the planted foot does, reversed."""
        spots, depths = [complex(x, y) for x, y, _ in feet.tolist()], (-feet[:, 2]).tolist()
        yaws, lower = target[_HIP_YAWS].tolist(), int(depths[1] > depths[0])
        support = _support(spots[lower], spots[1 - lower], abs(depths[0] - depths[1]))
        self._support += _STANCE_SMOOTHING * (support - self._support)
        self._crossing += _STANCE_SMOOTHING * (max(-spots[0].imag, spots[1].imag) - self._crossing)
        planted = lower if legs[lower] else 1 - lower
        last_spots, last_yaws = self._last or (spots, yaws)
        move, turn = last_spots[planted] - spots[planted], yaws[planted] - last_yaws[planted]
        self._last, self.height = (spots, yaws), depths[lower]
        if abs(move) < _FASTEST_FOOT * _SECONDS:
            travel = np.array([move.real, move.imag, turn]) / _SECONDS
            slip = (target[pose.TRAVEL] - travel) * mask[pose.TRAVEL]
            self.travel += _TRAVEL_SMOOTHING * (travel - self.travel)
            self._slip += _TRAVEL_SMOOTHING * (slip - self._slip)

    def judge(self, limits: HardwareLimits | None) -> None:
        """It stays out of bounds for a second, or the legs would come and go within a stride."""
        within = (
            abs(self._support) < _FARTHEST_SUPPORT
            and self._crossing < _FARTHEST_CROSSING
            and self.height > _LEAST_DEPTH
            and (not limits or _is_gentle(self.travel, limits))
            and (not limits or _is_gentle(self._slip / _MOST_SLIP, limits))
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
            feet = skeleton.feet(filled[:, pose.ANGLES], filled[:, pose.LEAN])
            for robot, gait in self._gaits.items():
                gait.follow(feet[robot], legs[robot], filled[robot], mask[robot])
                gait.judge(limits)
        self._steps += 1
        freed = {robot: gait for robot, gait in self._gaits.items() if gait.out_of_bounds}
        for robot, gait in freed.items():
            root = *gait.travel, 0, 0, gait.height
            np.copyto(target[robot, pose.ROOT], root, where=~mask[robot, pose.ROOT])
            mask[robot] = mask[robot] & ~pose.LEGS | pose.ROOT_MASK
        return bool(freed)
