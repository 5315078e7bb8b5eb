"""The inverse kinematics of one frame, stated once for every solver.

Costs and constraints are rows of a value followed by its gradient against the configuration.
"""

from dataclasses import dataclass
from functools import cache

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
    MAX_STEP,
    POSITION,
    SIZE,
)
from mhc_retarget.ik.plant import Point, Probe
from mhc_retarget.planning.arms import ELBOW_WEIGHT, REST_WEIGHTS
from mhc_retarget.planning.clearance import ARM_SPHERES, torso_distance
from mhc_retarget.planning.goals import Goals

# Weights, against 1 for a metre of hand error. The torso's are high, or arms would tug it about.
_CENTRE, _HEIGHT, _TILT, _YAW, _SWING = 20.0, 8.0, 4.0, 3.0, 8.0
_BASE_DAMPING, _LEG_DAMPING, _ARM_DAMPING = 7.0, 1.0, 0.12

_CUSHION, _CUSHIONING = 0.15, 20.0
_ARM_GAP, _FOOT_GAP, _CLEARANCE = 0.015, 0.01, 0.04

_LEG_ROWS = np.eye(SIZE)[LEGS]
_DAMPING = np.full(SIZE, _BASE_DAMPING)
_DAMPING[LEGS], _DAMPING[ARMS] = _LEG_DAMPING, _ARM_DAMPING
_PULL = np.zeros(SIZE)
_PULL[ATTITUDE], _PULL[HEIGHT], _PULL[ARMS] = (
    (_TILT, _TILT, _YAW),
    _HEIGHT,
    np.tile(REST_WEIGHTS, 2),
)
_MERGED = np.hypot(_PULL, _DAMPING)
_MERGED_ROWS = np.diag(_MERGED)

_HALF_LENGTH, _HALF_WIDTH = digit.SOLE_HALF_SIZE
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)]) * (*digit.SOLE_HALF_SIZE, 0)
# From a sole's corners to its tip and its half axes. Six of their nine coordinates fix its pose:
# the tip's three, then yaw, pitch and roll. Pitch is held loosely, so a trailing heel can rise.
_SOLE_AXES = np.array([[2, 2, 0, 0], [1, 1, -1, -1], [1, -1, -1, 1]]) / 4
_POSE_ROWS = [0, 1, 2, 4, 5, 8]
_POSE_SCALE = np.array([1, 1, 1, 2, 0.5, 3])[:, None]
_ALONG_SOLE = np.linspace(-1.8, -0.2, 5)[:, None, None]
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
            "shoulders": [_on_site(f"{side}_shoulder") for side in SIDES],
            "hands": [_on_site(f"{side}_hand") for side in SIDES],
            "elbows": [(f"{side}_elbow", (0, 0, 0)) for side in SIDES],
            "rod_starts": [(rod.near, rod.near_point) for rod in RODS.values()],
            "rod_ends": [(rod.far, rod.far_point) for rod in RODS.values()],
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


def _less(rows: np.ndarray, values: np.ndarray | float | tuple[float, ...]) -> np.ndarray:
    rows = rows.copy()
    rows[..., 0] -= values
    return rows


def _norms(vectors: np.ndarray) -> np.ndarray:
    directions = vectors[:, None, :, 0]
    return (directions @ vectors)[:, 0] / np.sqrt((directions * directions).sum(axis=2)).clip(1e-9)


def _cushions(configuration: np.ndarray) -> np.ndarray:
    """Costs that slow a leg's joints before they reach their stops."""
    depth = (configuration - configuration.clip(LOW + _CUSHION, HIGH - _CUSHION))[LEGS]
    slope = 2 * _CUSHIONING * np.abs(depth)
    return np.column_stack([slope * depth / 2, slope[:, None] * _LEG_ROWS])


def _arm_gaps(spheres: np.ndarray, configuration: np.ndarray) -> np.ndarray:
    torso = _probe().base_rotation
    distance, away = torso_distance((spheres[..., 0] - configuration[POSITION]) @ torso)
    rows = ((away @ torso.T)[:, None] @ spheres)[:, 0]
    rows[:, : 1 + BASE.stop] = 0  # the base carries the arms and the torso alike
    rows[:, 0] = distance - _ARM_RADII - _ARM_GAP
    return rows


