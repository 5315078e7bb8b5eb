"""Makes a `Human` of named world positions in any unit, at any rate, with any axis up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.interpolate import make_interp_spline

from mhc_core import pose
from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.rotations import Z, spin
from mhc_retarget.human import ANKLE_HEIGHT, LANDMARKS, Human
from mhc_retarget.human.axes import Axis, find_up, on_standing_legs, upright
from mhc_retarget.human.calibration import frames_before_leap, frames_of_t_pose
from mhc_retarget.human.floor import grounded, levelled
from mhc_retarget.human.gaps import bridge_gaps, check_gaps
from mhc_retarget.human.travel import travelling
from mhc_retarget.limits import check_duration
from mhc_retarget.signals import length, remarks_on

Window = tuple[float | None, float]  # with no start, it is where the motion begins
# A capture system's is taken as it is, a camera's is always inferred, and a file's is checked.
Floor = Literal["calibrated", "absent", "unknown"]
_BRIEF = 0.2  # s of a bad opening that give way to the first real frame; more are cut off


def _has(positions: Mapping[str, np.ndarray], *parts: str) -> bool:
    return all(f"{side}_{part}" in positions for side in SIDES for part in parts)


def _stacked(times: np.ndarray, positions: Mapping[str, np.ndarray]) -> np.ndarray:
    """(frames, landmarks, 3), with a placeholder for what may be missing."""
    if not _has(positions, "shoulder", "elbow", "wrist", "hip"):
        raise MhcError("a human needs both shoulders, elbows, wrists and hips")
    if len(times) < 2 or not (np.diff(times) > 0).all():
        raise MhcError("a motion needs two or more frames, at rising times")
    check_duration(times[-1] - times[0])
    tracks = [positions.get(name, positions["left_hip"]) for name in LANDMARKS]
    return np.stack(tracks, axis=1).astype(float)


def _sampled(times: np.ndarray, points: np.ndarray, mask: np.ndarray, window: Window) -> Human:
    """At the clip's rate, with no gaps and no calibration."""
    points, lost = bridge_gaps(times, points)
    first = max(frames_before_leap(times, points), int(lost.argmin()))
    last = len(times) - 1 - int(lost[::-1].argmin())
    points[:first], lost[:first], lost[last:] = points[first], False, False
    start = times[first] * (times[first] > _BRIEF) if window[0] is None else window[0]
    end = min(window[1], times[last if times[-1] - times[last] > _BRIEF else -1])
    ticks = np.arange(start, end + DT / 10, DT)
    if len(ticks) < 5:
        raise MhcError(f"too short: under 0.1 s of motion, in a take of {times[-1]:.2f} s")
    frames = np.searchsorted(times, ticks).clip(max=len(times) - 1)
    human = Human(make_interp_spline(times, points, k=min(3, len(times) - 1))(ticks), mask[frames])

    kept = slice(frames_of_t_pose(human) if window[0] is None else 0, None)
    bridged = np.interp(ticks[kept], times, lost) > 0
    check_gaps(ticks[kept], bridged)
    remarks = remarks_on({"the actor was lost, and the gap is bridged": bridged})
    human = Human(human.points[kept], human.mask[kept], remarks)
    if end < min(window[1], times[-1]):
        human = human.remarking(f"the actor is lost from {end:.2f} s to the end: cut")
    if window[0] is None and (cut := ticks[kept][0]):
        human = human.remarking(
            f"the first {cut:.2f} s are calibration or lost: cut; --start 0 keeps them"
        )
    return human


def _check_build(human: Human, has_legs: bool) -> None:
    torso = human.span("shoulder", "hip")
    bones = [("shoulder", "elbow"), ("elbow", "wrist")]
    bones += [("hip", "knee"), ("knee", "ankle")] * has_legs
    for start, end in bones:
        if not 0.25 * torso < human.span(start, end) < 2 * torso:
            raise MhcError(f"not a human: {start} to {end} is out of proportion to the torso")
    if np.median(length(human.across("hip"))) < 0.05 * torso:
        raise MhcError("not a human: the left and right hips are in one place")


def human_from_positions(
    times: np.ndarray,
    positions: Mapping[str, np.ndarray],
    up: Axis | None = None,
    mask: np.ndarray | None = None,
    window: Window = (None, np.inf),
    floor: Floor = "unknown",
) -> Human:
    """A human from (frames, 3) `positions` by the names in `LANDMARKS`, at `times` in seconds.

    Toes are optional. Without knees and ankles the result gives the arms only. `mask` (frames, 46)
    says which pose fields each frame can vouch for, and `window` which seconds to keep.
    """
    points = _stacked(times, positions)
    mask = np.ones((len(times), pose.SIZE), bool) if mask is None else mask
    human = _sampled(times - times[0], points, mask, window)
    has_legs = _has(positions, "knee", "ankle")
    _check_build(human, has_legs)
    if not has_legs:
        return replace(on_standing_legs(human), mask=human.mask & pose.ARMS)
    human = upright(human, up or find_up(human), _has(positions, "toe"))
    mended, absent = human, floor == "absent"
    if floor != "calibrated":
        mended = travelling(grounded(levelled(human, always=absent)), always=absent)
    height = np.median(mended["ankle"][..., 2].min(axis=1)) - ANKLE_HEIGHT
    origin = (*mended.middle("hip")[0, :2], height)
    return Human(
        (mended.points - origin) @ spin(Z, mended.heading[0]),
        human.mask,
        human.remarks if absent else mended.remarks,
    )
