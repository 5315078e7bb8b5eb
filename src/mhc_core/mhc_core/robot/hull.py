"""Digit's outside as a few capsules, and the gaps between those that can meet.

There are two poses, the one that is asked for and the actual one. They differ most in the legs,
which the policy places as it must. So the arms as asked are checked against the actual legs.
"""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from mhc_core import digit
from mhc_core.digit import Vector, mirror_point, right_name
from mhc_core.robot import skeleton


class Capsule(NamedTuple):
    link: str
    start: Vector
    end: Vector
    radius: float


# They cover `shapes`, but for sharp edges. The torso's box is a core inside rounded edges.
_XS, _YS, _ZS, _EDGE = (0.074, -0.058), (0.055, -0.055), (-0.004, 0.424), 0.042
_CORNERS = [Capsule("base", (x, y, _ZS[0]), (x, y, _ZS[1]), _EDGE) for x, y in product(_XS, _YS)]
_TORSO = [
    *_CORNERS,
    *(Capsule("base", (x, _YS[0], z), (x, _YS[1], z), _EDGE) for x, z in product(_XS, _ZS)),
    *(Capsule("base", (_XS[0], y, _ZS[1]), (_XS[1], y, _ZS[1]), _EDGE) for y in _YS),
    Capsule("base", (0.008, 0, 0.055), (0.008, 0, 0.36), 0.098),
    Capsule("base", (0.02, 0, 0.46), (0.02, 0, 0.505), 0.055),
]
_ARM = [
    Capsule("left_shoulder_yaw", (0, 0, -0.11), (0, 0.0035, 0.178), 0.042),
    Capsule("left_elbow", (0.031, 0.0157, 0.006), (0.379, 0, -0.063), 0.015),
]
_HIP = [
    Capsule("left_hip_roll", (0, 0, -0.02), (0, 0, 0.065), 0.047),
    Capsule("left_hip_yaw", (0, 0, -0.01), (0, 0, 0.02), 0.045),
]
_THIGH = [Capsule("left_hip_pitch", (0, 0, z), (0.12, 0, z), 0.057) for z in (-0.072, -0.008)]
_LOWER_LEG = [
    Capsule("left_shin", (0, 0, 0), (0.2, 0.01, 0), 0.047),
    Capsule("left_shin", (0.2, 0.006, 0), (0.42, 0.015, 0), 0.028),
    Capsule("left_tarsus", (-0.115, 0.008, 0), (0.13, -0.034, 0), 0.036),
    Capsule("left_tarsus", (0.13, -0.031, 0), (0.39, -0.035, 0), 0.02),
    Capsule("left_toe_roll", (0, -0.002, -0.098), (0, -0.086, 0.047), 0.043),
]


def _right(capsules: list[Capsule]) -> list[Capsule]:
    return [
        Capsule(right_name(link), mirror_point(start), mirror_point(end), radius)
        for link, start, end, radius in capsules
    ]


def _both(capsules: list[Capsule]) -> list[Capsule]:
    return capsules + _right(capsules)


CAPSULES = _TORSO + _both(_ARM + _HIP + _THIGH + _LOWER_LEG)
_ASKED, _ACTUAL = 0, len(CAPSULES)  # where each pose's capsules start


def _pairs(
    first: list[Capsule], second: list[Capsule], poses: tuple[int, int] = (_ASKED, _ASKED)
) -> np.ndarray:
    return np.array(list(product(map(CAPSULES.index, first), map(CAPSULES.index, second)))) + poses


_LEG = _THIGH + _LOWER_LEG
_GROUPS = {
    "actual legs": _pairs(_LEG, _right(_LEG), (_ACTUAL, _ACTUAL)),
    "arm, torso": _pairs(_both(_ARM), _TORSO),
    "arm, arm": _pairs(_ARM, _right(_ARM)),
    "arm, hip": _pairs(_both(_ARM), _both(_HIP), (_ASKED, _ACTUAL)),
    "arm, leg": _pairs(_both(_ARM), _both(_LEG), (_ASKED, _ACTUAL)),
    "leg, torso": _pairs(_both(_LOWER_LEG[:3]), _CORNERS),
    "leg, leg": _pairs(_LEG, _right(_LEG)),
}
KINDS = np.repeat(list(_GROUPS), [len(pairs) for pairs in _GROUPS.values()])
# How many pairs to look at: for the actual legs, for the arms too, and for the legs as asked.
ACTUAL_LEGS, WITH_ARMS, ALL = (
    len(_GROUPS["actual legs"]),
    list(KINDS).index("leg, torso"),
    len(KINDS),
)
_PAIRS = np.concatenate(list(_GROUPS.values())).T


