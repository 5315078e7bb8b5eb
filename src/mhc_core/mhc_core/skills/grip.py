"""Squeezing a box between the fists, as hard as its weight needs."""

import math
from dataclasses import dataclass, field

import numpy as np

from mhc_core.digit import GRAVITY
from mhc_core.robot import arm_ik
from mhc_core.robot.arm_ik import KNUCKLE
from mhc_core.skills import touch
from mhc_core.skills.body import ARM_SIGNS, MIRROR, Body

SLACK = 0.04  # m by which the fists' distance may change while they still hold the box

_LEAST, _FIRST, _MOST = 25.0, 70.0, 120.0  # N; the second until the box has been weighed
_FOR_WEIGHT, _SPARE = 1.3, 20.0  # these hold at a friction of 0.5, with the jolts of walking
_STIFFNESS = np.array([280, 280, 170, 280])  # N m/rad of the arm's motors, roughly
_GAIN, _QUICKEST = 2.5, 130.0  # 1/s, N/s
_FEELING_SECONDS, _WEIGHING_SECONDS, _REWEIGHING_SECONDS = 0.07, 0.6, 2.0
_NEAREST_AIMS = 0.06  # m between the fists' targets, for the self-collision guard to let them by


@dataclass
class Grip:
    """The arms are springs, so they squeeze by aiming inside the box."""

    size: np.ndarray
    offset: np.ndarray  # from its centre to the point between the fists, in its own frame
    borne: bool = False  # the hands have begun to take its weight
    lifted: bool = False  # it is off its support, so that to let go is to drop it
    weighed: bool = False
    width: float = 0.0  # as measured
    squeeze: float = 0.0  # N on each side
    drag: np.ndarray = field(default_factory=lambda: np.zeros((2, 3)))  # N along its sides
    lift: float = 0.0  # N upwards, from both hands
    weight: float = 0.0  # N: `lift` over a longer time
    _effort: float = 0.0  # N that springs of `_STIFFNESS` would give

    @property
    def wanted(self) -> float:
        least = _LEAST if self.weighed else _FIRST
        return min(max(_FOR_WEIGHT * self.weight + _SPARE, least), _MOST)

    @property
    def swing_seconds(self) -> float:
        """Its period as a pendulum."""
        hang, gyration = max(self.offset[2], 0.03), (self.size[0] ** 2 + self.size[2] ** 2) / 12
        return 2 * math.pi * math.sqrt((hang + gyration / hang) / GRAVITY)

    def _feel(self, body: Body, inwards: np.ndarray) -> None:
        forces = touch.forces(body, KNUCKLE)
        normal = (forces * inwards).sum(axis=1, keepdims=True)
        quick = body.elapsed / (body.elapsed + _FEELING_SECONDS)
        self.squeeze += quick * (normal.mean() - self.squeeze)
        self.drag = self.drag + quick * (forces - normal * inwards - self.drag)
        self.lift = float(self.drag.sum(axis=0) @ body.rotation[2])

    def weigh(self, body: Body) -> None:
        seconds = _REWEIGHING_SECONDS if self.weighed else _WEIGHING_SECONDS
        self.weight += body.elapsed / (body.elapsed + seconds) * (self.lift - self.weight)

    def press(self, body: Body) -> np.ndarray:
        """(2, 4) angles to add to the arms'."""
        # From fist to fist as they are: along any other line, the squeeze would twist the box.
        fists = body.tips(KNUCKLE)
        inwards = (fists[::-1] - fists) / math.dist(*fists)
        self._feel(body, inwards)
        slopes = arm_ik.slopes(body.arms, arm_ik.tip_of(body.arms, KNUCKLE))
        levers = np.einsum("si,sij->sj", inwards * MIRROR, slopes)
        room = self.size[1] + 2 * arm_ik.KNUCKLE_RADIUS - _NEAREST_AIMS
        rate = min(max(_GAIN * (self.wanted - self.squeeze), -_QUICKEST), _QUICKEST)
        most = room / (levers**2 / _STIFFNESS).sum()
        self._effort = min(max(self._effort + rate * body.elapsed, -_LEAST), most)
        return np.asarray(self._effort * levers / _STIFFNESS * ARM_SIGNS)
