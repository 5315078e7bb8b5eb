"""From a headset, two hands and two sticks to a directive.

Poses are in ROS axes, with z up from the floor.
Each grip button is the clutch of its arm, and either one is the deadman for the rest.
"""

import math
from collections.abc import Sequence

import numpy as np

from mhc_core import digit, rotations
from mhc_core.directive import Directive
from mhc_core.robot.arm_ik import REACH, SHOULDER, Arm
from mhc_teleop.gamepad.joystick import Sticks
from mhc_teleop.vr.tracker import LOST_SECONDS, Tracker

SOURCE, PRIORITY = "vr", 200
AXES = ("left_stick_x", "left_stick_y", "right_stick_x", "right_stick_y")
BUTTONS = ("left_grip", "right_grip", "rest", "stop")

# The operator's proportions, as shares of the height of the eyes.
_ARM_LENGTH, _TRUNK_LENGTH, _EYES_TO_SHOULDER = 0.38, 0.45, np.array([-0.05, 0.11, -0.13])
_EYE_HEIGHTS = (1.2, 2.0)
_CATCH_UP_SPEED = 0.7  # m/s, of a hand that was elsewhere when its clutch closed
_LEAN_DEADZONE, _CROUCH_DEADZONE = 0.12, 0.04
_STICKS = Sticks()


class _Hand:
    def __init__(self, side: str) -> None:
        self.tracker, self._side = Tracker(), side
        self.mirror = np.array([1, 1 if side == "left" else -1, 1])
        self.rest()

    def rest(self) -> None:
        self._arm, self.fields = Arm(self._side), dict[str, float]()
        self._goal = self._arm.hand
        self.let_go()

    def let_go(self) -> None:
        """The arm stays where it is."""
        self._lag: np.ndarray | None = None

    def follow(self, wanted: np.ndarray, elapsed: float) -> None:
        lag = self._goal - wanted if self._lag is None else self._lag
        self._lag = lag * max(1 - _CATCH_UP_SPEED * elapsed / (math.hypot(*lag) + 1e-9), 0)
        self._goal = wanted + self._lag
        self.fields = self._arm.reach(self._goal, steps=1)


class Operator:
    def __init__(self, eye_height: float = 0.0) -> None:
        """With no `eye_height`, the head's height at the first clutch is taken."""
        self._head, self._hands = Tracker(), {side: _Hand(side) for side in digit.SIDES}
        self._eye_height, self._yaw = eye_height, 0.0
        self._origin: tuple[np.ndarray, np.ndarray] | None = None  # of the body: place and turn
        self._clutches: dict[str, int] = {}  # those closed, with the tracking losses at the time
        self._gripped = set(digit.SIDES)  # so that a grip held from the start closes nothing
        self._sticks: Sequence[float] = (0, 0, 0, 0)
        self._centred = False
        self._posture: dict[str, float] = {}
        self._heard = self._stepped = -math.inf

    def see_head(self, position: np.ndarray, orientation: np.ndarray, now: float) -> None:
        if np.isfinite(orientation).all() and self._head.update(position, now):
            self._yaw = float(rotations.quaternion_attitude(orientation)[2])

    def see_hand(self, side: str, position: np.ndarray, now: float) -> None:
        self._hands[side].tracker.update(position, now)

    def _losses(self, side: str) -> int:
        return self._head.losses + self._hands[side].tracker.losses

    def see_controls(self, axes: Sequence[float], buttons: Sequence[int], now: float) -> None:
        if len(axes) != len(AXES) or len(buttons) != len(BUTTONS) or not np.isfinite(axes).all():
            return
        gripped = {side for side, held in zip(digit.SIDES, buttons, strict=False) if held}
        pressed = gripped - self._gripped if now - self._heard < LOST_SECONDS else set()
        self._clutches = {side: self._clutches[side] for side in gripped & set(self._clutches)}
        self._clutches |= {side: self._losses(side) for side in pressed}
        self._gripped, self._sticks, self._heard = gripped, axes, now
        if buttons[BUTTONS.index("rest")]:
            self._rest()

    def _rest(self) -> None:
        self._clutches, self._posture = {}, {}
        for hand in self._hands.values():
            hand.rest()

    def _follow_body(self, elapsed: float) -> None:
        head = self._head.position
        self._eye_height = self._eye_height or float(np.clip(head[2], *_EYE_HEIGHTS))
        size, trunk = self._eye_height, _TRUNK_LENGTH * self._eye_height
        if self._origin is None:  # a body that is already bowed stays so
            turn = rotations.spin(rotations.Z, self._yaw)
            ahead = trunk * math.sin(self._posture.get("pitch", 0.0))
            self._origin = (head * (1, 1, 0) - ahead * turn[:, 0], turn)
        place, turn = self._origin
        ahead, aside, up = (head - place) @ turn
        pitch, roll = np.arcsin(np.clip([ahead / trunk, -aside / trunk], -0.8, 0.8))
        crouch = (size - up - trunk * (1 - math.cos(pitch) * math.cos(roll))) / size
        self._posture = {
            "roll": _beyond(roll, _LEAN_DEADZONE, -0.2, 0.2),
            "pitch": _beyond(pitch, _LEAN_DEADZONE, -0.15, 0.8),
            "height": digit.STAND_HEIGHT - 1.5 * _beyond(crouch, _CROUCH_DEADZONE, 0, 0.2),
        }
        torso = turn @ rotations.attitude_matrix(np.array([roll, pitch, 0]))
        for side in self._clutches:
            hand = self._hands[side]
            reach = (hand.tracker.position - head) @ torso - size * _EYES_TO_SHOULDER * hand.mirror
            hand.follow(SHOULDER * hand.mirror + reach * REACH / (_ARM_LENGTH * size), elapsed)

    def directive(self, now: float) -> Directive:
        """With the clutches open the robot holds its pose; with the headset gone it is let go."""
        elapsed, self._stepped = min(now - self._stepped, 0.05), now
        if now - self._heard > LOST_SECONDS:
            self._rest()
        for side, hand in self._hands.items():
            tracked = self._head.live(now) and hand.tracker.live(now)
            if not tracked or self._clutches.get(side) != self._losses(side):
                self._clutches.pop(side, None)
                hand.let_go()
        left_x, left_y, right_x, _ = self._sticks
        travel = _STICKS.travel(left_y, left_x, right_x)
        self._centred = bool(self._clutches) and (self._centred or not any(travel.values()))
        if self._clutches:
            self._follow_body(elapsed)
        else:
            self._origin = None
        fields = self._posture | (travel if self._centred else {})
        for hand in self._hands.values():
            fields |= hand.fields
        return Directive.holding(fields, SOURCE, PRIORITY)


def _beyond(value: float, deadzone: float, low: float, high: float) -> float:
    return float(np.clip(value - np.clip(value, -deadzone, deadzone), low, high))
