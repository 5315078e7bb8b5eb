"""A rough path for each arm's motors, found by looking at the whole take.

A shoulder reaches most places in two ways, and a solver that goes frame by frame cannot tell which
of them leads on. So a table of arm postures is searched first, and the solver keeps near that.
"""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from mhc_core import digit
from mhc_core.robot.kinematics import link_frames, site_frame
from mhc_retarget.planning.clearance import ARM_SPHERES, torso_distance
from mhc_retarget.signals import fill, smooth

ELBOW_WEIGHT = 0.3  # against 1 for the hand
# Pulls towards the easy stand. With an arm held forward, roll has little else to go by.
REST_WEIGHTS = np.array([0.07, 0.03, 0.04, 0.03])
_MOTORS = [digit.MOTORS.index(f"left_{name}") for name in digit.ARM]
_POSTURES, _CANDIDATES, _STRIDE = 30_000, 48, 5
_MOVE_PRICE = 0.02  # m² for each rad²


@cache
def _table() -> tuple[np.ndarray, KDTree]:
    """Left arm postures that clear the torso, and where they put the hand and the elbow."""
    low, high = digit.MOTOR_LOW[_MOTORS], digit.MOTOR_HIGH[_MOTORS]
    angles = np.random.default_rng(0).uniform(low, high, (_POSTURES, len(low)))
    frames = link_frames({digit.MOTORS[m]: a for m, a in zip(_MOTORS, angles.T, strict=True)})
    shoulder, hand = (site_frame(frames, f"left_{n}").position for n in ("shoulder", "hand"))
    elbow = frames["left_elbow"].position
    clear = np.ones(_POSTURES, bool)
    for link, point, radius in ARM_SPHERES["left"]:
        clear &= torso_distance(frames[link].point(point))[0] > radius
    reach = np.hstack([hand - shoulder, ELBOW_WEIGHT * (elbow - shoulder)])
    return angles[clear], KDTree(reach[clear])


def _left_path(hand: np.ndarray, elbow: np.ndarray) -> np.ndarray:
    """The cheapest chain of near postures (Viterbi), through every few frames."""
    postures, tree = _table()
    misses, near = tree.query(np.hstack([hand, ELBOW_WEIGHT * elbow])[::_STRIDE], _CANDIDATES)
    options = postures[near]
    cost = misses**2 + ((REST_WEIGHTS * (options - digit.STAND[_MOTORS])) ** 2).sum(axis=-1)
    came_from = np.zeros(near.shape, int)
    for i in range(1, len(near)):
        moves = ((options[i][:, None] - options[i - 1]) ** 2).sum(axis=-1)
        total = cost[i - 1] + _MOVE_PRICE * moves
        came_from[i] = total.argmin(axis=1)
        cost[i] += total.min(axis=1)
    path, choice = np.zeros((len(hand), len(_MOTORS))), cost[-1].argmin()
    for i in reversed(range(len(near))):
        path[i * _STRIDE], choice = options[i, choice], came_from[i, choice]
    return smooth(fill(path, np.arange(len(hand)) % _STRIDE == 0), 0.12)


def arm_guide(hands: np.ndarray, elbows: np.ndarray) -> np.ndarray:
    """(frames, 8) angles, from (frames, 2, 3) offsets from the shoulders in the torso's frame."""
    mirror = (1, -1, 1)
    left = _left_path(hands[:, 0], elbows[:, 0])
    return np.hstack([left, -_left_path(hands[:, 1] * mirror, elbows[:, 1] * mirror)])
