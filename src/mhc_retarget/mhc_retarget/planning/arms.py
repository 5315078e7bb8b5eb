"""A rough path for each arm's motors, found by looking at the whole take.

A shoulder reaches some places with its pitch low and others with it high, and a solver that goes
frame by frame cannot tell which branch leads on. So a table of arm postures is searched first, and
the solver keeps near that. The only way between the branches is with the elbow held forward. Where
the table's path leaps from one to the other, a search over every posture decides whether the
change is worth that detour, and when and how to make it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from mhc_core import digit
from mhc_core.pose import DT
from mhc_core.robot.kinematics import link_frames, site_frame
from mhc_retarget.planning.clearance import ARM_SPHERES, torso_distance
from mhc_retarget.signals import envelope, fill, length, smooth, spans

ELBOW_WEIGHT = 0.3  # against 1 for the hand
# Pulls towards the easy stand. With an arm held forward, roll has little else to go by.
REST_WEIGHTS = np.array([0.07, 0.03, 0.04, 0.03])
_MOTORS = [digit.MOTORS.index(f"left_{name}") for name in digit.ARM]
_LOW, _HIGH = digit.MOTOR_LOW[_MOTORS], digit.MOTOR_HIGH[_MOTORS]
_POSTURES, _CANDIDATES = 30_000, 48
_STRIDE = 5  # frames in one step of a search
_MOVE_PRICE = 0.02  # m² for each rad²

_LEAP = 1.2  # rad of shoulder roll or pitch in one step
_AROUND, _LONGEST = 25, 300  # steps searched on each side of a leap, and at one time
_CELLS = (12, 23, 13, 10)  # a cell in each step is about half of each motor's top speed
_HURRIED = 1.0  # m/s of the human's hand, above which the shoulder may go two cells
_LOOSE, _TIGHT = 1.0, 0.02  # rad that the solver may stray from the path, and from a detour


class ArmGuide(NamedTuple):
    angles: np.ndarray  # (frames, 8)
    slack: np.ndarray  # (frames, 8): how far from them the solver may go


def _reach(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where left arm postures put the hand and the weighted elbow, and which clear the torso."""
    frames = link_frames({digit.MOTORS[m]: a for m, a in zip(_MOTORS, angles.T, strict=True)})
    shoulder, hand = (site_frame(frames, f"left_{n}").position for n in ("shoulder", "hand"))
    elbow = frames["left_elbow"].position
    clear = np.ones(len(angles), bool)
    for link, point, radius in ARM_SPHERES["left"]:
        clear &= torso_distance(frames[link].point(point))[0] > radius
    return np.hstack([hand - shoulder, ELBOW_WEIGHT * (elbow - shoulder)]), clear


def _unrest(angles: np.ndarray) -> np.ndarray:
    return ((REST_WEIGHTS * (angles - digit.STAND[_MOTORS])) ** 2).sum(axis=-1)


@cache
def _table() -> tuple[np.ndarray, KDTree]:
    angles = np.random.default_rng(0).uniform(_LOW, _HIGH, (_POSTURES, len(_MOTORS)))
    reach, clear = _reach(angles)
    return angles[clear], KDTree(reach[clear], balanced_tree=False)


@cache
def _grid() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every cell's angles and reach, and the part of its cost that no target changes."""
    axes = map(np.linspace, _LOW + 0.06, _HIGH - 0.06, _CELLS)
    angles = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    reach, clear = _reach(angles.reshape(-1, len(_MOTORS)))
    cost = ((reach**2).sum(axis=1) + ~clear).reshape(_CELLS) + _unrest(angles)
    return angles, reach.astype(np.float32), cost.astype(np.float32)


def _nearest_chain(targets: np.ndarray) -> np.ndarray:
    """The cheapest chain of postures near each target (Viterbi)."""
    postures, tree = _table()
    misses, near = tree.query(targets, _CANDIDATES)
    options = postures[near]
    cost = misses**2 + _unrest(options)
    came_from = np.zeros(near.shape, int)
    for i in range(1, len(near)):
        total = cost[i - 1] + _MOVE_PRICE * cdist(options[i], options[i - 1], "sqeuclidean")
        came_from[i] = total.argmin(axis=1)
        cost[i] += total[np.arange(_CANDIDATES), came_from[i]]
    path, choice = np.zeros((len(targets), len(_MOTORS))), cost[-1].argmin()
    for i in reversed(range(len(near))):
        path[i], choice = options[i, choice], came_from[i, choice]
    return path


