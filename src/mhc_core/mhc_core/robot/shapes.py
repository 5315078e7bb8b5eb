"""Digit's outside, from primitives: what is drawn, and which parts can touch."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from mhc_core.digit import SIDES, SOLE_HALF_SIZE, Vector, mirror_point, right_name

Colour = tuple[float, float, float]

TEAL, STEEL, CARBON, LIGHT = (0.0, 0.55, 0.55), (0.72, 0.74, 0.76), (0.13, 0.14, 0.16), (1, 1, 1)


@dataclass(frozen=True)
class Box:
    name: str
    link: str
    colour: Colour
    centre: Vector
    half_size: Vector
    euler: Vector = (0, 0, 0)


@dataclass(frozen=True)
class Tube:
    name: str
    link: str
    colour: Colour
    start: Vector
    end: Vector
    radius: float
    kind: Literal["capsule", "cylinder"] = "capsule"


Shape = Box | Tube


def _mirror(shape: Shape) -> Shape:
    name, link = right_name(shape.name), right_name(shape.link)
    if isinstance(shape, Tube):
        start, end = mirror_point(shape.start), mirror_point(shape.end)
        return replace(shape, name=name, link=link, start=start, end=end)
    x, y, z = shape.euler
    centre = mirror_point(shape.centre)
    return replace(shape, name=name, link=link, centre=centre, euler=(-x, y, -z))


# fmt: off
_MIDDLE: tuple[Shape, ...] = (
    Box("torso", "base", CARBON, (0.008, 0, 0.21), (0.0975, 0.087, 0.245)),
    Box("chest", "base", TEAL, (0.008, 0, 0.3), (0.104, 0.094, 0.15)),
    Box("camera", "base", CARBON, (0.11, 0, 0.41), (0.004, 0.05, 0.012)),
    Tube("neck", "base", STEEL, (0.02, 0, 0.45), (0.02, 0, 0.475), 0.04, "cylinder"),
    Tube("lidar", "base", CARBON, (0.02, 0, 0.475), (0.02, 0, 0.523), 0.05, "cylinder"),
    Tube("lidar_cap", "base", STEEL, (0.02, 0, 0.523), (0.02, 0, 0.533), 0.05, "cylinder"),
)
_LEFT: tuple[Shape, ...] = (
    Tube("left_flank", "base", TEAL, (0.008, 0.03, 0.23), (0.008, 0.035, 0.375), 0.088),
    Tube("left_lamp", "base", LIGHT, (0.11, 0.07, 0.3), (0.11, 0.07, 0.38), 0.005),
    Tube("left_hip", "left_hip_roll", STEEL, (0, 0, -0.04), (0, 0, 0.085), 0.045, "cylinder"),
    Tube("left_swivel", "left_hip_yaw", CARBON, (0, 0, -0.03), (0, 0, 0.04), 0.043, "cylinder"),
    Tube("left_hip_motor", "left_hip_pitch", STEEL, (0, 0, -0.112), (0, 0, 0.032), 0.05,
         "cylinder"),
    Tube("left_knee_motor", "left_hip_pitch", STEEL, (0.12, 0, -0.112), (0.12, 0, 0.032), 0.05,
         "cylinder"),
    Box("left_thigh", "left_hip_pitch", TEAL, (0.06, 0, -0.04), (0.06, 0.052, 0.066)),
    Tube("left_kneecap", "left_shin", TEAL, (0.0, 0.0, 0), (0.2, 0.01, 0), 0.047),
    Tube("left_shank", "left_shin", CARBON, (0.06, 0, 0), (0.42, 0.015, 0), 0.028),
    Tube("left_hock", "left_tarsus", STEEL, (0, 0, -0.035), (0, 0, 0.035), 0.03, "cylinder"),
    Tube("left_toe_motors", "left_tarsus", TEAL, (0.05, -0.034, 0), (0.13, -0.034, 0), 0.036),
    Tube("left_cannon", "left_tarsus", CARBON, (0.03, -0.03, 0), (0.39, -0.035, 0), 0.02),
    Box("left_heel", "left_tarsus", CARBON, (-0.07, -0.012, 0), (0.007, 0.07, 0.03), (5, 0, 65)),
    Tube("left_ankle", "left_toe_roll", STEEL, (0, 0, 0), (0, -0.02, -0.025), 0.022),
    Box("left_foot", "left_toe_roll", CARBON, (0, -0.0437, -0.0255), (*SOLE_HALF_SIZE, 0.0115),
        (-60, 0, -90)),
    Tube("left_collar", "left_shoulder_pitch", STEEL, (0, 0, 0), (0, 0, -0.1), 0.043),
    Tube("left_upper_arm", "left_shoulder_pitch", TEAL, (0, -0.023, -0.1), (0, -0.163, -0.1), 0.038,
         "cylinder"),
    Tube("left_mid_arm", "left_shoulder_yaw", CARBON, (0, 0, 0.025), (0, 0, 0.16), 0.038,
         "cylinder"),
    Tube("left_arm_core", "left_shoulder_yaw", STEEL, (0, 0, 0), (0, 0, 0.16), 0.028),
    Tube("left_elbow_motor", "left_shoulder_yaw", STEEL, (0, -0.0365, 0.185), (0, 0.0435, 0.185),
         0.03, "cylinder"),
    Tube("left_forearm", "left_elbow", STEEL, (0.031, 0.0157, 0.006), (0.337, 0.0043, -0.058),
         0.013),
    Tube("left_fist", "left_elbow", CARBON, (0.34, 0.004, -0.058), (0.37937, 0, -0.061912), 0.015),
)
# fmt: on
SHAPES = {shape.name: shape for shape in (*_MIDDLE, *_LEFT, *map(_mirror, _LEFT))}

_ARM = ("upper_arm", "mid_arm", "elbow_motor", "forearm", "fist")
_LEG = ("hip_motor", "thigh", "knee_motor", "kneecap", "shank", "cannon", "foot")


def _named(parts: tuple[str, ...], sides: tuple[str, ...] = SIDES) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for side in sides for part in parts)


ARM_SHAPES = _named(_ARM)
# The few that training's lean model has.
LEG_CONTACTS = (
    ("left_foot", "right_foot"),
    ("left_cannon", "right_cannon"),
    ("left_cannon", "right_foot"),
    ("left_foot", "right_cannon"),
    ("left_heel", "right_heel"),
)
SELF_CONTACTS = (
    ("left_heel", "right_heel"),
    *product(_named(_LEG, ("left",)), _named(_LEG, ("right",))),
    *product(_named(_LEG[3:-1]), ["torso"]),  # a thigh gets there only on the hip's own stop
    *product(ARM_SHAPES, ["torso", "lidar"]),
    *product(_named(_ARM, ("left",)), _named(_ARM, ("right",))),
    *product(_named(_ARM[1:]), _named(("hip", *_LEG[:-1]))),
)