def _placing() -> np.ndarray:
    """Each capsule's start and span, as sums of the frames' columns. The base comes last."""
    weights = np.zeros((skeleton.COUNT + 1, 4, 2, len(CAPSULES)))
    for index, (link, start, end, _) in enumerate(CAPSULES):
        carrier = skeleton.carrier(link)
        local = np.array([(*start, 1), (*np.subtract(end, start), 0)]).T
        weights[skeleton.PLACES.get(carrier, -1), ..., index] = (
            skeleton.mount(link, carrier) @ local
        )
    return weights.reshape(-1, 2 * len(CAPSULES))


def _carried() -> np.ndarray:
    """Whether each frame's joint moves each capsule."""
    carried = np.zeros((len(CAPSULES), skeleton.COUNT))
    for index, (link, *_) in enumerate(CAPSULES):
        while link != "base":
            if link in skeleton.PLACES:
                carried[index, skeleton.PLACES[link]] = 1
            link = digit.LINKS[link].parent
    return carried


_ON_LIMBS, _ON_BASE = _placing()[:-4], _placing()[-4:-1].repeat(2, axis=0).ravel()
# For each pose, pair and joint: 1 if the joint moves the first capsule alone, -1 the second.
_MOVES = [np.subtract(*np.kron(only, _carried())[_PAIRS]) for only in np.eye(2)[..., None]]
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)
_DOT = "nip,nip->np"


@cache
def _constants(count: int) -> tuple[np.ndarray, ...]:
    """For so many pairs: where their starts and spans are, their radii and squared lengths."""
    poses, capsules = np.divmod(_PAIRS[:, :count], len(CAPSULES))
    places = np.arange(12 * len(CAPSULES)).reshape(3, 2, 2, -1)  # by axis, pose, start or span
    columns = np.concatenate([places[:, poses, part, capsules] for part in (0, 1)], axis=1)
    radii = np.array([capsule.radius for capsule in CAPSULES])[capsules].sum(axis=0)
    squares = np.array([math.dist(c.start, c.end) ** 2 for c in CAPSULES])[capsules]
    areas = squares.prod(axis=0) * (1 + 1e-6)  # so that parallel lines have an answer
    return columns.swapaxes(0, 1).copy(), radii, *squares, areas


def _unit(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0.0), 1.0)


class Gaps:
    """For (robots, 20) angles as asked and as they are. `widths` are the first of `KINDS`."""

    def __init__(self, asked: np.ndarray, actual: np.ndarray, pairs: int = ALL) -> None:
        columns, radii, square, other_square, areas = _constants(pairs)
        count = len(asked)
        frames = skeleton.frames(np.concatenate([asked, actual], axis=1).reshape(count, 2, -1))
        rows = frames[:, :, :, :3].transpose(0, 3, 1, 2, 4).reshape(count * 6, -1)
        lines = (rows @ _ON_LIMBS).reshape(count, -1) + _ON_BASE
        start, other_start, span, other_span = lines.take(columns, axis=1).swapaxes(0, 1)
        # The nearest points of two segments: of their lines, then each in turn kept to its segment.
        offset = other_start - start
        both = np.einsum(_DOT, span, other_span)
        mine, theirs = np.einsum(_DOT, span, offset), np.einsum(_DOT, other_span, offset)
        along = _unit((mine * other_square - both * theirs) / (areas - both * both))
        other_along = _unit((both * along - theirs) / other_square)
        along = _unit((both * other_along + mine) / square)
        self._points = start + along[:, None] * span
        self._apart = self._points - other_start - other_along[:, None] * other_span
        self._distances = np.sqrt(np.einsum(_DOT, self._apart, self._apart) + 1e-12)
        self.actual, self._frames = actual, frames
        self.widths = self._distances - radii

    def slopes(self, robot: int, pairs: np.ndarray, actual: bool = False) -> np.ndarray:
        """(pairs, 20): how those gaps widen with the angles that are asked for, or the `actual`."""
        points = self._points[robot].take(pairs, axis=1).T
        normals = (self._apart[robot].take(pairs, axis=1) / self._distances[robot].take(pairs)).T
        frames = self._frames[robot, int(actual)]
        axes, origins = frames[:, :3, 2], frames[:, :3, 3]
        moments = (points[:, :, None] * normals[:, None]).reshape(-1, 9) @ _CROSS
        slides = (origins[:, :, None] * axes[:, None]).reshape(-1, 9) @ _CROSS
        turns = (moments @ axes.T + normals @ slides.T) * _MOVES[actual].take(pairs, axis=0)
        return np.asarray(turns @ skeleton.GEARING.T)
