"""Holding the hands at points in the world."""

import numpy as np

from mhc_core import digit
from mhc_core.robot import arm_ik
from mhc_core.skills import posture
from mhc_core.skills.body import Body
from mhc_core.skills.hands import Hands
from mhc_core.skills.stage import BLOCKED, OUT_OF_REACH, SkillError, Stage

TOLERANCE, _EXACT = 0.03, 0.006  # m
_EASY = arm_ik.REACH - 0.04  # within this of the shoulder, a point asks nothing of the posture
_REPLAN_SECONDS = 0.25
_SETTLING_SECONDS = 1.0  # from the end of the move, for the hands to catch up
_LOST_SECONDS = 2.5  # for a hand to be away from its point while the robot stands
_SETTING_OFF_SECONDS = 0.3  # for a walk that was asked for together with the reach to show


def shortfall(body: Body, hands: Hands, points: np.ndarray) -> SkillError:
    """Why the hands are not at these points in the world."""
    misses = np.linalg.norm(hands.misses(body), axis=1)
    worst = int(misses.argmax())
    detail = f"the {digit.SIDES[worst]} hand is {misses[worst]:.2f} m from its point"
    if posture.stretches(body.position, body.rotation, points)[worst] > _EASY:
        return SkillError(OUT_OF_REACH, detail)
    return SkillError(BLOCKED, detail)


def too_far(stretch: float, body: Body) -> SkillError:
    limits = " within the robot's limits" if body.status.state.hardware else ""
    detail = f"no posture{limits} gets the hands nearer than {stretch:.2f} m"
    return SkillError(OUT_OF_REACH, detail)


class Reach(Stage):
    """It lasts `seconds`, or until the hands have got there. It never takes a step."""

    name = "reaching"

    def __init__(self, points: np.ndarray, seconds: float) -> None:
        self._points, self._seconds = points, seconds
        self.patience = seconds + 10
        self._planned = self._rested = self._lost = 0.0
        self._under_way = False

    def begin(self, body: Body, hands: Hands) -> None:
        self._plan = hands.plan(body, self._points)

    def _replan(self, body: Body, hands: Hands) -> np.ndarray | None:
        """A new posture, if the arms need one and it helps."""
        stretch = np.nanmax(posture.stretches(body.position, body.rotation, self._points))
        if hands.stance is None and stretch < _EASY:
            return None
        self._plan = hands.plan(body, self._points)
        if self._plan.stretch > arm_ik.REACH + TOLERANCE:
            return None if hands.stance is None else posture.UPRIGHT
        return self._plan.posture

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        beyond = self._plan.stretch - arm_ik.REACH
        if not self._under_way:
            if beyond > TOLERANCE and not body.travelling:
                if seconds > _SETTING_OFF_SECONDS:
                    raise too_far(beyond, body)
                return False
            hands.move(body, self._points, True, arm_ik.HAND, self._replan(body, hands))
            self._under_way = True
        elif seconds - self._planned > _REPLAN_SECONDS and (body.travelling or self._lost):
            self._planned = seconds
            if (stance := self._replan(body, hands)) is not None:
                hands.bend(body, stance)

        self.remaining = float(np.linalg.norm(hands.misses(body), axis=1).max())
        there = self.remaining < TOLERANCE
        self._rested = (self._rested + body.elapsed) * (not hands.moving)
        settled = self._rested > _SETTLING_SECONDS
        self._lost = (self._lost + body.elapsed) * (settled and not (there or body.travelling))
        late = seconds > self._seconds + _LOST_SECONDS and body.travelling
        if seconds >= self._seconds and (self.remaining < _EXACT or (there and (settled or late))):
            return True
        if self._lost > _LOST_SECONDS or late:
            raise shortfall(body, hands, self._points)
        return False
