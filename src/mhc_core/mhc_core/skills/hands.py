"""Keeps the hands at their points and the box between them, from one skill to the next."""

import math
from dataclasses import dataclass

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import arm_ik
from mhc_core.skills import posture, touch
from mhc_core.skills.body import Body

_LEAD = 1.5 * pose.DT  # from a status to the arms' answer to it
_POSTURE_FIELDS = pose.FIELDS[pose.POSTURE]
_POSTURE_SPEEDS = np.array([0.5, 0.7, 0.33])  # of roll, pitch and height, for a hand at 0.6 m/s
_HAND_SPEED = 0.6
_RAMP_SECONDS = 0.3

_LEAST_SQUEEZE, _MOST_SQUEEZE, _FIRST_SQUEEZE = 20.0, 120.0, 80.0  # N
_SQUEEZE_FOR_WEIGHT = 1.4  # holds at a friction of 0.5, with the jolts of walking
_GIVE, _CLOSING_SPEED = 0.003, 0.15  # m/s for each newton too few; m/s at most
_NEAREST_AIMS = 0.06  # m between the fists' targets, for the self-collision guard to let them by
_TRIM_SECONDS, _MOST_TRIM = 0.4, 0.08


class Glide:
    """A value that follows its goal along a straight line, speeding up and braking gently."""

    def __init__(self, value: np.ndarray) -> None:
        self.value, self.goal, self.velocity = value, value, np.zeros_like(value)
        self.speed = 1.0

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.goal - self.value, axis=-1).max())

    def step(self, seconds: float) -> None:
        braking = max(self.speed, np.linalg.norm(self.velocity, axis=-1).max()) / _RAMP_SECONDS
        distance = self.distance
        if distance < braking * seconds**2:
            self.value, self.velocity = self.goal, 0 * self.velocity
            return
        speed = min(self.speed, math.sqrt(braking * distance))
        change = (self.goal - self.value) * speed / distance - self.velocity
        most = braking * seconds
        self.velocity = self.velocity + change * most / max(np.abs(change).max(), most)
        self.value = self.value + self.velocity * seconds


@dataclass
class Grip:
    """A box between the fists. The arms are springs, so they squeeze by aiming inside it."""

    size: np.ndarray
    offset: np.ndarray  # from its centre to the point between the fists, in its own frame
    lifted: bool = False  # until then it stands on something, and may be let go
    least: float = _FIRST_SQUEEZE  # N, until it has been weighed
    width: float = 0.0  # between the knuckles, as measured
    depth: float = 0.0  # how far inside it each fist aims
    squeeze: float = 0.0  # N on each side
    lift: float = 0.0  # N upwards, from both hands
    weight: float = 0.0  # N: `lift` over a longer time

    @property
    def wanted(self) -> float:
        return min(max(_SQUEEZE_FOR_WEIGHT * self.weight + 12, self.least), _MOST_SQUEEZE)

    def weighed(self) -> None:
        self.least = _LEAST_SQUEEZE

    def feel(self, body: Body, across: np.ndarray) -> None:
        """`across` points from the right fist to the left."""
        left, right = touch.forces(body, arm_ik.KNUCKLE)
        quick, slow = (1 - math.exp(-body.elapsed / seconds) for seconds in (0.1, 0.6))
        self.squeeze += quick * ((right - left) @ across / 2 - self.squeeze)
        self.lift += quick * ((left + right) @ body.rotation[2] - self.lift)
        self.weight += slow * (self.lift - self.weight)
        closing = np.clip(_GIVE * (self.wanted - self.squeeze), -_CLOSING_SPEED, _CLOSING_SPEED)
        deepest = (self.size[1] + 2 * arm_ik.KNUCKLE_RADIUS - _NEAREST_AIMS) / 2
        self.depth = min(max(self.depth + closing * body.elapsed, -0.05), deepest)


