"""Keeps the target clear of the robot itself.

The guard has a pose of its own that chases the target. Each step is the nearest to the one asked
for that closes no gap by more than half of what is left over a margin. So the pose slows as it
nears an obstacle, slides along it, and comes to rest as near to the target as it can get.
"""

import daqp
import numpy as np

from mhc_core import digit, pose
from mhc_core.control.blender import BLEND_STEP
from mhc_core.control.detour import Detour
from mhc_core.robot import Sensors, hull

_MARGIN_OF = {  # m
    "arm, torso": 0.015,
    "arm, arm": 0.015,
    "arm, hip": 0.015,
    "arm, leg": 0.025,  # a leg moves unasked
    "leg, torso": 0.015,
    "leg, leg": 0.005,  # the reflex adds to this
    "actual legs": -np.inf,  # the reflex alone
}
_MARGINS = np.array([_MARGIN_OF[kind] for kind in hull.KINDS])
_CLOSING = 0.5  # of a gap, in one step
_OPENING = 0.012  # m in one step, at most, of a gap that is too narrow
_FORESIGHT = 0.06  # s by which the legs' motion is carried forward
_LONGEST_LEVER = 1.2  # m by which a gap can close, for each rad of the largest move
_CATCH_UP, _SWERVE = BLEND_STEP[0], 1.5 * BLEND_STEP[0]  # rad in a step
# An arm may be caught on something when a joint is this far from its target, and this slow.
_CAUGHT, _STALLED = 0.1, 0.8  # rad, rad/s

_ARMS = pose.ARMS[pose.ANGLES]
_LIMB_STARTS = np.flatnonzero(np.diff(_ARMS, prepend=True))
_LIMB_OF = np.cumsum(np.diff(_ARMS, prepend=True)) - 1
_IDENTITY, _SOFT = np.eye(len(_ARMS)), 8  # DAQP's code for a constraint that may give


def _largest(step: np.ndarray) -> np.ndarray:
    """For each motor, the largest move in its limb."""
    return np.maximum.reduceat(np.abs(step), _LIMB_STARTS, axis=-1).take(_LIMB_OF, axis=-1)


def _nearest(
    asked: np.ndarray, low: np.ndarray, high: np.ndarray, slopes: np.ndarray, least: np.ndarray
) -> np.ndarray:
    """The step nearest to `asked` that is within bounds and widens each gap by its `least`.

    Gaps that must open do so only as far as they can, so that standing still is always allowed.
    """
    narrow = least > 0
    rows = np.concatenate([slopes, slopes[narrow]])
    lower = np.concatenate([np.minimum(low, 0), np.minimum(least, 0), least[narrow]])
    upper, kinds = np.full(len(lower), 1e30), np.zeros(len(lower), np.intc)
    upper[: len(high)], kinds[len(high) + len(least) :] = np.maximum(high, 0), _SOFT
    step, _, outcome, _ = daqp.solve(_IDENTITY, -asked, rows, upper, lower, kinds, rho_soft=0.01)
    return np.asarray(step) if outcome > 0 else np.zeros_like(asked)


def _free_caught_arms(angles: np.ndarray, measured: np.ndarray, speeds: np.ndarray) -> None:
    """An arm that the robot itself holds back starts again from where it really is."""
    behind = (np.abs(angles - measured) > _CAUGHT) & (np.abs(speeds) < _STALLED) & _ARMS
    for robot in set(behind.nonzero()[0].tolist()):
        gaps = hull.Gaps(measured[robot, None], measured[robot, None], hull.WITH_ARMS)
        if len(touching := (gaps.widths[0] < 0.003).nonzero()[0]):
            caught = _largest(gaps.slopes(0, touching)).any(axis=0) & _largest(behind[robot])
            angles[robot, caught] = measured[robot, caught]


def _keep_clear(angles: np.ndarray, steps: np.ndarray, ours: np.ndarray, gaps: hull.Gaps) -> None:
    """Changes `steps` in place."""
    least = np.minimum(_CLOSING * (_MARGINS[: gaps.widths.shape[1]] - gaps.widths), _OPENING)
    moves = np.abs(steps).max(axis=1)
    for robot in (least.max(axis=1) > -_LONGEST_LEVER * moves).nonzero()[0].tolist():
        step = steps[robot]
        pairs = (least[robot] > -_LONGEST_LEVER * max(moves[robot], _SWERVE)).nonzero()[0]
        slopes, needed = gaps.slopes(robot, pairs) * ours[robot], least[robot, pairs]
        if (slopes @ step < needed).any():
            pace = np.maximum(_largest(step), _SWERVE)
            low = np.maximum(digit.MOTOR_LOW - angles[robot], -pace)
            high = np.minimum(digit.MOTOR_HIGH - angles[robot], pace)
            movable = slopes.any(axis=1)
            step[:] = _nearest(step, low, high, slopes[movable], needed[movable])


class Guard:
    """For `count` robots side by side."""

    def __init__(self, count: int) -> None:
        self._angles = np.zeros((count, len(digit.MOTORS)))
        self._wanted = np.zeros_like(self._angles)
        self._started = np.zeros((count, 1), bool)
        self._detours: dict[int, list[Detour]] = {}  # of the robots that are off their targets
        self._at_rest = False  # every robot's arms are, and so can hit nothing while it is upright
        self.gaps = hull.Gaps(self._angles, self._angles)  # as of the last step

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        self._started[which] = self._at_rest = False
        for robot in (~self._started).nonzero()[0].tolist():
            self._detours.pop(robot, None)

    def step(self, target: np.ndarray, mask: np.ndarray, sensors: Sensors) -> np.ndarray:
        """Changes `target` and `mask` in place, and returns which angles it changed."""
        measured, given = sensors["motor_position"], mask[:, pose.ANGLES]
        actual = measured + _FORESIGHT * sensors["motor_velocity"]
        used = mask.max(axis=0)
        if self._at_rest and not (used > pose.TRAVEL_MASK).any():
            self.gaps, self._started[:] = hull.Gaps(actual, actual, hull.ACTUAL_LEGS), False
            return np.zeros_like(given)
        ours = given | _ARMS  # free arms are at rest, and may be moved; free legs may not
        wanted = np.where(given, target[:, pose.ANGLES], np.where(_ARMS, digit.STAND, measured))
        angles = np.where(ours & self._started, self._angles, measured)
        _free_caught_arms(angles, measured, sensors["motor_velocity"])
        goal = wanted.copy()
        for robot, arms in self._detours.items():
            for arm in arms:
                arm.steer(goal[robot], angles[robot], measured[robot])
        step = goal - angles
        if np.abs(step).max() > _CATCH_UP:
            pace = _largest(wanted - np.where(self._started, self._wanted, angles)) + _CATCH_UP
            step *= pace / np.maximum(_largest(step), pace)
        self.gaps = hull.Gaps(angles, actual, hull.ALL if used @ pose.LEGS else hull.WITH_ARMS)
        _keep_clear(angles, step, ours, self.gaps)
        self._angles, self._wanted, self._started[:] = angles + step, wanted, True
        changed = np.abs(wanted - self._angles) > 1e-4
        robots = dict.fromkeys(changed.nonzero()[0].tolist())
        self._detours = {r: self._detours.get(r) or list(map(Detour, digit.SIDES)) for r in robots}
        self._at_rest = not (robots or used[pose.ANGLES].any())
        if robots:
            np.copyto(target[:, pose.ANGLES], self._angles, where=changed)
            np.copyto(target[:, pose.SPEEDS], step / pose.DT, where=changed & mask[:, pose.SPEEDS])
            given |= changed
        return changed
