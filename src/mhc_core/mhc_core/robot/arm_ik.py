"""Arm angles for a hand position, quick enough to run on every pose of a headset."""

import numpy as np

from mhc_core import digit
from mhc_core.robot import kinematics
from mhc_core.robot.shapes import SHAPES, Box

_MARGIN = 0.05  # rad from the joint stops
_CLEARANCE = 0.07  # m between the hand and the torso
_DAMPING, _MAX_STEP, _RELAXATION = 2e-3, 0.3, 0.1

_NAMES = [f"left_{name}" for name in digit.ARM]
_MOTORS = [digit.MOTORS.index(name) for name in _NAMES]
_LOW, _HIGH = digit.MOTOR_LOW[_MOTORS] + _MARGIN, digit.MOTOR_HIGH[_MOTORS] - _MARGIN
_HIGH[0] = 0.25  # further in, the elbow meets the torso
_ELBOW_DOWN = np.array([-0.25, 0.3, 0.0, 0.0])
_REST = digit.STAND[_MOTORS]
SHOULDER = kinematics.site_frame(kinematics.link_frames({}), "left_shoulder").position
REACH = 0.7


def _hand_and_slopes(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    frame, origins, axes = kinematics.ORIGIN, [], []
    for name, angle in zip(_NAMES, angles, strict=True):
        frame = kinematics.child_frame(frame, name, angle)
        origins.append(frame.position)
        axes.append(frame.rotation[:, 2] * digit.LINKS[name].joint.axis)
    hand = frame.point(digit.SITES["left_hand"].position)
    return hand, np.cross(axes, hand - origins).T


def _allowed(point: np.ndarray) -> np.ndarray:
    """The nearest point that is within reach and outside the torso."""
    torso = SHAPES["torso"]
    assert isinstance(torso, Box)
    offset, bound = point - torso.centre, np.add(torso.half_size, _CLEARANCE)
    if (np.abs(offset) < bound).all():
        axis = int((bound - offset)[:2].argmin())  # out to the front or to the arm's own side
        offset[axis] = bound[axis]
    reach = offset + torso.centre - SHOULDER
    return SHOULDER + reach * min(1, (REACH + 0.03) / (np.linalg.norm(reach) + 1e-9))


class Arm:
    """Remembers its last answer and starts from it, so that a moving target gives smooth angles."""

    def __init__(self, side: str) -> None:
        self._side = side
        self._sign = 1 if side == "left" else -1
        self._mirror = np.array([1, self._sign, 1])
        self._angles = _REST.copy()

    @property
    def hand(self) -> np.ndarray:
        """In the base frame."""
        return _hand_and_slopes(self._angles)[0] * self._mirror

    @property
    def fields(self) -> dict[str, float]:
        names = (f"{self._side}_{name}" for name in digit.ARM)
        return dict(zip(names, (self._sign * self._angles).tolist(), strict=True))

    def reach(self, point: np.ndarray, steps: int = 60) -> dict[str, float]:
        """Move the hand towards `point` in the base frame, and return the arm's pose fields."""
        goal = _allowed(point * self._mirror)
        for _ in range(steps):
            hand, slopes = _hand_and_slopes(self._angles)
            relax = _RELAXATION * (_ELBOW_DOWN - self._angles)
            miss = goal - hand - slopes @ relax
            # A joint that is pressed against its stop leaves the work to the others.
            pull = slopes.T @ miss
            stuck = np.where(pull > 0, self._angles >= _HIGH, self._angles <= _LOW)
            slopes = slopes * ~stuck
            gram = slopes @ slopes.T + _DAMPING * np.eye(3)
            step = relax + slopes.T @ np.linalg.solve(gram, miss)
            step *= min(1, _MAX_STEP / max(np.abs(step).max(), 1e-9))
            self._angles = (self._angles + step).clip(_LOW, _HIGH)
        return self.fields
