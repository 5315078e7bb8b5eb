"""The stages of picking a box up and setting it down.

The fists press on the box's sides near its top, and it hangs upright from them as from a hinge.
"""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from mhc_core import digit, rotations
from mhc_core.robot import arm_ik
from mhc_core.robot.arm_ik import KNUCKLE, KNUCKLE_RADIUS
from mhc_core.skills import posture, touch
from mhc_core.skills.body import MIRROR, Body
from mhc_core.skills.grip import Grip
from mhc_core.skills.hands import Hands
from mhc_core.skills.reaching import shortfall, too_far
from mhc_core.skills.stage import BLOCKED, DROPPED, OUT_OF_REACH, SkillError, Stage
from mhc_core.skills.walking import NEAR, ROUGH, Walk

SMALLEST, LARGEST = 0.1, 0.7  # m, of a box's edges
SLACK = 0.04  # m by which a box may be narrower than it was said or measured to be

_REACH = arm_ik.REACH + 0.025  # of a knuckle
_BELOW_TOP, _LEAST_BELOW_TOP = 0.05, 0.008  # m from a box's top to the fists
_OPENING = 0.08  # m from a box's side to a fist that is to pass it
_TOE_ROOM, _FARTHEST = digit.SOLE_HALF_SIZE[0] + 0.05, 0.52  # m ahead of the ankles
_RUN_UP = 0.45  # m behind the place to work at, where there is room to turn
_READY_X, _CHEST_ROOM, _CARRYING_HEIGHT = 0.22, 0.22, 0.15  # in the base frame
_LIFT, _HOVER, _PRESS = 0.12, 0.05, 0.05  # m above, above and below where a box rests
_ON_THE_FLOOR = 0.03  # m from the ground to a box's bottom
_FEELING_SECONDS = 0.4  # for the jolt of setting off to pass


@dataclass(frozen=True)
class Spot:
    """Where a box rests, or is to."""

    centre: np.ndarray
    size: np.ndarray
    yaw: float

    @property
    def rotation(self) -> np.ndarray:
        return rotations.spin(rotations.Z, self.yaw)

    def fists(self, offset: np.ndarray, rise: float = 0.0, opening: float = 0.0) -> np.ndarray:
        """(2, 3) knuckles in the world, on either side of the point at `offset` from the centre."""
        side = np.array([0, self.size[1] / 2 + KNUCKLE_RADIUS + opening, rise])
        return np.asarray(self.centre + (offset + side * MIRROR) @ self.rotation.T)

    def on_the_floor(self, body: Body) -> bool:
        return bool(abs(self.centre[2] - self.size[2] / 2 - body.feet[2]) < _ON_THE_FLOOR)

    def grounded(self, body: Body) -> "Spot":
        """The floor's height is known better than the caller knows the box's."""
        height = body.feet[2] + self.size[2] / 2 if self.on_the_floor(body) else self.centre[2]
        return replace(self, centre=np.append(self.centre[:2], height))

    def behind(self, distance: float) -> complex:
        return complex(*self.centre[:2]) - cmath.rect(distance, self.yaw)


def hold_of(size: np.ndarray) -> np.ndarray:
    """From a box's centre to the point between the fists."""
    return np.array([0, 0, size[2] / 2 - min(_BELOW_TOP, size[2] / 4)])


def _offset(spot: Spot, hands: Hands) -> np.ndarray:
    return hands.grip.offset if hands.grip else hold_of(spot.size)


def _carrying_points(size: np.ndarray, height: float) -> np.ndarray:
    """In the base frame."""
    ahead = size[0] / 2 + _CHEST_ROOM
    return np.array([ahead, size[1] / 2 + KNUCKLE_RADIUS, max(height, _CARRYING_HEIGHT)]) * MIRROR


def _when_upright(body: Body, height: float) -> float:
    """A height in the world, in the frame of the base once the robot stands upright."""
    return float(height - body.feet[2] - digit.STAND_HEIGHT)


def _around(start: complex, spot: Spot, distance: float) -> list[complex]:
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
        if stretch > _REACH + _BELOW_TOP:
            raise too_far(stretch - _REACH, body)
        return float(distance)

    def begin(self, body: Body, hands: Hands) -> None:
        spot = self._spot
        height = spot.centre[2] + _offset(spot, hands)[2]
        distance, level = self._standoff(body, hands, height), _when_upright(body, height)
        self._route = [*_around(self._measure(body), spot, distance), spot.behind(distance)]
        if hands.grip:
            now = _when_upright(body, hands.aims(body)[0, 2])
            points = _carrying_points(spot.size, max(level + _LIFT, now))
        else:
            wide = max(spot.size[1] / 2 + KNUCKLE_RADIUS + _OPENING, 0.28)
            points = np.array([_READY_X, wide, max(level, -0.1)]) * MIRROR
        hands.unbend()
        hands.move(body, points, False, KNUCKLE)
        super().begin(body, hands)


class StepBack(Walk):
    """Leaves room to turn."""

    name = "stepping back"

    def __init__(self) -> None:
        super().__init__(0, 0, ROUGH)

    def begin(self, body: Body, hands: Hands) -> None:
        self._route, self._yaw = [self._measure(body) - cmath.rect(_RUN_UP, body.yaw)], body.yaw
        super().begin(body, hands)


