"""The inverse kinematics of one frame, stated once for every solver.

Costs and constraints are rows of a value followed by its gradient against the configuration.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from mhc_core import digit
from mhc_core.digit import RODS, SIDES, SITES
from mhc_core.robot.kinematics import rod_length
from mhc_core.rotations import spin
from mhc_retarget.ik.configuration import (
    ARMS,
    AT_REST,
    ATTITUDE,
    BASE,
    HEIGHT,
    HIGH,
    LEGS,
    LOW,
    POSITION,
    SIZE,
)
from mhc_retarget.ik.plant import Point, Probe
from mhc_retarget.planning.arms import ELBOW_WEIGHT, REST_WEIGHTS
from mhc_retarget.planning.clearance import ARM_SPHERES, torso_distance
from mhc_retarget.planning.goals import Goals
from mhc_retarget.signals import within

# Weights, against 1 for a metre of hand error. The torso's are high, or arms would tug it about.
_CENTRE, _HEIGHT, _TILT, _YAW, _SWING = 20.0, 8.0, 4.0, 3.0, 8.0
_BASE_DAMPING, _LEG_DAMPING, _ARM_DAMPING = 7.0, 1.0, 0.12

_CUSHION, _CUSHIONING = 0.15, 20.0
_ARM_GAP, _FOOT_GAP, _CLEARANCE = 0.015, 0.01, 0.04

_DAMPING, _PULL = np.full(SIZE, _BASE_DAMPING), np.zeros(SIZE)
_DAMPING[LEGS], _DAMPING[ARMS] = _LEG_DAMPING, _ARM_DAMPING
_PULL[ATTITUDE], _PULL[HEIGHT] = (_TILT, _TILT, _YAW), _HEIGHT
_PULL[ARMS] = np.tile(REST_WEIGHTS, 2)
# A coordinate's pulls, towards its goal and towards smoothness, merge into one.
_MERGED = np.hypot(_PULL, _DAMPING)
_INERTIA = (_DAMPING / _MERGED) ** 2
_COORDINATES = np.eye(SIZE, 1 + SIZE, 1)[[*range(SIZE), *LEGS]]  # for pulls, then for cushions
_EASY_LOW, _EASY_HIGH = LOW[LEGS] + _CUSHION, HIGH[LEGS] - _CUSHION
_IS_ARM = np.isin(np.arange(SIZE), ARMS)

_HALF_LENGTH, _HALF_WIDTH = digit.SOLE_HALF_SIZE
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)]) * (*digit.SOLE_HALF_SIZE, 0)
# From a sole's corners to its tip and its half axes. Six of their nine coordinates fix its pose:
# the tip's three, then yaw, pitch and roll. Pitch is held loosely, so a trailing heel can rise.
_SOLE_AXES = np.array([[2, 2, 0, 0], [1, 1, -1, -1], [1, -1, -1, 1]]) / 4
_POSE_ROWS = np.add.outer([0, 9], [0, 1, 2, 4, 5, 8]).ravel()
_POSE_SCALE = np.array([1, 1, 1, 2, 0.5, 3])
_ALONG_SOLE = np.array([(1, along, 0) for along in np.linspace(-1.8, -0.2, 5)]) @ _SOLE_AXES
_FEET_APART = np.full(len(_ALONG_SOLE), 2 * _HALF_WIDTH + _FOOT_GAP)
_ROD_LENGTHS = np.array([rod_length(name) for name in RODS])
_ARM_RADII = np.array([radius for side in SIDES for *_, radius in ARM_SPHERES[side]])


def _on_site(name: str, offset: np.ndarray | digit.Vector = (0, 0, 0)) -> Point:
    site = SITES[name]
    return site.link, site.position + site.rotation @ offset


@cache
def _probe() -> Probe:
    return Probe(
        {
            "corners": [_on_site(f"{side}_sole", corner) for side in SIDES for corner in _CORNERS],
            # From shoulders to hands, from shoulders to elbows, and along the rods.
            "starts": [
                *(_on_site(f"{side}_shoulder") for side in 2 * SIDES),
                *((rod.near, rod.near_point) for rod in RODS.values()),
            ],
            "ends": [
                *(_on_site(f"{side}_hand") for side in SIDES),
                *((f"{side}_elbow", (0, 0, 0)) for side in SIDES),
                *((rod.far, rod.far_point) for rod in RODS.values()),
            ],
            "arms": [(link, point) for side in SIDES for link, point, _ in ARM_SPHERES[side]],
        }
    )


def first_guess(goals: Goals, frame: int) -> np.ndarray:
    """An easy stand, moved to where the frame takes place."""
    configuration = AT_REST.copy()
    configuration[ARMS] = goals.arms.angles[frame]
    configuration[ATTITUDE] = 0, 0, goals.attitude[frame, 2]
    centre = goals.centre[frame]
    configuration[POSITION] = centre.real, centre.imag, digit.STAND_HEIGHT
    return configuration


def _norms(vectors: np.ndarray) -> np.ndarray:
    rows = (vectors[:, None, :, 0] @ vectors)[:, 0]
    return rows / np.sqrt(rows[:, :1] + 1e-18)


def _torso_gaps(spheres: np.ndarray, configuration: np.ndarray) -> np.ndarray:
    torso = _probe().base_rotation
    distance, away = torso_distance((spheres[..., 0] - configuration[POSITION]) @ torso)
    rows = ((away @ torso.T)[:, None] @ spheres)[:, 0]
    rows[:, : 1 + BASE.stop] = 0  # the base carries the arms and the torso alike
    rows[:, 0] = distance
    return rows


def _between_feet(corners: np.ndarray) -> np.ndarray:
    """Each sole is a row of spheres. To each left one, from the nearest right one."""
    left, right = (_ALONG_SOLE @ corners).reshape(2, len(_ALONG_SOLE), 3, -1)
    apart = left[:, None, :, 0] - right[..., 0]
    return left - right.take(np.vecdot(apart, apart).argmin(axis=1), axis=0)


class Terms(NamedTuple):
    costs: np.ndarray  # the sum of their squares is to be least
    constraints: np.ndarray  # each is to be from `low` to `high`
    low: np.ndarray
    high: np.ndarray


Problem = Callable[[np.ndarray], Terms]  # of a configuration


def _table(*parts: np.ndarray) -> np.ndarray:
    """Side by side, in a row for each frame. A part with one axis is the same in all of them."""
    frames = len(parts[0])
    rows = (np.tile(part, (frames, 1)) if part.ndim == 1 else part for part in parts)
    return np.hstack([part.reshape(frames, -1) for part in rows])


class Problems:
    """Every frame's. What only the goals decide is tabled, in the order of the rows of `terms`."""

    def __init__(self, goals: Goals) -> None:
        feet, planted = goals.feet, goals.feet.stance[..., None]
        self._sole_axes = spin(2, -feet.yaw)[:, :, None]
        tips = feet.place * np.exp(-1j * feet.yaw) + _HALF_LENGTH
        soles = np.dstack([tips.real, tips.imag, feet.lift, np.zeros((*tips.shape, 3))])

        pulled_to = np.tile(AT_REST, (len(tips), 1))
        pulled_to[:, ATTITUDE], pulled_to[:, HEIGHT] = goals.attitude, goals.height
        self._pulled_to = pulled_to * (1 - _INERTIA)
        centre = np.column_stack([goals.centre.real, goals.centre.imag])
        self._goals = _table(soles, centre, goals.hands, goals.elbows)
        # A swinging foot is held ever more firmly as it nears the ground, where it is locked.
        firmness = ~planted * (_SWING + 1 / (feet.lift[..., None] + 0.002)) * _POSE_SCALE
        self._weights = _table(firmness, np.repeat([_CENTRE, 1, ELBOW_WEIGHT], [2, 6, 6]))

        # Two planted feet are kept apart by their footprints.
        apart = np.where(planted.all(axis=1), -np.inf, _FEET_APART)
        clearance = np.minimum(0.8 * feet.lift.max(axis=1), _CLEARANCE)[:, None, None]
        above = np.where(planted, -np.inf, clearance).repeat(len(_CORNERS), axis=2)
        low, high = (np.where(planted, soles, free) for free in (-np.inf, np.inf))
        gaps = _table(apart, above, _ARM_RADII + _ARM_GAP)
        self._low = _table(low, _ROD_LENGTHS, gaps)
        self._high = _table(high, _ROD_LENGTHS, np.full_like(gaps, np.inf))

    def terms(self, frame: int, expected: np.ndarray, configuration: np.ndarray) -> Terms:
        """`expected` is where the motion so far leads."""
        at = _probe()(configuration)
        corners, spans = at["corners"].reshape(2, 4, -1), at["ends"] - at["starts"]
        soles = self._sole_axes[frame] @ (_SOLE_AXES @ corners).reshape(2, 3, 3, -1)
        soles = soles.reshape(18, -1).take(_POSE_ROWS, axis=0)
        # The mass counts the arms where they are expected, or they would flail to keep balance.
        mass = at["centre"][:2]
        by_arms = mass[:, 1:] * _IS_ARM
        mass[:, 0] -= by_arms @ (configuration - expected)
        mass[:, 1:] -= by_arms
        # Cushions slow a leg's joints before their stops, by the square of how deep they are.
        legs = configuration[LEGS]
        depth = legs - within(legs, _EASY_LOW, _EASY_HIGH)
        pulls = configuration - self._pulled_to[frame] - _INERTIA * expected

        costs = np.concatenate([_COORDINATES, soles, mass, *spans[:4]])
        costs[:, 0] += np.concatenate([pulls, depth / 2, -self._goals[frame]])
        weights = _MERGED, 2 * _CUSHIONING * np.abs(depth), self._weights[frame]
        costs *= np.concatenate(weights)[:, None]
        lengths = _norms(np.concatenate([spans[4:], _between_feet(corners)]))
        constraints = soles, lengths, at["corners"][:, 2], _torso_gaps(at["arms"], configuration)
        return Terms(costs, np.concatenate(constraints), self._low[frame], self._high[frame])
