"""Keeps the hands at their points and the box between them, from one skill to the next."""

import math

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import arm_ik
from mhc_core.skills import posture
from mhc_core.skills.body import Body
from mhc_core.skills.glide import Glide
from mhc_core.skills.grip import Grip

_LEAD = 1.5 * pose.DT  # from a status to the arms' answer to it
_TREMOR_SECONDS = 0.12
_POSTURE_FIELDS = pose.FIELDS[pose.POSTURE]
_POSTURE_SCALE = np.array([1.0, 0.7, 1.5])  # m of a hand's way that take as long as 1 of each
_HAND_SPEED = 0.6
_RAMP_SECONDS = 0.35

_TRIM_SECONDS, _MOST_TRIM = 0.4, 0.08
_YIELDING = 4e-4  # m for each newton


class Hands:
    """Each hand's point is in the world or in the base frame, and the posture moves with them."""

    def __init__(self) -> None:
        self.used = np.zeros(2, bool)
        self.grip: Grip | None = None
        self.tip, self.in_world = arm_ik.HAND, False
        self._points = Glide(np.zeros((2, 3)))
        self._posture: Glide | None = None  # times `_POSTURE_SCALE`
        self._arms = [arm_ik.Arm(side) for side in digit.SIDES]
        self._frame = np.zeros(3), np.eye(3)  # the base's position and rotation, smoothed
        self._trim = np.zeros((2, 3))  # m, added to the points
        self._press = np.zeros((2, len(digit.ARM)))  # rad, added to the arms' angles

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
        return self._posture.goal / _POSTURE_SCALE if self._posture else None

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
            across = (points[0] - points[1]) / math.dist(*points)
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
        ramp: float = _RAMP_SECONDS,
    ) -> None:
        """Set out for `points`, where NaN frees a hand, and for the posture `stance` if given."""
        going_on = self.used & (tip == self.tip)
        start = np.where(going_on[:, None], self.aims(body), body.to_world(body.tips(tip)))
        status = body.status
        motors = np.where(status.mask, status.target, pose.REST)[pose.ANGLES]
        for index in np.flatnonzero(~self.used):
            self._arms[index] = arm_ik.Arm(digit.SIDES[index], motors)
        if not (going_on.any() and in_world == self.in_world):
            self._points.velocity, self._frame = np.zeros((2, 3)), (body.position, body.rotation)
        self.used, self.in_world, self.tip = ~np.isnan(points[:, 0]), in_world, tip
        start = start if in_world else body.to_base(start)
        self._points.value, self._points.goal = start, np.where(self.used[:, None], points, start)
        if stance is not None:
            self.bend(body, stance)
        glides = [self._points, *filter(None, [self._posture])]
        # A hanging box is not set swinging if speeding up and braking each last one of its swings.
        ramp = self.grip.swing_seconds if self.grip and self.grip.lifted else ramp
        seconds = max(*(glide.distance / speed for glide in glides), ramp)
        for glide in glides:
            glide.pace(seconds, ramp)

    def bend(self, body: Body, stance: np.ndarray) -> None:
        if not self._posture:
            status = body.status
            present = np.where(status.mask, status.target, pose.REST)[pose.POSTURE]
            self._posture = Glide(present * _POSTURE_SCALE)
        self._posture.goal = stance * _POSTURE_SCALE
        self._posture.pace(max(self._posture.distance / _HAND_SPEED, _RAMP_SECONDS), _RAMP_SECONDS)

    def halt(self) -> None:
        for glide in filter(None, (self._points, self._posture)):
            glide.goal, glide.velocity = glide.value, 0 * glide.velocity

    def unbend(self) -> None:
        """Leave the posture to others."""
        self._posture = None

    def gap(self, body: Body) -> float:
        """How wide a box between the fists would be."""
        return math.dist(*body.tips(arm_ik.KNUCKLE)) - 2 * arm_ik.KNUCKLE_RADIUS

    def _against_the_sway(self, body: Body, points: np.ndarray) -> np.ndarray:
        """World points in the base frame. Arms that fought every tremor would feed it."""
        if body.travelling and not self.grip:
            self._frame = body.position, body.rotation
            return body.to_base(points, _LEAD)
        share, (position, rotation) = body.elapsed / (body.elapsed + _TREMOR_SECONDS), self._frame
        position = position + share * (body.position - position)
        rotation = rotation + share * (body.rotation - rotation)
        self._frame = position, rotation
        return np.asarray((points - position) @ rotation)

    def fields(self, body: Body) -> dict[str, float]:
        """One step on."""
        self._points.step(body.elapsed)
        points = self._points.value
        aims = self._against_the_sway(body, points) if self.in_world else points
        share = body.elapsed / _TRIM_SECONDS
        if grip := self.grip:
            self._press = grip.press(body)
            if not (grip.weighed and self.in_world):  # a box that is being set down feels lighter
                grip.weigh(body)
            if grip.borne:
                # The squeeze and the load bend the arms out of line, and the trim bends them back.
                error = self._error(body.to_base(points) if self.in_world else aims, body)
            else:
                error = -_YIELDING * grip.drag  # until the lift, they only press sideways
            self._trim = (self._trim + share * error).clip(-_MOST_TRIM, _MOST_TRIM)
        else:
            self._trim, self._press = self._trim * (1 - share), self._press / 2
        fields: dict[str, float] = {}
        for index in np.flatnonzero(self.used):
            angles = self._arms[index].reach(aims[index] + self._trim[index], 2, self.tip)
            pressing = np.add(list(angles.values()), self._press[index])
            fields |= zip(angles, pressing, strict=True)
        if self._posture:
            self._posture.step(body.elapsed)
            fields |= zip(_POSTURE_FIELDS, self._posture.value / _POSTURE_SCALE, strict=True)
        return fields
