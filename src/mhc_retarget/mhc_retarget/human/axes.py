"""Which way is up, how long a metre is, and whether the file's world is left-handed."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from mhc_retarget.human import ANKLE_HEIGHT, LEG_LENGTH, Human
from mhc_retarget.signals import unit

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]

_AXES: dict[Axis, np.ndarray] = dict(zip(get_args(Axis), [*np.eye(3), *-np.eye(3)], strict=True))
_USUAL: tuple[Axis, ...] = ("y", "z")  # nearly every file has one of these up
_LEFT_STAND = {
    "hip": (0, 0.1, ANKLE_HEIGHT + LEG_LENGTH),
    "knee": (0, 0.12, ANKLE_HEIGHT + LEG_LENGTH / 2),
    "ankle": (0, 0.14, ANKLE_HEIGHT),
    "toe": (0.13, 0.14, 0.02),
}


def _lies_on_zero(human: Human, axis: Axis) -> bool:
    """Throughout the take, the body rests on the plane through the origin across this axis."""
    size = human.span("shoulder", "hip", "knee", "ankle")
    lowest = (human.points @ _AXES[axis]).min(axis=1) / size
    hips = human.middle("hip") @ _AXES[axis] / size
    rests = (lowest > -0.05) & (lowest < 0.1) & (hips > 0.03) & (hips < 0.45)
    return bool(rests.mean() > 0.9)


def find_up(human: Human) -> Axis:
    """The axis along which the actor stands. Those who lie down seldom start or end that way."""
    tall = unit(human.middle("shoulder") - human.middle("ankle"))
    vote = (2.5 * tall.mean(axis=0) + tall[0] + tall[-1]) / 4.5
    up = max(_AXES, key=lambda name: vote @ _AXES[name])
    if vote @ _AXES[up] < 0.8:
        up = max(_AXES, key=lambda name: vote @ _AXES[name] * (2 if name in _USUAL else 1))

    # One who lies down throughout would seem to stand far below the floor, which is usually at 0.
    # So does one whose hips are the origin, but that one is straight along y, or straddles zero.
    size = human.span("shoulder", "hip", "knee", "ankle")
    sunk = np.median((human.points @ _AXES[up]).min(axis=1)) < -0.3 * size
    if not sunk or vote @ _AXES["y"] > 0.97:
        return up
    return next((name for name in _USUAL if _lies_on_zero(human, name)), up)


def _forward(human: Human) -> np.ndarray:
    return unit(np.cross(human.across("hip"), (0, 0, 1)))[:, None]


def _ahead(human: Human, vectors: np.ndarray) -> float:
    """How far a pair of vectors usually points the way that the pelvis faces."""
    return float(np.median((vectors * _forward(human)).sum(axis=-1)))


def upright(human: Human, up: Axis, has_toes: bool) -> Human:
    """Scaled to the standard legs, in a right-handed world with z up."""
    x, z = np.roll(_AXES[up], 1), _AXES[up]
    scale = LEG_LENGTH / human.span("hip", "knee", "ankle")
    human = replace(human, points=human.points @ np.column_stack([x, np.cross(z, x), z]) * scale)
    knees = human["knee"] - (human["hip"] + human["ankle"]) / 2
    if _ahead(human, knees) < -0.005 and _ahead(human, unit(human["toe"] - human["ankle"])) < -0.4:
        human.points[..., 1] *= -1  # knees and toes point backwards only in a left-handed world
    if not has_toes or _ahead(human, unit(human["toe"] - human["ankle"])) < 0.2:
        human["toe"][:] = human["ankle"] + 0.13 * _forward(human)
    return human


def on_standing_legs(human: Human) -> Human:
    """The upper body as its own torso sees it, set on legs that stand still."""
    up = unit(human.middle("shoulder") - human.middle("hip"))
    forward = unit(np.cross(human.across("shoulder"), up))
    torso = np.stack([forward, np.cross(up, forward), up], axis=-1)
    scale = 0.6 * LEG_LENGTH / human.span("shoulder", "hip")
    points = (human.points - human.middle("hip")[:, None]) @ torso * scale
    stood = replace(human, points=points + np.array([0, 0, _LEFT_STAND["hip"][2]]))
    for part, (x, y, z) in _LEFT_STAND.items():
        stood[part][:] = (x, y, z), (x, -y, z)
    return stood
