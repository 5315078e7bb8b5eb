"""Digit V3's links, joints and drives: the one description that every model is made from.

The figures are those of the model in osudrl/roadrunner (MIT). The left side is written out and the
right is its mirror image. Every joint turns about the z axis of its link.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import radians

import numpy as np

from mhc_core.rotations import euler_matrix

Vector = tuple[float, float, float]

SIDES = ("left", "right")
GRAVITY = 9.80665


@dataclass(frozen=True)
class Drive:
    torque: float  # N m at the joint
    speed: float  # rad/s with no load
    max_damping: float  # N m s/rad that the drive accepts as kd
    armature: float  # kg m² of the rotor, seen through the gearbox


@dataclass(frozen=True)
class Joint:
    degrees: tuple[float, float] | None
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0
    drive: Drive | None = None
    axis: int = 1  # +z or -z

    @property
    def limits(self) -> tuple[float, float]:
        """In radians; infinite where the joint has no stop."""
        low, high = self.degrees or (-np.inf, np.inf)
        return radians(low), radians(high)


@dataclass(frozen=True)
class Link:
    """A rigid body. It shares its name with the joint that moves it."""

    name: str
    parent: str
    position: Vector  # in the parent's frame
    euler: Vector  # degrees about x, then the new y, then the new z
    mass: float
    centre: Vector  # of mass
    moments: Vector  # xx, yy, zz about the centre of mass, in g m²
    products: Vector  # xy, xz, yz, likewise
    joint: Joint

    @cached_property
    def rotation(self) -> np.ndarray:
        return euler_matrix(self.euler)

    @property
    def inertia(self) -> np.ndarray:
        """The (3, 3) tensor in kg m²."""
        (xx, yy, zz), (xy, xz, yz) = self.moments, self.products
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) / 1000


@dataclass(frozen=True)
class Rod:
    """A strut with a ball joint at each end. It closes a loop, and fits when all angles are 0."""

    name: str
    near: str
    near_point: Vector
    far: str
    far_point: Vector
    mass: float


@dataclass(frozen=True)
class Site:
    """A named frame on a link."""

    name: str
    link: str
    position: Vector
    euler: Vector = (0, 0, 0)

    @cached_property
    def rotation(self) -> np.ndarray:
        return euler_matrix(self.euler)


def right_name(name: str) -> str:
    return name.replace("left_", "right_")


def mirror_point(point: Vector) -> Vector:
    return point[0], -point[1], point[2]


def _mirror_turn(values: Vector) -> Vector:
    return -values[0], values[1], -values[2]


def _mirror_link(link: Link) -> Link:
    degrees = link.joint.degrees
    return Link(
        right_name(link.name),
        right_name(link.parent),
        mirror_point(link.position),
        _mirror_turn(link.euler),
        link.mass,
        mirror_point(link.centre),
        link.moments,
        _mirror_turn(link.products),
        replace(link.joint, degrees=degrees and (-degrees[1], -degrees[0])),
    )


def _mirror_rod(rod: Rod) -> Rod:
    name, near, far = map(right_name, (rod.name, rod.near, rod.far))
    return Rod(name, near, mirror_point(rod.near_point), far, mirror_point(rod.far_point), rod.mass)


def _mirror_site(site: Site) -> Site:
    name, link = right_name(site.name), right_name(site.link)
    return Site(name, link, mirror_point(site.position), _mirror_turn(site.euler))


_SLOW = Drive(torque=113.0, speed=4.5815, max_damping=66.8, armature=0.173824)
_YAW = Drive(torque=79.177, speed=7.3304, max_damping=26.1, armature=0.0679)
_HIP = Drive(torque=216.928, speed=8.5085, max_damping=38.0, armature=0.120473)
_KNEE = replace(_HIP, torque=231.317)
_TOE = Drive(torque=41.976, speed=11.5192, max_damping=28.5, armature=0.036089)

# Name, parent, position, euler; mass, centre, moments, products; joint.
# fmt: off
BASE = Link("base", "", (0, 0, 0), (0, 0, 0),
            15.0284, (0.00164, 0.0002, 0.25931), (375.905, 344.194, 98.732), (-0.088, 8.499, 0.066),
            Joint(None))
_LEFT_LINKS = (
    Link("left_hip_roll", "base", (-0.001, 0.091, 0), (21.5, -90, 0),
         0.9151, (-0.00197, 0.00024, 0.03144), (1.017, 1.148, 0.766), (-0.003, 0.013, -0.004),
         Joint((-60, 60), damping=1, friction=1, drive=_SLOW)),
    Link("left_hip_yaw", "left_hip_roll", (-0.0505, 0, 0.044), (0, -90, 0),
         0.8188, (0.00001, -0.00195, 0.04203), (1.627, 1.929, 0.77), (-0.001, 0.002, 0.053),
         Joint((-40, 40), damping=1, friction=1, drive=_YAW)),
    Link("left_hip_pitch", "left_hip_yaw", (0, 0.004, 0.068), (90, 0, 135),
         6.2443, (0.06054, 0.00052, -0.03886), (11.533, 33.345, 33.958), (-0.171, 0.148, 0.178),
         Joint((-60, 90), damping=1, friction=0.5, drive=_HIP, axis=-1)),
    Link("left_knee", "left_hip_pitch", (0.12, 0, 0.0045), (0, 0, -90),
         1.2271, (0.04564, 0.04215, 0.00166), (2.643, 5.098, 7.019), (-1.832, 0.066, 0.045),
         Joint((-80, 58.4), damping=1, friction=0.5, drive=_KNEE)),
    Link("left_shin", "left_knee", (0.060677, 0.047406, 0), (0, 0, 0),
         0.8958, (0.17427, 0.01027, 0.00107), (1.128, 22.492, 22.793), (1.098, 0.196, -0.003),
         Joint(None, stiffness=6000)),
    Link("left_tarsus", "left_shin", (0.434759, 0.02, 0), (0, 0, 103),
         1.3229, (0.10078, -0.02918, 0.00068), (0.932, 16.409, 16.501), (0.61, 0.102, 0.009),
         Joint((-50.3, 71.6), damping=0.1)),
    Link("left_heel_spring", "left_tarsus", (-0.01766, -0.029456, 0.00104), (4.47, 0.32, 155.8),
         0.23, (0.04909, 0.00474, -0.00005), (0.055, 0.74, 0.701), (0.015, 0.001, 0),
         Joint((-6, 6), stiffness=4375)),
    Link("left_toe_a", "left_tarsus", (0.059, -0.034, -0.0276), (180, 0, 88.96),
         0.1396, (0.00516, 0, -0.00225), (0.029, 0.058, 0.074), (0, -0.004, 0),
         Joint((-46.2755, 44.9815), damping=1, friction=1, drive=_TOE)),
    Link("left_toe_b", "left_tarsus", (0.111, -0.034, 0.0276), (0, 0, -88.96),
         0.1396, (0.00516, 0, -0.00225), (0.029, 0.058, 0.074), (0, -0.004, 0),
         Joint((-45.8918, 45.5476), damping=1, friction=1, drive=_TOE)),
    Link("left_toe_pitch", "left_tarsus", (0.408, -0.04, 0), (0, 0, 71.75),
         0.0439, (-0.00014, 0, 0), (0.005, 0.008, 0.004), (0, 0, 0),
         Joint((-44, 34), damping=0.1)),
    Link("left_toe_roll", "left_toe_pitch", (0, 0, 0), (0, 90, 0),
         0.5313, (0.00001, -0.02808, -0.0232), (1.87, 1.616, 0.843), (0, 0, 0.566),
         Joint((-37, 33), damping=0.1)),
    Link("left_shoulder_roll", "base", (-0.001, 0.12, 0.4), (-10, -90, 0),
         0.5354, (-0.00082, -0.00316, 0.02341), (0.704, 0.75, 0.298), (0.014, 0.012, 0.035),
         Joint((-75, 75), damping=2, friction=2, drive=_SLOW)),
    Link("left_shoulder_pitch", "left_shoulder_roll", (-0.00317, -0.011055, 0.0555), (90, -16, -45),
         1.4404, (-0.00004, -0.06188, -0.07379), (6.761, 2.087, 5.778), (-0.006, -0.003, -2.046),
         Joint((-145, 145), damping=2, friction=2, drive=_SLOW, axis=-1)),
    Link("left_shoulder_yaw", "left_shoulder_pitch", (0, -0.165, -0.1), (90, 0, 0),
         1.0654, (-0.00003, 0.00194, 0.11407), (6.967, 7.003, 0.673), (-0.001, -0.001, -0.015),
         Joint((-100, 100), damping=2, friction=2, drive=_YAW)),
    Link("left_elbow", "left_shoulder_yaw", (0, -0.0385, 0.185), (90, 0, 22.5),
         0.5506, (0.108, 0.00052, -0.01777), (0.476, 9.564, 9.437), (-0.029, 1.403, 0.009),
         Joint((-77.5, 77.5), damping=2, friction=2, drive=_SLOW)),
)
_LEFT_RODS = (
    Rod("left_achilles_rod", "left_hip_pitch", (0, 0, 0.046),
        "left_heel_spring", (0.113789, -0.011056, 0), 0.1781),
    Rod("left_toe_a_rod", "left_toe_a", (0.057, 0, -0.008),
        "left_toe_roll", (0.0179, -0.009551, -0.054164), 0.091),
    Rod("left_toe_b_rod", "left_toe_b", (0.057, 0, -0.008),
        "left_toe_roll", (-0.0181, -0.009551, -0.054164), 0.0795),
)
# fmt: on
_LEFT_SITES = (
    Site("left_hand", "left_elbow", (0.35, 0, -0.05)),
    Site("left_shoulder", "left_shoulder_pitch", (0, 0, -0.1)),  # where the upper arm pivots
    Site("left_foot", "left_toe_roll", (0, -0.065, -0.02), (-60, 0, -90)),  # the tracked point
    # The middle of the sole: x towards the toes, z up.
    Site("left_sole", "left_toe_roll", (0, -0.053659, -0.03125), (-60, 0, -90)),
)

LINKS = {link.name: link for link in (BASE, *_LEFT_LINKS, *map(_mirror_link, _LEFT_LINKS))}
RODS = {rod.name: rod for rod in (*_LEFT_RODS, *map(_mirror_rod, _LEFT_RODS))}
SITES = {site.name: site for site in (*_LEFT_SITES, *map(_mirror_site, _LEFT_SITES))}
SOLE_HALF_SIZE = (0.1175, 0.04)
MASS = sum(link.mass for link in LINKS.values()) + sum(rod.mass for rod in RODS.values())

LEG = ("hip_roll", "hip_yaw", "hip_pitch", "knee", "toe_a", "toe_b")
ARM = ("shoulder_roll", "shoulder_pitch", "shoulder_yaw", "elbow")
UNDRIVEN = ("shin", "tarsus", "heel_spring", "toe_pitch", "toe_roll")
MOTORS = tuple(f"{side}_{name}" for side in SIDES for name in LEG + ARM)
JOINTS = tuple(f"{side}_{name}" for side in SIDES for name in UNDRIVEN)

DRIVES = {name: link.joint.drive for name, link in LINKS.items() if link.joint.drive}
MOTOR_LOW, MOTOR_HIGH = np.array([LINKS[name].joint.limits for name in MOTORS]).T
MAX_TORQUE = np.array([DRIVES[name].torque for name in MOTORS])
MAX_SPEED = np.array([DRIVES[name].speed for name in MOTORS])
MAX_KP = 400.0
MAX_DAMPING = np.array([DRIVES[name].max_damping for name in MOTORS])

_LEFT_STAND = np.array([0.333, -0.027, 0.192, 0.229, -0.013, -0.020, -0.106, 0.895, -0.009, 0.345])
STAND = np.concatenate([_LEFT_STAND, -_LEFT_STAND])
STAND_HEIGHT = 0.98

# Near the stand, toe pitch and roll are this matrix times toe A and B.
TOE_FROM_MOTORS = np.array([[-0.53, 0.53], [1.68, 1.68]])
