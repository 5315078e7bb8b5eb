"""Leaves the legs to the policy while the footwork that is asked for is out of bounds.

Footwork is out of bounds if it could not carry the robot, which then stumbles over its own feet,
or if it would carry the robot faster than its limits, whatever the velocity fields say.
Points on the ground are x + iy in the heading frame.
"""

import math
from typing import NamedTuple

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.limits import HardwareLimits
from mhc_core.robot import skeleton


class _Strain(NamedTuple):
    """How far footwork is from carrying the robot, with the direction where there is one."""

    support: complex  # m from under the base to where the feet can bear it
    crossing: float  # m of a foot over the middle
    straddle: complex  # m from its usual place to the foot of a leg that is given alone
    height: float  # m between the base's as asked, and as the legs make it
    slip: complex  # m/s between the velocity that is asked for, and the planted foot's push
    twist: float  # rad/s; likewise of the turn
    splay: float  # rad between the feet, in steps that the robot takes by itself


# The most for a running mean, and for an instant.
_MOST = _Strain(0.22, 0.12, 0.4, 0.12, 0.42, 0.8, 0.3)
_MOST_AT_ONCE = _Strain(0.42, 0.24, 0.7, 0.2, math.inf, math.inf, 0.4)
_MOST_SLIP = 0.6  # of each limit on hardware, beyond which the robot lurches past that limit
_STANDING_SPLAY = 0.45  # the share that counts while no travel is asked for
_LEAST_DEPTH = 0.5  # m of the lower foot under the base

_EVERY = 3  # steps from one look to the next, which is often enough for a running mean
_SECONDS = _EVERY * pose.DT
_SMOOTHING = 1 - math.exp(-_SECONDS / 0.5)
# Longer for the yaw, since hips twist to and fro over feet that stay put.
_TRAVEL_SMOOTHING = 1 - np.exp(-_SECONDS / np.array([0.25, 0.25, 0.8]))
_LIFTED = 0.1  # m over the other foot, where a foot bears no weight at all
_USUAL_SPOTS = 0.13j, -0.13j
_CALM_LOOKS = round(1 / _SECONDS)
_HIP_YAWS, _HIP_PITCHES, _KNEES = (
    np.array(pose.indices(f"{side}_{name}" for side in digit.SIDES))
    for name in ("hip_yaw", "hip_pitch", "knee")
)
_LEG_ANGLES = np.flatnonzero(pose.LEGS[pose.ANGLES])
_HEIGHT = pose.INDEX["height"]
_SWINGING = 0.7  # m/s or rad/s
_FASTEST_FOOT = 6.0  # m/s; more is the jump to a new directive


def _support(lower: complex, upper: complex, lift: float) -> complex:
    """The point nearest to the base that the feet can bear its weight from."""
    span = upper - lower or 1e-9
    return lower + span * min(max((-lower / span).real, 0), 1) * max(1 - lift / _LIFTED, 0)


def _is_gentle(travel: np.ndarray, limits: HardwareLimits) -> bool:
    vx, vy, turn_rate = travel.tolist()
    return bool(math.hypot(vx, vy) <= limits.max_speed and abs(turn_rate) <= limits.max_turn_rate)


def _stance(
    spots: list[complex], depths: list[float], legs: list[int], height: float | None
) -> tuple[complex, float, complex, float]:
    """The strains that one frame shows. `legs` are the sides whose footwork is given."""
    crossing = max(-spots[0].imag, spots[1].imag, 0)
    if not legs:
        return 0, crossing, 0, 0
    lower = max(legs, key=depths.__getitem__)
    sunk = 0 if height is None else depths[lower] - height
    if len(legs) == 1:
        return 0, crossing, spots[lower] - _USUAL_SPOTS[lower], max(sunk, 0)
    support = _support(spots[lower], spots[1 - lower], abs(depths[0] - depths[1]))
    return support, crossing, 0, sunk


def _slip(
    pushes: list[tuple[complex, float]], target: np.ndarray, mask: np.ndarray
) -> tuple[complex, float]:
    """One of two feet is planted, and so is one that is given alone, unless it swings."""
    if not pushes or (len(pushes) == 1 and max(map(abs, pushes[0])) > _SWINGING):
        return 0, 0
    (vx, vy, turn_rate), (ahead, across, _) = target.tolist(), mask.tolist()
    slips = [complex((vx - v.real) * ahead, (vy - v.imag) * across) for v, _ in pushes]
    twists = [turn_rate - turn for _, turn in pushes]
    # No more than is asked for, since the lead-in to a clip slides the feet to their first places.
    return min(*slips, complex(vx, vy), key=abs), min(*twists, turn_rate, key=abs)


