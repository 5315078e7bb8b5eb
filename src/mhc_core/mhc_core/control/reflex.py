"""Keeps the legs off each other in the steps that the policy takes of its own accord.

No directive says where those go, so this acts on the setpoints, and only on the hips' rolls and
yaws. A yaw bears little load and goes to its setpoint, so it is held back from the other leg. A
roll's setpoint is mostly load, so it only cushions a gap that is about to close.
"""

import numpy as np

from mhc_core import digit, pose
from mhc_core.robot import hull

_MARGIN, _WATCHED = 0.015, 0.06  # m
_CUSHION = 4.0  # m of opening for each m that a gap is short of the margin
_SOFTNESS = 0.005  # m²/rad²; bounds the change where the hips have little leverage
_MOST = 0.6  # rad

_HIPS = np.array(
    pose.indices(f"{side}_hip_{way}" for side in digit.SIDES for way in ("roll", "yaw"))
)
_YAWS, _SHARES = np.array([0, 1, 0, 1]), np.array([0.15, 1, 0.15, 1])


def keep_legs_apart(setpoint: np.ndarray, gaps: hull.Gaps) -> None:
    """Changes (count, 20) setpoints in place."""
    widths = gaps.widths[:, : hull.ACTUAL_LEGS]
    for robot in (widths.min(axis=1) < _WATCHED).nonzero()[0].tolist():
        pairs = widths[robot].argsort()[:3]
        slopes = gaps.slopes(robot, pairs, actual=True)[:, _HIPS]
        short = _MARGIN - widths[robot, pairs]
        heading = slopes @ (_YAWS * (setpoint[robot] - gaps.actual[robot])[_HIPS])
        needed = np.maximum(short, _CUSHION * short) - np.minimum(heading, 0)
        if needed.max() > 0:
            change = np.zeros(len(_HIPS))
            for slope, need in zip(slopes, needed.tolist(), strict=True):
                way = slope * _SHARES
                change += max(need - slope @ change, 0) / (slope @ way + _SOFTNESS) * way
            setpoint[robot, _HIPS] += np.minimum(np.maximum(change, -_MOST), _MOST)