def _foot_gaps(soles: np.ndarray) -> np.ndarray:
    """Each sole is a row of spheres, and each left one keeps clear of the nearest right one."""
    left, right = (sole[0] + _ALONG_SOLE * sole[1] for sole in soles)
    nearest = ((left[:, None, :, 0] - right[..., 0]) ** 2).sum(axis=2).argmin(axis=1)
    return _less(_norms(left - right[nearest]), 2 * _HALF_WIDTH + _FOOT_GAP)


def bounds(last: np.ndarray, frames_ago: float) -> tuple[np.ndarray, np.ndarray]:
    """The joints' range, as far as their speed reaches from the `last` solved frame."""
    reach = MAX_STEP * frames_ago
    return np.maximum(LOW, last - reach), np.minimum(HIGH, last + reach)


@dataclass(frozen=True)
class Terms:
    costs: np.ndarray  # the sum of their squares is to be least
    equalities: np.ndarray  # are to be 0
    inequalities: np.ndarray  # are to be 0 or more

    @property
    def constraints(self) -> np.ndarray:
        return np.concatenate([self.equalities, self.inequalities])


class Problem:
    """One frame. `expected` is where the motion so far leads."""

    def __init__(self, goals: Goals, frame: int, expected: np.ndarray) -> None:
        self._goals, self._frame, self._expected = goals, frame, expected
        feet = goals.feet
        self._stance = feet.stance[frame]
        self._sole_axes = spin(2, -feet.yaw[frame])[:, None]
        place = feet.place[frame] + _HALF_LENGTH * np.exp(1j * feet.yaw[frame])
        self._tips = np.array([place.real, place.imag, feet.lift[frame]]).T

        # A swinging foot is held ever more firmly as it nears the ground, where it is locked.
        self._swing_weights = (_SWING + 1 / (feet.lift[frame] + 0.002))[:, None, None]

        # Pulls on a single coordinate, towards its goal and towards smoothness, merge into one.
        goal = AT_REST.copy()
        goal[ATTITUDE], goal[HEIGHT] = goals.attitude[frame], goals.height[frame]
        self._pulled_to = (_PULL**2 * goal + _DAMPING**2 * expected) / _MERGED**2

    def __call__(self, configuration: np.ndarray) -> Terms:
        goals, frame, at = self._goals, self._frame, _probe()(configuration)
        corners = at["corners"].reshape(2, 4, -1)
        soles = (_SOLE_AXES @ corners).reshape(2, 3, 3, -1)
        misses = soles.copy()
        misses[:, 0, :, 0] -= self._tips
        misses = (self._sole_axes @ misses).reshape(2, 9, -1)[:, _POSE_ROWS] * _POSE_SCALE
        pulls = np.column_stack([_MERGED * (configuration - self._pulled_to), _MERGED_ROWS])
        # The mass counts the arms where they are expected, or they would flail to keep balance.
        mass, centre = at["centre"][:2], goals.centre[frame]
        mass[:, 0] -= mass[:, 1 + ARMS] @ (configuration - self._expected)[ARMS]
        mass[:, 1 + ARMS] = 0
        costs = [
            pulls,
            _cushions(configuration),
            _CENTRE * _less(mass, (centre.real, centre.imag)),
            *_less(at["hands"] - at["shoulders"], goals.hands[frame]),
            *ELBOW_WEIGHT * _less(at["elbows"] - at["shoulders"], goals.elbows[frame]),
            *(self._swing_weights * misses)[~self._stance],
        ]
        rods = _less(_norms(at["rod_ends"] - at["rod_starts"]), _ROD_LENGTHS)
        inequalities = [_arm_gaps(at["arms"], configuration)]
        if not self._stance.all():  # two planted feet are kept apart by their footprints
            clearance = min(0.8 * goals.feet.lift[frame].max(), _CLEARANCE)
            above_ground = _less(at["corners"][np.repeat(~self._stance, 4), 2], clearance)
            inequalities += [above_ground, _foot_gaps(soles)]
        equalities = [rods, *misses[self._stance]]
        return Terms(*map(np.concatenate, (costs, equalities, inequalities)))
