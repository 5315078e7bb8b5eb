"""The calibration pose that many takes open with, which is no part of their motion."""

import numpy as np

from mhc_core.pose import DT
from mhc_retarget.human import Human
from mhc_retarget.signals import length, smooth, unit

_LEAST_HOLD, _LEAST_LEFT, _LONGEST_LOWERING = 0.3, 0.5, 1.5  # seconds


def frames_before_leap(times: np.ndarray, points: np.ndarray) -> int:
    """How many frames an exporter put in, before a leap to the real first one."""
    moves = length(np.diff(points, axis=0)).max(axis=1) / (np.ptp(points[-1], axis=0).max() or 1)
    starts = min(times[(moves > 1e-4).argmax()], times[0] + 1)
    opening, after = np.searchsorted(times, [starts + 0.09, starts + 0.3])
    leaps = moves[:opening] > max(0.05, 3 * moves[opening:after].max(initial=0))
    return int(np.flatnonzero(leaps)[-1] + 1) if leaps.any() and opening < len(moves) else 0


def frames_of_t_pose(human: Human) -> int:
    """How long the actor stands with arms straight out, and then takes to bring them down."""
    arm = human.span("shoulder", "elbow", "wrist") or 1.0
    hands = (human["wrist"] - human["shoulder"]) / arm
    outward = (hands * unit(human.across("shoulder"))[:, None]).sum(axis=2) * (1, -1)
    still = length(human.points - human.points[0]).max(axis=1) < 0.2 * arm
    held = int(np.argmin(still & (outward.min(axis=1) > 0.85)))
    if held * DT < _LEAST_HOLD:
        return 0
    speed = length(np.diff(smooth(hands, 0.04), axis=0, append=hands[-1:])).max(axis=1)
    lowering = speed[held : held + round(_LONGEST_LOWERING / DT)]
    settled = lowering < 0.15 * np.maximum.accumulate(lowering)
    end = held + int(settled.argmax())
    return end if (len(hands) - end) * DT >= _LEAST_LEFT else 0
