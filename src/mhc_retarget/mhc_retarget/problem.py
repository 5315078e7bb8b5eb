"""The inverse kinematics of one frame, stated once for every solver.

Costs and constraints are rows of a value followed by its gradient against the configuration.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mhc_core import digit
from mhc_core.digit import LINKS, RODS, SIDES, SITES
from mhc_core.kinematics import attitude_matrix, joint_angles, rod_length, spin
from mhc_core.pose import DT, MAX_PITCH, MAX_ROLL, MAX_TURN_RATE
from mhc_retarget.arms import ELBOW_WEIGHT
from mhc_retarget.clearance import ARM_SPHERES, torso_distance
from mhc_retarget.goals import MAX_HEIGHT, Goals
from mhc_retarget.plant import ATTITUDE, BASE, POSITION, Point, Probe, coordinates, digit_plant

# Weights, against 1 for a metre of hand error. The torso's are high so that arms cannot tug it about.
_CENTRE, _HEIGHT, _TILT, _YAW, _SWING, _REST = 20.0, 8.0, 4.0, 3.0, 8.0, 0.03
_BASE_DAMPING, _JOINT_DAMPING = 7.0, 0.12

_STOP_MARGIN, _KNEE_MARGIN, _SPEED_SHARE = 0.06, 0.12, 0.95
_CUSHION, _CUSHIONING = 0.15, 20.0
_ARM_GAP, _FOOT_GAP = 0.015, 0.01
_ARM_LEASH = 1.0  # rad from the rough path

JOINTS = [name for name, link in LINKS.items() if link.parent and not link.joint.stiffness]
MOTORS = coordinates(digit.MOTORS)
ARMS = coordinates([f"{side}_{name}" for side in SIDES for name in digit.ARM])
SIZE = digit_plant().num_positions()
_LEGS = np.setdiff1d(coordinates(JOINTS), ARMS)
_LEG_ROWS = np.eye(SIZE)[_LEGS]
_Z = POSITION.stop - 1

_HALF_LENGTH, _HALF_WIDTH = digit.SOLE_HALF_SIZE
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)]) * (*digit.SOLE_HALF_SIZE, 0)
# From a sole's corners to its middle and its half axes. Six of their nine coordinates fix its pose.
_SOLE_AXES = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 4
_POSE_ROWS = [0, 1, 2, 4, 5, 8]
_POSE_SCALE = np.array([1, 1, 1, 2, 1, 3])[:, None]
_ALONG_SOLE = np.linspace(-1, 1, 5)[:, None, None]
_ROD_LENGTHS = np.array([rod_length(name) for name in RODS])
_ARM_RADII = np.array([radius for side in SIDES for *_, radius in ARM_SPHERES[side]])


def _on_site(name: str, offset: np.ndarray | digit.Vector = (0, 0, 0)) -> Point:
    site = SITES[name]
    return site.link, site.position + digit.rotation(site.euler) @ offset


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


def _limits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lowest and highest configuration, and the most that it may change in a frame."""
    plant = digit_plant()
    low = plant.GetPositionLowerLimits() + _STOP_MARGIN
    high = plant.GetPositionUpperLimits() - _STOP_MARGIN
    left_knee, right_knee = coordinates(["left_knee", "right_knee"])
    high[left_knee] -= _KNEE_MARGIN - _STOP_MARGIN
    low[right_knee] = -high[left_knee]
    high[ATTITUDE] = MAX_ROLL, MAX_PITCH, np.inf
    low[ATTITUDE], high[_Z] = -high[ATTITUDE], MAX_HEIGHT
    speed = np.full(SIZE, 25.0)
    speed[MOTORS], speed[ATTITUDE] = digit.MAX_SPEED, MAX_TURN_RATE
    return low, high, speed * _SPEED_SHARE * DT


LOW, HIGH, MAX_STEP = _limits()
_DAMPING = np.where(np.arange(SIZE) < BASE.stop, _BASE_DAMPING, _JOINT_DAMPING)


def first_guess(goals: Goals, frame: int) -> np.ndarray:
    """An easy stand, moved to where the frame takes place."""
    configuration, stand = np.zeros(SIZE), joint_angles(digit.STAND)
    configuration[coordinates(JOINTS)] = [stand[name] for name in JOINTS]
    configuration[ARMS] = goals.arm_angles[frame]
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
    depth = (configuration - configuration.clip(LOW + _CUSHION, HIGH - _CUSHION))[_LEGS]
    slope = 2 * _CUSHIONING * np.abs(depth)
    return np.column_stack([slope * depth / 2, slope[:, None] * _LEG_ROWS])