class _Gait:
    """One robot's footwork of late."""

    def __init__(self) -> None:
        self._last: tuple[list[complex], list[float]] | None = None
        self._mean = self._now = np.zeros(len(_MOST))
        self._looks = self._free_looks = 0
        self.travel, self.height = np.zeros(3), digit.STAND_HEIGHT

    def follow(
        self, feet: np.ndarray, given: np.ndarray, target: np.ndarray, mask: np.ndarray
    ) -> None:
        """The base moves as the planted foot does, reversed."""
        spots, depths = [complex(x, y) for x, y, _ in feet.tolist()], (-feet[:, 2]).tolist()
        yaws, legs = target[_HIP_YAWS].tolist(), given.nonzero()[0].tolist()
        last_spots, last_yaws = self._last or (spots, yaws)
        pushes = {
            leg: (
                (last_spots[leg] - spots[leg]) / _SECONDS,
                (yaws[leg] - last_yaws[leg]) / _SECONDS,
            )
            for leg in legs
        }
        if not self._last or any(abs(velocity) > _FASTEST_FOOT for velocity, _ in pushes.values()):
            self._looks, pushes = 0, {}
        self._last, self._looks = (spots, yaws), self._looks + 1
        self.height = max((depths[leg] for leg in legs), default=digit.STAND_HEIGHT)
        if pushes:
            velocity, turn = pushes[max(legs, key=depths.__getitem__)]
            travel = np.array([velocity.real, velocity.imag, turn])
            self.travel += _TRAVEL_SMOOTHING * (travel - self.travel)
        slip = _slip(list(pushes.values()), target[pose.TRAVEL], mask[pose.TRAVEL])
        stance = _stance(spots, depths, legs, target[_HEIGHT] if mask[_HEIGHT] else None)
        splay = (yaws[0] - yaws[1]) * (1 if target[pose.TRAVEL].any() else _STANDING_SPLAY)
        self._now = np.array([*stance, *slip, splay * (len(legs) < 2)])
        # A new directive's mean starts afresh, so that a bad one is stopped before it blends in.
        self._mean = self._mean + max(_SMOOTHING, 1 / self._looks) * (self._now - self._mean)

    def judge(self, limits: HardwareLimits | None) -> None:
        """It stays out of bounds for a second, or the legs would come and go within a stride."""
        mean = _Strain(*abs(self._mean))
        slip = np.array([mean.slip, 0, mean.twist]) / _MOST_SLIP
        within = (
            (np.less(mean, _MOST) & (abs(self._now) < _MOST_AT_ONCE)).all()
            and self.height > _LEAST_DEPTH
            and (not limits or (_is_gentle(self.travel, limits) and _is_gentle(slip, limits)))
        )
        self._free_looks = self._free_looks - 1 if within else _CALM_LOOKS

    @property
    def out_of_bounds(self) -> bool:
        return self._free_looks > 0


class Footwork:
    """For any number of robots side by side."""

    def __init__(self, count: int) -> None:
        self._robots = np.arange(count)
        self._gaits: dict[int, _Gait] = {}  # of the robots that are given any angle of a leg
        self._steps = 0

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        for robot in self._robots[which].tolist():
            self._gaits.pop(robot, None)

    def step(self, target: np.ndarray, mask: np.ndarray, limits: HardwareLimits | None) -> bool:
        """Changes `target` and `mask` in place, and returns whether it did.

        In place of its legs, a robot is asked for the travel and the height that they imply.
        """
        robots = dict.fromkeys(mask.take(_LEG_ANGLES, axis=1).nonzero()[0].tolist())
        self._gaits = {robot: self._gaits.get(robot) or _Gait() for robot in robots}
        if not self._gaits:
            self._steps = 0
            return False
        if self._steps % _EVERY == 0:
            filled = np.where(mask, target, pose.REST)
            feet = skeleton.feet(filled[:, pose.ANGLES], filled[:, pose.LEAN])
            legs = mask.take(_HIP_PITCHES, axis=1) & mask.take(_KNEES, axis=1)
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
