"""The stages that take hold of a box. It then hangs from the two fists as from a hinge."""

import numpy as np

from mhc_core.robot.arm_ik import KNUCKLE
from mhc_core.skills.body import Body
from mhc_core.skills.grip import SLACK, Grip
from mhc_core.skills.handling import LIFT, OPENING, Move
from mhc_core.skills.hands import Hands
from mhc_core.skills.reaching import shortfall
from mhc_core.skills.spot import Spot
from mhc_core.skills.stage import DROPPED, SkillError, Stage

_LEAST_BELOW_TOP = 0.008  # m


class Surround(Move):
    """Brings the open hands to either side of the box."""

    name = "reaching"

    def __init__(self, spot: Spot) -> None:
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        spot, offset = self._spot.grounded(body), self._spot.hold
        stance = hands.plan(body, spot.fists(offset)).posture
        hands.move(body, spot.fists(offset, opening=OPENING), True, KNUCKLE, stance)

    def _arrived(self, body: Body, hands: Hands, waited: float) -> bool:
        """At full stretch, any height under the box's top will do."""
        misses = hands.misses(body) @ body.rotation.T
        spare = self._spot.size[2] / 2 - self._spot.hold[2] - _LEAST_BELOW_TOP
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
        offset = spot.hold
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


class Lift(Move):
    """Straight up, and further than the fists are from the top: they cannot just have slid."""

    name = "lifting"
    tolerance = 0.04

    def begin(self, body: Body, hands: Hands) -> None:
        assert hands.grip
        hands.grip.borne = True
        points = hands.aims(body) + np.array([0, 0, LIFT])
        hands.move(body, points, True, KNUCKLE, hands.plan(body, points).posture, speed=0.2)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        assert hands.grip
        lifted = super().step(body, hands, seconds)
        hands.grip.lifted = self.remaining < LIFT - 0.03
        return lifted