class Hands:
    """Each hand's point is in the world or in the base frame, and the posture moves with them."""

    def __init__(self) -> None:
        self.used = np.zeros(2, bool)
        self.grip: Grip | None = None
        self.tip, self.in_world = arm_ik.HAND, False
        self._points = Glide(np.zeros((2, 3)))
        self._posture: Glide | None = None  # in seconds of travel, so that its parts keep pace
        self._arms = [arm_ik.Arm(side) for side in digit.SIDES]
        self._trim = np.zeros((2, 3))

    def release(self) -> None:
        self.used, self.grip, self._posture = np.zeros(2, bool), None, None

    @property
    def carrying(self) -> bool:
        return bool(self.grip and self.grip.lifted)

    @property
    def load(self) -> float:
        """In kg."""
        return max(self.grip.weight, 0) / digit.GRAVITY if self.grip else 0.0

    @property
    def stance(self) -> np.ndarray | None:
        """The one that it is heading for, unless that is left to others."""
        return self._posture and self._posture.goal * _POSTURE_SPEEDS

    @property
    def moving(self) -> bool:
        return bool(self._points.distance or (self._posture and self._posture.distance))

    def aims(self, body: Body) -> np.ndarray:
        """(2, 3): where they are meant to be just now, in the world."""
        return self._points.value if self.in_world else body.to_world(self._points.value)

    def misses(self, body: Body) -> np.ndarray:
        """(2, 3): from each hand to its goal, in the base frame. A box's width does not count."""
        goal = body.to_base(self._points.goal) if self.in_world else self._points.goal
        return self._error(goal, body) * self.used[:, None]

    def _error(self, points: np.ndarray, body: Body) -> np.ndarray:
        error = points - body.tips(self.tip)
        if self.grip:
            across = _across(points)
            error -= np.outer((1, -1), (error[0] - error[1]) @ across / 2 * across)
        return np.asarray(error)

    def plan(self, body: Body, points: np.ndarray) -> posture.Plan:
        """The posture for points in the world."""
        from_feet = (points - body.feet) @ rotations.spin(rotations.Z, body.yaw)
        level = self.tip == arm_ik.KNUCKLE
        return posture.plan(from_feet, body.status.posture_range, self.load, level)

    def move(
        self,
        body: Body,
        points: np.ndarray,
        in_world: bool,
        tip: digit.Vector,
        stance: np.ndarray | None = None,
        speed: float = _HAND_SPEED,
    ) -> None:
        """Set out for `points`, where NaN frees a hand, and for the posture `stance` if given."""
        going_on = self.used & (tip == self.tip)
        start = np.where(going_on[:, None], self.aims(body), body.to_world(body.tips(tip)))
        status = body.status
        motors = np.where(status.mask, status.target, pose.REST)[pose.ANGLES]
        for index in np.flatnonzero(~self.used):
            self._arms[index] = arm_ik.Arm(digit.SIDES[index], motors)
        if not (going_on.any() and in_world == self.in_world):
            self._points.velocity = np.zeros((2, 3))
        self.used, self.in_world, self.tip = ~np.isnan(points[:, 0]), in_world, tip
        start = start if in_world else body.to_base(start)
        self._points.value, self._points.goal = start, np.where(self.used[:, None], points, start)
        self._points.speed = speed
        if stance is not None:
            self.bend(body, stance, speed / _HAND_SPEED)
        if self._posture and self._posture.distance and self._points.distance:
            seconds = max(
                self._points.distance / speed, self._posture.distance * _HAND_SPEED / speed
            )
            self._points.speed = max(self._points.distance / seconds, speed / 4)
            self._posture.speed = max(self._posture.distance / seconds, speed / 4)

    def bend(self, body: Body, stance: np.ndarray, pace: float = 1.0) -> None:
        if not self._posture:
            status = body.status
            present = np.where(status.mask, status.target, pose.REST)[pose.POSTURE]
            self._posture = Glide(present / _POSTURE_SPEEDS)
        self._posture.goal, self._posture.speed = stance / _POSTURE_SPEEDS, pace

    def halt(self) -> None:
        for glide in filter(None, (self._points, self._posture)):
            glide.goal = glide.value

    def unbend(self) -> None:
        """Leave the posture to others."""
        self._posture = None

    def let_go(self) -> None:
        """Stop squeezing. The aims stay where the squeeze had them, to open from there."""
        if self.grip:
            inwards = np.outer((-1, 1), self.grip.depth * _across(self._points.value))
            self._points.value = self._points.value + inwards
        self.grip = None

    def gap(self, body: Body) -> float:
        """How wide a box between the fists would be."""
        return math.dist(*body.tips(arm_ik.KNUCKLE)) - 2 * arm_ik.KNUCKLE_RADIUS

    def fields(self, body: Body) -> dict[str, float]:
        """One step on."""
        self._points.step(body.elapsed)
        points = self._points.value
        aims = body.to_base(points, _LEAD) if self.in_world else points
        share = body.elapsed / _TRIM_SECONDS
        if self.grip:
            # The squeeze and the load bend the arms out of line, and the trim bends them back.
            across = _across(aims)
            self.grip.feel(body, across)
            self._trim += share * self._error(body.to_base(points) if self.in_world else aims, body)
            self._trim = self._trim.clip(-_MOST_TRIM, _MOST_TRIM)
            aims = aims + np.outer((-1, 1), self.grip.depth * across)
        else:
            self._trim *= 1 - share
        fields: dict[str, float] = {}
        for index in np.flatnonzero(self.used):
            fields |= self._arms[index].reach(aims[index] + self._trim[index], 2, self.tip)
        if self._posture:
            self._posture.step(body.elapsed)
            fields |= zip(_POSTURE_FIELDS, self._posture.value * _POSTURE_SPEEDS, strict=True)
        return fields


def _across(points: np.ndarray) -> np.ndarray:
    return np.asarray((points[0] - points[1]) / math.dist(*points))
