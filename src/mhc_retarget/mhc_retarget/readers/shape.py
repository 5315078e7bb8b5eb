"""Finds the limbs of a rig whose names say little.

A limb is two long bones of like length, and it has a twin. The legs are the twins that part nearer
the root, and the way that the toes and knees point tells left from right.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mhc_core.digit import SIDES
from mhc_retarget.readers.rig import Rig
from mhc_retarget.signals import length, unit

_MOST_JOINTS, _MOST_LIMBS, _FRAMES = 600, 80, 40
_PARTS = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")


class _Limb(NamedTuple):
    joints: tuple[int, int, int]  # from the trunk outwards
    bones: np.ndarray

    @property
    def score(self) -> float:
        return float(2 * self.bones.min() - 0.1 * np.ptp(self.bones))


_Twins = tuple[_Limb, _Limb]


def _limbs(rig: Rig, points: np.ndarray) -> list[_Limb]:
    """The likeliest first. `points` is (joints, frames, 3)."""

    @cache
    def bones_to(end: int) -> list[tuple[int, float]]:
        """Where a bone that ends here may start, and its length. Twist joints may lie along it."""
        found, last, along = [], end, np.zeros(points.shape[1])
        for start in rig.ancestors(end):
            along, last = along + length(points[start] - points[last]), start
            direct = length(points[start] - points[end])
            if (along > 1.005 * direct + 1e-9).any():
                break
            if np.ptp(direct) < 0.5 * direct.mean():
                found.append((start, float(direct.mean())))
        return found

    beyond = np.zeros(len(points))  # how far what hangs from each joint reaches
    for joint in range(len(points)):
        above = rig.ancestors(joint)
        beyond[above] = np.maximum(
            beyond[above], length(points[above] - points[joint]).mean(axis=1)
        )
    limbs = [
        _Limb((top, middle, end), np.array([upper, lower]))
        for end in range(len(points))
        for middle, lower in bones_to(end)
        for top, upper in bones_to(middle)
        if 0.4 < upper / lower < 2.5 and beyond[end] < 0.55 * (upper + lower)
    ]
    return sorted(limbs, key=lambda limb: -limb.score)[:_MOST_LIMBS]


def _apart(rig: Rig, one: _Limb, other: _Limb) -> bool:
    """Neither hangs from the other."""
    a, b = one.joints[0], other.joints[0]
    return a != b and a not in rig.ancestors(b) and b not in rig.ancestors(a)


def _twins(rig: Rig, points: np.ndarray) -> Iterator[_Twins]:
    pairs = combinations(_limbs(rig, points), 2)
    for one, other in sorted(pairs, key=lambda pair: -pair[0].score - pair[1].score):
        width = length(points[one.joints[0]] - points[other.joints[0]]).mean()
        alike = np.allclose(one.bones, other.bones, rtol=0.2, atol=0)
        if alike and width > 0.05 * one.bones.sum() and _apart(rig, one, other):
            yield one, other


def _fork_depth(rig: Rig, twins: _Twins) -> int:
    one, other = (set(rig.ancestors(limb.joints[0])) for limb in twins)
    return len(one & other)


def limbs_by_shape(rig: Rig, side_of: Callable[[int], str | None]) -> dict[str, int]:
    """The joints of both arms and legs, or none. `side_of` says what a joint's name tells."""
    if not 12 <= len(rig.names) <= _MOST_JOINTS:
        return {}
    frames = np.linspace(0, len(rig.times) - 1, _FRAMES).astype(int)
    points = np.array([rig.position(joint)[frames] for joint in range(len(rig.names))])
    if not (points := points[:, np.isfinite(points).all(axis=(0, 2))]).size:
        return {}
    found = _twins(rig, points)
    if not (first := next(found, None)):
        return {}
    others = (t for t in found if all(_apart(rig, a, b) for a in t for b in first))
    if not (second := next(others, None)):
        return {}
    legs, arms = sorted([first, second], key=lambda twins: _fork_depth(rig, twins))

    # Each of these is (2, frames, 3).
    shoulder, elbow, wrist = (points[[limb.joints[i] for limb in arms]] for i in range(3))
    hip, knee, ankle = (points[[limb.joints[i] for limb in legs]] for i in range(3))
    spine, down = unit((shoulder - hip).mean(axis=0)), unit((ankle - hip).mean(axis=0))
    if np.percentile((spine * -down).sum(axis=1), 80) < 0.7:
        return {}  # it goes on all fours

    # Knees and toes point forwards, and elbows backwards.
    ahead = (2 * knee - hip - ankle).sum(axis=0) - 0.3 * (2 * elbow - shoulder - wrist).sum(axis=0)
    for heel in (limb.joints[2] for limb in legs):
        if foot := [joint for joint in range(len(points)) if heel in rig.ancestors(joint)]:
            ahead += points[foot].mean(axis=0) - points[heel]
    leftward = np.cross(spine, ahead)

    joints: dict[str, int] = {}
    for twins, tops, parts in zip((arms, legs), (shoulder, hip), _PARTS, strict=True):
        named = tuple(side_of(limb.joints[0]) for limb in twins)
        by_shape = SIDES if ((tops[0] - tops[1]) * leftward).sum() > 0 else SIDES[::-1]
        for side, limb in zip(named if set(named) == set(SIDES) else by_shape, twins, strict=True):
            joints |= {f"{side}_{p}": joint for p, joint in zip(parts, limb.joints, strict=True)}
    return joints
