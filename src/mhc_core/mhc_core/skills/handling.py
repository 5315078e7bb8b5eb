"""The stages that picking and placing share."""

import cmath
import math

import numpy as np

from mhc_core import digit
from mhc_core.robot import arm_ik
from mhc_core.robot.arm_ik import KNUCKLE, KNUCKLE_RADIUS
from mhc_core.skills import posture
from mhc_core.skills.body import MIRROR, Body
from mhc_core.skills.hands import Hands
from mhc_core.skills.reaching import shortfall, too_far
from mhc_core.skills.spot import BELOW_TOP, Spot
from mhc_core.skills.stage import Stage
from mhc_core.skills.walking import NEAR, ROUGH, Walk

OPENING = 0.08  # m from a box's side to a fist that is to pass it
LIFT = 0.12  # m above where a box rests, for it to be carried clear

_REACH = arm_ik.REACH + 0.025  # of a knuckle
_PLACING_SLACK = 0.09  # m beyond that; the robot gets lower as the floor takes the weight
_TOE_ROOM, _FARTHEST = digit.SOLE_HALF_SIZE[0] + 0.05, 0.52  # m ahead of the ankles
_RUN_UP = 0.45  # m behind the place to work at, where there is room to turn
_READY_X, _CHEST_ROOM = 0.22, 0.19  # in the base frame
_CARRYING_HEIGHT = 0.4  # lower down, the policy finds it harder to tell the weight from the squeeze


def _carrying_points(size: np.ndarray, height: float) -> np.ndarray:
    """In the base frame."""
    ahead = size[0] / 2 + _CHEST_ROOM
    return np.array([ahead, size[1] / 2 + KNUCKLE_RADIUS, max(height, _CARRYING_HEIGHT)]) * MIRROR


def _when_upright(body: Body, height: float) -> float:
    """A height in the world, in the frame of the base once the robot stands upright."""
    return float(height - body.feet[2] - digit.STAND_HEIGHT)


def route_around(start: complex, spot: Spot, distance: float) -> list[complex]:
    """Waypoints that keep clear of the spot, and lead straight up to it from behind."""
    centre, back = spot.behind(0), -cmath.rect(1, spot.yaw)
    local, radius = (start - centre) / back, distance + _RUN_UP
    if abs(local.imag) < 0.12 + 0.4 * (local.real - distance):
        return []
    arc = max(abs(cmath.phase(local)) - math.acos(radius / max(abs(local), radius)), 0)
    angles = np.linspace(0, math.copysign(arc, local.imag), 1 + round(arc / 0.6))[::-1]
    return [centre + back * cmath.rect(radius, angle) for angle in angles]


class Approach(Walk):
    """Walks up to a spot with the hands at its height, as far from it as they work well."""

    straight_in = 0.4
    gain = 2.2  # so that no foot is put down beyond its last place

    def __init__(self, spot: Spot) -> None:
        super().__init__(0, spot.yaw, NEAR, by_feet=True)
        self._spot = spot

    def _standoff(self, body: Body, hands: Hands, height: float) -> float:
        size, allowed = self._spot.size, body.status.posture_range
        nearest = _TOE_ROOM + size[0] / 2
        for distance in np.arange(max(_FARTHEST, nearest), nearest - 0.02, -0.02).clip(nearest):
            points = np.array([distance, size[1] / 2, height - body.feet[2]]) * MIRROR
            stretch = posture.plan(points, allowed, hands.load, level=True).stretch
            if stretch < _REACH - 0.06:
                break
        if stretch > _REACH + (_PLACING_SLACK if hands.grip else BELOW_TOP):
            raise too_far(stretch - _REACH, body)
        return float(distance)

    def begin(self, body: Body, hands: Hands) -> None:
        spot = self._spot
        height = spot.centre[2] + (hands.grip.offset if hands.grip else spot.hold)[2]
        distance, level = self._standoff(body, hands, height), _when_upright(body, height)
        self._route = [*route_around(self._measure(body), spot, distance), spot.behind(distance)]
        if hands.grip:
            now = _when_upright(body, hands.aims(body)[0, 2])
            points = _carrying_points(spot.size, max(level + LIFT, now))
        else:
            wide = max(spot.size[1] / 2 + KNUCKLE_RADIUS + OPENING, 0.28)
            points = np.array([_READY_X, wide, max(level, -0.1)]) * MIRROR
        hands.unbend()
        hands.move(body, points, False, KNUCKLE)
        super().begin(body, hands)


class StepBack(Walk):
    """Leaves room to turn."""

    name = "stepping back"

    def __init__(self, spot: Spot) -> None:
        super().__init__(0, 0, ROUGH)
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        here = self._measure(body)
        # A robot that lets go of a heavy box may have stepped back already.
        further = np.clip(_FARTHEST + _RUN_UP - abs(here - self._spot.behind(0)), 0, _RUN_UP)
        self._route, self._yaw = [here - cmath.rect(further, body.yaw)], body.yaw
        super().begin(body, hands)


class Move(Stage):
    """Ends when the hands have got to where `begin` sent them."""

    tolerance = 0.03
    _moved = 0.0

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        self.remaining = float(np.linalg.norm(hands.misses(body), axis=1).max())
        if hands.moving:
            self._moved = seconds
            return False
        return self._arrived(body, hands, seconds - self._moved)

    def _arrived(self, body: Body, hands: Hands, waited: float) -> bool:
        if self.remaining > self.tolerance and waited > 2:
            raise shortfall(body, hands, hands.aims(body))
        return self.remaining <= self.tolerance


class Straighten(Move):
    """Stands upright, with the box before the chest and no lower than it is."""

    name = "standing up"
    tolerance = 0.1

    def begin(self, body: Body, hands: Hands) -> None:
        assert hands.grip
        height = _when_upright(body, hands.aims(body)[0, 2])
        points = _carrying_points(hands.grip.size, height)
        hands.move(body, points, False, KNUCKLE, posture.UPRIGHT, speed=0.45)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        assert hands.grip
        if done := super().step(body, hands, seconds):
            hands.unbend()
            hands.grip.weighed = True
        return done


class Open(Move):
    name = "letting go"
    tolerance = math.inf

    def begin(self, body: Body, hands: Hands) -> None:
        tips = body.to_world(body.tips(KNUCKLE))
        outwards = np.outer((1, -1), OPENING * (tips[0] - tips[1]) / math.dist(*tips))
        gripping = hands.grip is not None
        hands.grip = None
        # Briskly: a box that tips from an edge onto its face would turn about the slower fist.
        hands.move(body, tips + outwards * gripping, True, KNUCKLE, ramp=0.12)


class Withdraw(Move):
    """Stands upright and draws the open hands in, no lower than they are."""

    name = "standing up"
    tolerance = math.inf

    def begin(self, body: Body, hands: Hands) -> None:
        height = max(_when_upright(body, hands.aims(body)[0, 2]), -0.1)
        points = np.array([_READY_X, max(hands.gap(body) / 2 + KNUCKLE_RADIUS, 0.28), height])
        hands.move(body, points * MIRROR, False, KNUCKLE, posture.UPRIGHT)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        if done := super().step(body, hands, seconds):
            hands.unbend()
        return done
