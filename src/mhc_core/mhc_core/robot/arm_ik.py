"""Arm angles for a hand position, quick enough to run on every pose of a headset."""

import math

import numpy as np

from mhc_core import digit
from mhc_core.robot import kinematics, skeleton
from mhc_core.robot.shapes import SHAPES, Box, Tube

_MARGIN = 0.05  # rad from the joint stops
_CLEARANCE = 0.07  # m between the hand and the torso
_DAMPING, _MAX_STEP = 5e-4, 0.3
_RELAXATION = np.array([0.1, 0.1, 0.1, 0.0])  # the elbow's angle is set by the distance alone

_NAMES = [f"left_{name}" for name in digit.ARM]
_MOTORS = [digit.MOTORS.index(name) for name in _NAMES]
_PLACES = [skeleton.PLACES[name] for name in _NAMES]
_SENSES = np.array([[digit.LINKS[name].joint.axis] for name in _NAMES])
_AMONG_MOTORS = np.eye(len(digit.MOTORS))[_MOTORS]
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))
_LOW, _HIGH = digit.MOTOR_LOW[_MOTORS] + _MARGIN, digit.MOTOR_HIGH[_MOTORS] - _MARGIN
_HIGH[0] = 0.25  # further in, the elbow meets the torso
_HIGH[3] = 1.1  # all but straight
_ELBOW_DOWN = np.array([-0.25, 0.3, 0.0, 0.0])
_FIST = SHAPES["left_fist"]
assert isinstance(_FIST, Tube)

SHOULDER = kinematics.site_frame(kinematics.link_frames({}), "left_shoulder").position
REACH = 0.7
# Points of the left forearm: the hand, and the middle of the ball that ends the fist.
HAND, KNUCKLE = digit.SITES["left_hand"].position, _FIST.end
KNUCKLE_RADIUS = _FIST.radius


def left_links(angles: np.ndarray) -> np.ndarray:
    """(..., 4, 4, 4) transforms from the left arm's links to the base, for its (..., 4) angles."""
    return skeleton.frames(angles @ _AMONG_MOTORS)[..., _PLACES, :, :]


def slopes(links: np.ndarray, point: np.ndarray) -> np.ndarray:
    """(..., 3, 4): how a point that the arm carries moves with each of its angles."""
    axes, levers = links[..., :3, 2] * _SENSES, point[..., None, :] - links[..., :3, 3]
    return np.asarray(np.einsum("ijk,...ni,...nj->...kn", _CROSS, axes, levers))


def tip_of(links: np.ndarray, tip: digit.Vector = HAND) -> np.ndarray:
    return np.asarray(links[..., -1, :3, :] @ (*tip, 1))


def _allowed(point: np.ndarray) -> np.ndarray:
    """The nearest point that is within reach and outside the torso."""
    torso = SHAPES["torso"]
    assert isinstance(torso, Box)
    offset, bound = point - torso.centre, np.add(torso.half_size, _CLEARANCE)
    if (np.abs(offset) < bound).all():
        axis = int((bound - offset)[:2].argmin())  # out to the front or to the arm's own side
        offset[axis] = bound[axis]
    reach = offset + torso.centre - SHOULDER
    return SHOULDER + reach * min(1, (REACH + 0.05) / (np.linalg.norm(reach) + 1e-9))


def _step(moves: np.ndarray, miss: np.ndarray, relax: np.ndarray, damping: float) -> np.ndarray:
    """Damped least squares, with as much of `relax` as leaves the hand in place."""
    gram = moves @ moves.T + damping * np.eye(3)
    return np.asarray(relax + moves.T @ np.linalg.solve(gram, miss - moves @ relax))


class Arm:
    """Remembers its last answer and starts from it, so that a moving target gives smooth angles."""

    def __init__(self, side: str, motors: np.ndarray = digit.STAND) -> None:
        self._side = side
        self._sign = 1 if side == "left" else -1
        self._mirror = np.array([1, self._sign, 1])
        own = [digit.MOTORS.index(f"{side}_{name}") for name in digit.ARM]
        self._angles = self._sign * motors[own].astype(float)

    @property
    def hand(self) -> np.ndarray:
        """In the base frame."""
        return tip_of(left_links(self._angles)) * self._mirror

    @property
    def fields(self) -> dict[str, float]:
        names = (f"{self._side}_{name}" for name in digit.ARM)
        return dict(zip(names, (self._sign * self._angles).tolist(), strict=True))

    def reach(
        self, point: np.ndarray, steps: int = 60, tip: digit.Vector = HAND
    ) -> dict[str, float]:
        """Move `tip` towards `point` in the base frame, and return the arm's pose fields."""
        goal = _allowed(point * self._mirror)
        for _ in range(steps):
            links = left_links(self._angles)
            hand = tip_of(links, tip)
            moves, miss = slopes(links, hand), goal - hand
            # More damping for a far goal, or an arm that cannot get there flaps about it.
            damping = _DAMPING + REACH * math.hypot(*miss)
            relax = _RELAXATION * (_ELBOW_DOWN - self._angles)
            step = _step(moves, miss, relax, damping)
            # A joint that is pressed against its stop leaves the work to the others.
            free = np.where(step > 0, self._angles < _HIGH, self._angles > _LOW)
            if not free.all():
                step = _step(moves * free, miss, relax * free, damping)
            step *= min(1, _MAX_STEP / max(np.abs(step).max(), 1e-9))
            self._angles = (self._angles + step).clip(_LOW, _HIGH)
        return self.fields
