"""Frames in which the capture lost its actor: NaNs, zeros, or a pose that leaps away and back."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from mhc_core.errors import MhcError
from mhc_retarget.signals import length, spans

MAX_GAP = 1.0  # seconds that are bridged
_GLITCH_SECONDS = 0.15  # a wrong pose that lasts longer is known only by being frozen
_SMALL, _LARGE = 0.1, 0.3  # leaps, in sizes of the body


def _leaping(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    size = np.median(length(np.ptp(points, axis=1))) or 1.0
    moves = length(np.diff(points, axis=0)).max(axis=1) / size
    usual = median_filter(moves, 2 * max(4, round(0.2 / np.diff(times).mean())) + 1, mode="mirror")
    leaps = np.flatnonzero((moves > _SMALL) & (moves > 4 * usual))
    lost = np.zeros(len(times), bool)
    for i, out in enumerate(leaps):
        for back in leaps[i + 1 : np.searchsorted(times[leaps], times[out] + _GLITCH_SECONDS)]:
            apart = length(points[back + 1] - points[out]).max() / size
            if not lost[out] and apart < 0.5 * min(moves[out], moves[back]):
                lost[out + 1 : back + 1] = True

    # A frozen pose that is leapt into and out of, or that opens or closes the take. An actor may
    # keep quite still too, so what borders on a gap is no gap, and the likeliest go first.
    parts = pairwise([0, *(leaps[moves[leaps] > _LARGE] + 1), len(times)])
    for a, b in sorted(parts, key=lambda p: (p[0] == 0 or p[1] == len(times), p[1] - p[0])):
        frozen = (moves[a : b - 1] < 1e-4).all() and (b - a > 1 or a == 0 or b == len(times))
        if frozen and b - a < len(times) / 2 and not lost[max(a - 1, 0) : b + 1].any():
            lost[a:b] = True
    return lost


def _bridged(times: np.ndarray, points: np.ndarray, lost: np.ndarray) -> np.ndarray:
    points = points.copy()
    for track, gone in zip(points.swapaxes(0, 1), lost.T, strict=True):
        for values in track.T:
            values[gone] = np.interp(times[gone], times[~gone], values[~gone])
    return points


def bridge_gaps(times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames, landmarks, 3) `points` with their gaps interpolated, and which frames those were."""
    zero = ~points.any(axis=2)
    lost = ~np.isfinite(points).all(axis=2) | (zero & (zero.mean(axis=0) < 0.5))
    if lost.any(axis=1).mean() > 0.5:
        raise MhcError(f"NaN or infinity in frame {lost.any(axis=1).argmax()}, and in most others")
    lost |= _leaping(times, _bridged(times, points, lost))[:, None]
    if lost.all(axis=0).any():
        raise MhcError("no frame follows from the one before: the take is noise, or shuffled")
    return _bridged(times, points, lost), lost.any(axis=1)


def check_gaps(times: np.ndarray, lost: np.ndarray) -> None:
    for start, stop in spans(lost):
        if times[stop - 1] - times[start] > MAX_GAP:
            raise MhcError(
                f"the actor is lost from {times[start]:.2f} to {times[stop - 1]:.2f} s, which is "
                "too long to bridge; keep one side of it with --start or --end"
            )