def _unbroken_chain(
    targets: np.ndarray, first: np.ndarray | None, last: np.ndarray | None
) -> np.ndarray:
    """The cheapest chain of neighbouring cells, from and to these postures if they are given."""
    angles, reach, fixed = _grid()
    prices = (_MOVE_PRICE * (angles[1, 1, 1, 1] - angles[0, 0, 0, 0]) ** 2).astype(np.float32)
    speeds = length(np.diff(targets[:, :3], axis=0, prepend=targets[:1, :3])) / (_STRIDE * DT)
    strides = 1 + (maximum_filter1d(speeds, 11) > _HURRIED)

    def away_from(posture: np.ndarray | None) -> np.ndarray | float:
        return 0.0 if posture is None else ((angles - posture) ** 2).sum(axis=-1, dtype=np.float32)

    cost, costs = np.zeros(_CELLS, np.float32) + away_from(first), []
    for target, stride in zip(targets.astype(np.float32), strides, strict=True):
        for axis in [0, 1, 2, 3] * stride:
            view = np.moveaxis(cost, axis, 0)
            dearer = view + prices[axis]
            np.minimum(view[1:], dearer[:-1], out=view[1:])
            np.minimum(view[:-1], dearer[1:], out=view[:-1])
        costs.append(cost + fixed + (target @ target - 2 * (reach @ target)).reshape(_CELLS))
        cost = costs[-1].copy()

    cell = np.array(np.unravel_index((cost + away_from(last)).argmin(), _CELLS))
    path = [angles[tuple(cell)]]
    for cost, stride in zip(costs[-2::-1], strides[::-1], strict=False):
        corner = (cell - stride).clip(0)
        near = cost[tuple(map(slice, corner, cell + stride + 1))]
        cells = corner + np.indices(near.shape).reshape(len(_CELLS), -1).T
        cell = cells[(near.ravel() + np.abs(cells - cell) @ prices).argmin()]
        path.append(angles[tuple(cell)])
    return np.array(path[::-1])


def _left_guide(hand: np.ndarray, elbow: np.ndarray) -> ArmGuide:
    targets = np.hstack([hand, ELBOW_WEIGHT * elbow])[::_STRIDE]
    steps = _nearest_chain(targets)
    leaps = np.abs(np.diff(steps[:, :2], axis=0, prepend=steps[:1, :2])).max(axis=1) > _LEAP
    searched = maximum_filter1d(leaps, 2 * _AROUND + 1)
    for start, stop in spans(searched):
        for first in range(start, stop, _LONGEST):
            end = min(first + _LONGEST, stop)
            before, after = steps[first - 1] if first else None, next(iter(steps[end:]), None)
            steps[first:end] = _unbroken_chain(targets[first:end], before, after)

    frames = np.arange(len(hand))
    angles = smooth(fill(steps[frames // _STRIDE], frames % _STRIDE == 0), 0.12)
    detour = searched & (length(_reach(steps)[0] - targets) > 0.15)
    tightness = envelope(detour[frames // _STRIDE] * 1.0, 0.15)
    slack = _LOOSE * (_TIGHT / _LOOSE) ** tightness
    return ArmGuide(angles, np.outer(slack, np.ones(len(_MOTORS))))


def arm_guide(hands: np.ndarray, elbows: np.ndarray) -> ArmGuide:
    """From (frames, 2, 3) offsets from the shoulders, in the torso's frame."""
    mirror = (1, -1, 1)
    left = _left_guide(hands[:, 0], elbows[:, 0])
    right = _left_guide(hands[:, 1] * mirror, elbows[:, 1] * mirror)
    return ArmGuide(np.hstack([left.angles, -right.angles]), np.hstack([left.slack, right.slack]))
