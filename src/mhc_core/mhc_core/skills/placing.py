"""The stages that set a box down."""

import math

import numpy as np

from mhc_core.robot.arm_ik import KNUCKLE
from mhc_core.skills import touch
from mhc_core.skills.body import Body
from mhc_core.skills.handling import Move
from mhc_core.skills.hands import Hands
from mhc_core.skills.spot import Spot
from mhc_core.skills.stage import BLOCKED, OUT_OF_REACH, SkillError, Stage

_HOVER, _PRESS = 0.09, 0.05  # m above and below where the box is to rest
_FEELING_SECONDS = 0.8  # of the descent, in which it cannot have touched


class Hover(Move):
    """Holds the box just over its spot."""

    name = "reaching"

    def __init__(self, spot: Spot) -> None:
        self._spot = spot

    def begin(self, body: Body, hands: Hands) -> None:
        assert hands.grip
        offset = hands.grip.offset
        stance = hands.plan(body, self._spot.fists(offset, -0.01)).posture
        hands.move(body, self._spot.fists(offset, _HOVER), True, KNUCKLE, stance, speed=0.45)

    def _arrived(self, body: Body, hands: Hands, waited: float) -> bool:
        exact = self.remaining < 0.01 or waited > 1
        return super()._arrived(body, hands, waited) and exact and waited > 0.3


class Lower(Stage):
    """Down until something bears the box.

    The hands must then let go at once: a box that stands on an edge pushes the robot over.
    """

    name = "lowering"

    def __init__(self, spot: Spot) -> None:
        self._spot, self._moved = spot, 0.0
        self._felt: list[float] = []

    def begin(self, body: Body, hands: Hands) -> None:
        assert hands.grip
        points = self._spot.fists(hands.grip.offset, -_PRESS)
        hands.move(body, points, True, KNUCKLE, speed=0.06)

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        grip, spot = hands.grip, self._spot
        assert grip
        miss = (body.to_world(body.tips(KNUCKLE)) - spot.fists(grip.offset)).mean(axis=0)
        self.remaining = max(miss[2], 0)
        self._moved = seconds if hands.moving else self._moved
        waited = seconds - self._moved > 0.5
        if seconds < _FEELING_SECONDS:
            self._felt.append(grip.lift)
            return False
        # Measured against the descent itself, the arms' own friction and weight drop out.
        relief = np.mean(self._felt[len(self._felt) // 2 :]) - grip.lift
        borne = relief > touch.doubt(body, KNUCKLE) / (1 + waited) + max(grip.weight, 0) / 4
        # Straight arms feel little, but the floor is known to be there.
        down = spot.on_the_floor(body) and miss[2] < (_PRESS if waited else 0)
        if borne or down:
            if miss[2] > _HOVER - 0.01 or math.hypot(*miss[:2]) > 0.04:
                raise SkillError(BLOCKED, f"the box is stopped {math.hypot(*miss):.2f} m away")
            hands.halt()
            grip.lifted = False
            return True
        if waited:
            raise SkillError(OUT_OF_REACH, "there is nothing under the box to bear it")
        return False