class _Move(Stage):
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


class Surround(_Move):
    """Brings the open hands to either side of the box."""

    name = "reaching"

    def __init__(self, spot: Spot) -> None:
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        spot, offset = self._spot.grounded(body), hold_of(self._spot.size)
        stance = hands.plan(body, spot.fists(offset)).posture
        hands.move(body, spot.fists(offset, opening=_OPENING), True, KNUCKLE, stance)

    def _arrived(self, body: Body, hands: Hands, waited: float) -> bool:
        """At full stretch, any height under the box's top will do."""
        misses = hands.misses(body) @ body.rotation.T
        spare = self._spot.size[2] / 2 - hold_of(self._spot.size)[2] - _LEAST_BELOW_TOP
        if np.abs(misses[:, :2]).max() < 0.02 and np.abs(misses[:, 2]).max() < spare:
            return self.remaining < 0.015 or waited > 0.5
        if waited > 2:
            raise shortfall(body, hands, hands.aims(body))
        return False


class Squeeze(Stage):
    name = "gripping"

    def __init__(self, spot: Spot) -> None:
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        spot = self._spot = self._spot.grounded(body)
        offset = hold_of(spot.size)
        offset[2] = body.to_world(body.tips(KNUCKLE))[:, 2].mean() - spot.centre[2]
        self._grip = Grip(spot.size, offset)
        hands.move(body, spot.fists(offset), True, KNUCKLE, speed=0.2)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        grip, spot = self._grip, self._spot
        self.remaining = max(hands.gap(body) - spot.size[1], 0) / 2
        if hands.moving:
            return False
        hands.grip = grip
        if hands.gap(body) < spot.size[1] - min(2 * SLACK, spot.size[1] / 3):
            raise SkillError(DROPPED, "the hands closed on nothing")
        if grip.squeeze < (0.85 if seconds < 2.5 else 0.4) * grip.wanted:
            return False
        grip.width = hands.gap(body)
        grip.offset[2] = body.to_world(body.tips(KNUCKLE))[:, 2].mean() - spot.centre[2]
        return True


class Lift(_Move):
    """Straight up, and further than the fists are from the top: they cannot just have slid."""

    name = "lifting"
    tolerance = 0.04

    def begin(self, body: Body, hands: Hands) -> None:
        assert hands.grip
        hands.grip.borne = True
        points = hands.aims(body) + np.array([0, 0, _LIFT])
        hands.move(body, points, True, KNUCKLE, hands.plan(body, points).posture, speed=0.2)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        assert hands.grip
        lifted = super().step(body, hands, seconds)
        hands.grip.lifted = self.remaining < _LIFT - 0.03
        return lifted


class Straighten(_Move):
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


class Hover(_Move):
    """Holds the box just over its spot."""

    name = "reaching"

    def __init__(self, spot: Spot) -> None:
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        offset = _offset(self._spot, hands)
        stance = hands.plan(body, self._spot.fists(offset, -0.01)).posture
        hands.move(body, self._spot.fists(offset, _HOVER), True, KNUCKLE, stance, speed=0.45)

    def _arrived(self, body: Body, hands: Hands, waited: float) -> bool:
        exact = self.remaining < 0.01 or waited > 1
        return super()._arrived(body, hands, waited) and exact and waited > 0.3


class Lower(Stage):
    """Down until something bears the box."""

    name = "lowering"

    def __init__(self, spot: Spot) -> None:
        self._spot, self._moved = spot, 0.0

    def begin(self, body: Body, hands: Hands) -> None:
        points = self._spot.fists(_offset(self._spot, hands), -_PRESS)
        hands.move(body, points, True, KNUCKLE, speed=0.06)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        grip, spot = hands.grip, self._spot
        assert grip
        miss = (body.to_world(body.tips(KNUCKLE)) - spot.fists(grip.offset)).mean(axis=0)
        self.remaining = max(miss[2], 0)
        self._moved = seconds if hands.moving else self._moved
        waited = seconds - self._moved > 0.5
        pushing = grip.lift < -touch.doubt(body, KNUCKLE) and seconds > _FEELING_SECONDS
        # Straight arms feel little, but the floor is known to be there.
        down = spot.on_the_floor(body) and miss[2] < (_HOVER if waited else 0)
        if pushing or down:
            if miss[2] > _HOVER + 0.02 or math.hypot(*miss[:2]) > 0.04:
                raise SkillError(BLOCKED, f"the box is stopped {math.hypot(*miss):.2f} m away")
            hands.halt()
            return True
        if waited:
            raise SkillError(OUT_OF_REACH, "there is nothing under the box to bear it")
        return False


class Open(_Move):
    name = "letting go"
    tolerance = math.inf

    def begin(self, body: Body, hands: Hands) -> None:
        tips = body.to_world(body.tips(KNUCKLE))
        outwards = np.outer((1, -1), _OPENING * (tips[0] - tips[1]) / math.dist(*tips))
        gripping = hands.grip is not None
        hands.grip = None
        hands.move(body, tips + outwards * gripping, True, KNUCKLE, speed=0.25)


class Withdraw(_Move):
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