def _arm_gaps(spheres: np.ndarray, configuration: np.ndarray) -> np.ndarray:
    torso = attitude_matrix(configuration[ATTITUDE])
    distance, away = torso_distance((spheres[..., 0] - configuration[POSITION]) @ torso)
    rows = ((away @ torso.T)[:, None] @ spheres)[:, 0]
    rows[:, : 1 + BASE.stop] = 0  # the base carries the arms and the torso alike
    rows[:, 0] = distance - _ARM_RADII - _ARM_GAP
    return rows


def _foot_gaps(soles: np.ndarray) -> np.ndarray:
    """Each sole is a row of spheres, and each left one keeps clear of the nearest right one."""
    left, right = (sole[0] + _ALONG_SOLE * 0.8 * sole[1] for sole in soles)
    nearest = ((left[:, None, :, 0] - right[..., 0]) ** 2).sum(axis=2).argmin(axis=1)
    return _less(_norms(left - right[nearest]), 2 * _HALF_WIDTH + _FOOT_GAP)


@dataclass(frozen=True)
class Terms:
    costs: np.ndarray  # the sum of their squares is to be least
    equalities: np.ndarray  # are to be 0
    inequalities: np.ndarray  # are to be 0 or more

    @property
    def constraints(self) -> np.ndarray:
        return np.concatenate([self.equalities, self.inequalities])


class Problem:
    """One frame. `expected` is where the motion so far leads, if there is any."""

    def __init__(self, goals: Goals, frame: int, expected: np.ndarray | None) -> None:
        self._goals, self._frame, self._expected = goals, frame, expected
        feet = goals.feet
        self._stance = feet.stance[frame]
        self._sole_axes = spin(2, -feet.yaw[frame])[:, None]
        place = feet.place[frame]
        self._sole_places = np.array([place.real, place.imag, feet.lift[frame]]).T

        # A swinging foot is held ever more firmly as it nears the ground, where it is locked.
        self._swing_weights = (_SWING + 1 / (feet.lift[frame] + 0.002))[:, None, None]

        # Pulls on single coordinates, towards the goals and towards smoothness, merge into one each.
        weight, target = np.full(SIZE, 1e-3), np.zeros(SIZE)
        weight[ATTITUDE], target[ATTITUDE] = (_TILT, _TILT, _YAW), goals.attitude[frame]
        weight[POSITION] = 1e-3, 1e-3, _HEIGHT
        target[POSITION] = goals.centre[frame].real, goals.centre[frame].imag, goals.height[frame]
        weight[ARMS], target[ARMS] = _REST, digit.STAND[np.isin(MOTORS, ARMS)]
        if expected is not None:
            merged = np.hypot(weight, _DAMPING)
            weight, target = merged, (weight**2 * target + _DAMPING**2 * expected) / merged**2
        self._pulls = np.column_stack([-weight * target, np.diag(weight)])

    def bounds(self, last: np.ndarray, frames_ago: float) -> tuple[np.ndarray, np.ndarray]:
        """The joints' range, as far as their speed reaches from the `last` solved frame."""
        low = np.maximum(LOW, last - MAX_STEP * frames_ago)
        high = np.minimum(HIGH, last + MAX_STEP * frames_ago)
        guide, middle = self._goals.arm_angles[self._frame], last[ARMS]
        low[ARMS] = np.maximum(low[ARMS], np.minimum(guide - _ARM_LEASH, (middle + high[ARMS]) / 2))
        high[ARMS] = np.minimum(
            high[ARMS], np.maximum(guide + _ARM_LEASH, (middle + low[ARMS]) / 2)
        )
        return low, high

    def __call__(self, configuration: np.ndarray) -> Terms:
        goals, frame, at = self._goals, self._frame, _probe()(configuration)
        corners = at["corners"].reshape(2, 4, -1)
        soles = (_SOLE_AXES @ corners).reshape(2, 3, 3, -1)
        misses = soles.copy()
        misses[:, 0, :, 0] -= self._sole_places
        misses = (self._sole_axes @ misses).reshape(2, 9, -1)[:, _POSE_ROWS] * _POSE_SCALE
        pulls = self._pulls.copy()
        pulls[:, 0] += pulls[:, 1:] @ configuration
        # The mass counts the arms where they are expected, or they would flail to keep balance.
        mass, centre = at["centre"][:2], goals.centre[frame]
        if self._expected is not None:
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
            above_ground = at["corners"][np.repeat(~self._stance, 4), 2]
            inequalities += [above_ground, _foot_gaps(soles)]
        equalities = [rods, *misses[self._stance]]
        return Terms(*map(np.concatenate, (costs, equalities, inequalities)))
