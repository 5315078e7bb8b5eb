"""Makes a `Human` of named world positions in any unit, at any rate, with any axis up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
from scipy.interpolate import make_interp_spline

from mhc_core import pose
from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.rotations import spin
from mhc_retarget.human import ANKLE_HEIGHT, LANDMARKS, LEG_LENGTH, Human
from mhc_retarget.limits import check_duration
from mhc_retarget.options import Axis
from mhc_retarget.signals import length, unit

_AXES: dict[Axis, np.ndarray] = dict(zip(get_args(Axis), [*np.eye(3), *-np.eye(3)], strict=True))
_USUAL: tuple[Axis, ...] = ("y", "z")  # nearly every file has one of these up
_ARM_PARTS = ("shoulder", "elbow", "wrist")
_LEFT_STAND = {
    "hip": (0, 0.1, ANKLE_HEIGHT + LEG_LENGTH),
    "knee": (0, 0.12, ANKLE_HEIGHT + LEG_LENGTH / 2),
    "ankle": (0, 0.14, ANKLE_HEIGHT),
    "toe": (0.13, 0.14, 0.02),
}


def _has(positions: Mapping[str, np.ndarray], *parts: str) -> bool:
    return all(f"{side}_{part}" in positions for side in SIDES for part in parts)


def _stacked(times: np.ndarray, positions: Mapping[str, np.ndarray]) -> np.ndarray:
    """(frames, landmarks, 3), with a placeholder for what may be missing."""
    if not _has(positions, *_ARM_PARTS, "hip"):
        raise MhcError("a human needs both shoulders, elbows, wrists and hips")
    if len(times) < 2 or not (np.diff(times) > 0).all():
        raise MhcError("a motion needs two or more frames, at rising times")
    check_duration(times[-1] - times[0])
    points = np.stack([positions.get(name, positions["left_hip"]) for name in LANDMARKS], axis=1)
    if len(bad := np.argwhere(~np.isfinite(points))):
        raise MhcError(f"NaN or infinity in frame {bad[0][0]}, at the {LANDMARKS[bad[0][1]]}")
    return points.astype(float)


def _skip_calibration(times: np.ndarray, points: np.ndarray) -> None:
    """Many takes open with a T-pose and then leap to the real first frame: hold that instead."""
    moves = length(np.diff(points, axis=0)).max(axis=1) / np.ptp(points[-1], axis=0).max()
    starts = min(times[(moves > 1e-4).argmax()], times[0] + 1)
    opening, after = np.searchsorted(times, [starts + 0.09, starts + 0.3])
    leaps = moves[:opening] > max(0.05, 3 * moves[opening:after].max(initial=0))
    if leaps.any() and opening < len(moves):
        first = np.flatnonzero(leaps)[-1] + 1
        points[:first] = points[first]


def _check_build(human: Human, has_legs: bool) -> None:
    torso = human.span("shoulder", "hip")
    bones = [("shoulder", "elbow"), ("elbow", "wrist")]
    bones += [("hip", "knee"), ("knee", "ankle")] * has_legs
    for start, end in bones:
        if not 0.25 * torso < human.span(start, end) < 2 * torso:
            raise MhcError(f"not a human: {start} to {end} is out of proportion to the torso")
    if np.median(length(human.across("hip"))) < 0.05 * torso:
        raise MhcError("not a human: the left and right hips are in one place")


def _find_up(human: Human) -> Axis:
    """The axis along which the actor stands. Those who lie down seldom start or end that way."""
    tall = unit(human.middle("shoulder") - human.middle("ankle"))
    vote = 2.5 * tall.mean(axis=0) + tall[0] + tall[-1]
    up = max(_AXES, key=lambda name: vote @ _AXES[name] * (2 if name in _USUAL else 1))

    # One who lies down throughout would seem to stand far below the floor, which is usually at 0.
    size = human.span("shoulder", "hip", "knee", "ankle")
    heights = {name: human.points @ axis / size for name, axis in _AXES.items()}
    lying = [name for name in _USUAL if -0.1 < heights[name].min() < heights[name].max() < 1.2]
    return lying[0] if lying and heights[up].min() < -0.3 else up


def _forward(human: Human) -> np.ndarray:
    return unit(np.cross(human.across("hip"), (0, 0, 1)))[:, None]


def _ahead(human: Human, vectors: np.ndarray) -> float:
    """How far a pair of vectors usually points the way that the pelvis faces."""
    return float(np.median((vectors * _forward(human)).sum(axis=-1)))


def _on_the_floor(human: Human, up: Axis, has_toes: bool) -> np.ndarray:
    x, z = np.roll(_AXES[up], 1), _AXES[up]
    scale = LEG_LENGTH / human.span("hip", "knee", "ankle")
    human = replace(human, points=human.points @ np.column_stack([x, np.cross(z, x), z]) * scale)
    knees = human["knee"] - (human["hip"] + human["ankle"]) / 2
    if _ahead(human, knees) < -0.005 and _ahead(human, unit(human["toe"] - human["ankle"])) < -0.4:
        human.points[..., 1] *= -1  # knees and toes point backwards only in a left-handed world
    if not has_toes or _ahead(human, unit(human["toe"] - human["ankle"])) < 0.2:
        human["toe"][:] = human["ankle"] + 0.13 * _forward(human)
    floor = np.median(human["ankle"][..., 2].min(axis=1)) - ANKLE_HEIGHT
    return (human.points - (*human.middle("hip")[0, :2], floor)) @ spin(2, human.heading[0])


def _on_standing_legs(human: Human) -> np.ndarray:
    """The upper body as its own torso sees it, set on legs that stand still."""
    up = unit(human.middle("shoulder") - human.middle("hip"))
    forward = unit(np.cross(human.across("shoulder"), up))
    torso = np.stack([forward, np.cross(up, forward), up], axis=-1)
    scale = 0.6 * LEG_LENGTH / human.span("shoulder", "hip")
    points = (human.points - human.middle("hip")[:, None]) @ torso * scale
    stood = replace(human, points=points + np.array([0, 0, _LEFT_STAND["hip"][2]]))
    for part, (x, y, z) in _LEFT_STAND.items():
        stood[part][:] = (x, y, z), (x, -y, z)
    return stood.points


def human_from_positions(
    times: np.ndarray,
    positions: Mapping[str, np.ndarray],
    up: Axis | None = None,
    mask: np.ndarray | None = None,
    window: tuple[float, float] = (0, np.inf),
) -> Human:
    """A human from (frames, 3) `positions` by the names in `LANDMARKS`, at `times` in seconds.

    Toes are optional. Without knees and ankles the result gives the arms only. `mask` (frames, 46)
    says which pose fields each frame can vouch for, and `window` which seconds to keep.
    """
    points = _stacked(times, positions)
    _skip_calibration(times, points)
    times = times - times[0]
    ticks = np.arange(window[0], min(window[1], times[-1]) + DT / 10, DT)
    if len(ticks) < 5:
        raise MhcError(f"too short: under 0.1 s of motion, in a take of {times[-1]:.2f} s")
    mask = np.ones((len(times), pose.SIZE), bool) if mask is None else mask
    human = Human(
        make_interp_spline(times, points, k=min(3, len(times) - 1))(ticks),
        mask[np.searchsorted(times, ticks).clip(max=len(times) - 1)],
    )
    has_legs = _has(positions, "knee", "ankle")
    _check_build(human, has_legs)
    if not has_legs:
        return Human(_on_standing_legs(human), human.mask & pose.ARMS)
    return Human(_on_the_floor(human, up or _find_up(human), _has(positions, "toe")), human.mask)
