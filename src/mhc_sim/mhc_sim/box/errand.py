"""Fetches the box and sets it down. It knows the tables' places and the robot's own, no more."""

from collections.abc import Callable

import numpy as np

from mhc_core import digit
from mhc_core.client import Client
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Mode, kinematics
from mhc_core.robot.arm_ik import Arm
from mhc_sim.box.scene import BOX_HALF_SIZE, TABLE_HEIGHT, Scene, Spot

_REACH, _RUN_UP = 0.47, 0.95  # m from a table's middle: where to work, and where to line up
_WORKING_HEIGHT = 0.88
_GRIP_HEIGHT = TABLE_HEIGHT + 1.55 * BOX_HALF_SIZE[2]  # above its middle, so that it hangs upright
# From the box's middle to a hand's target. A fist is 4 cm longer, so the second squeezes.
_OPEN, _SHUT = BOX_HALF_SIZE[1] + 0.12, BOX_HALF_SIZE[1]
_CARRYING = (0.38, 0.2)  # the hands' x and z in the base frame
_TOP_SPEED, _TOP_TURN, _PATIENCE = 0.5, 0.7, 20


def _pair(x: float, y: float, z: float) -> np.ndarray:
    return np.array([(x, y, z), (x, -y, z)])


class Errand:
    def __init__(self, client: Client, after_step: Callable[[], None] = lambda: None) -> None:
        self._client, self._after_step = client, after_step
        self._arms = [Arm(side) for side in digit.SIDES]
        self._hands = np.array([arm.hand for arm in self._arms])
        self._fields = {"height": digit.STAND_HEIGHT}

    def run(self, scene: Scene) -> None:
        self._move_hands(lambda: _pair(0.25, _OPEN, 0.15), 0.6)
        self._approach(scene.start)
        self._work_at(scene.start, _OPEN, 0, 1.0)
        self._work_at(scene.start, _SHUT, 0, 1.0)
        self._work_at(scene.start, _SHUT, 0.06, 0.8)
        self._move_hands(lambda: _pair(_CARRYING[0], _SHUT, _CARRYING[1]), 1.2, digit.STAND_HEIGHT)
        self._walk_to(scene.start.behind(_RUN_UP), 0.15)
        self._approach(scene.goal)
        self._work_at(scene.goal, _SHUT, 0.06, 1.2)
        self._work_at(scene.goal, _SHUT, -0.02, 1.0)
        self._work_at(scene.goal, _OPEN, 0, 1.0)
        self._move_hands(lambda: _pair(0.25, _OPEN, 0.1), 1.0, digit.STAND_HEIGHT)
        self._walk_to(scene.goal.behind(_RUN_UP), 0.15)

    def _step(self, **travel: float) -> None:
        self._client.send(Directive.holding(self._fields | travel, "errand"))
        state = self._client.next_status().state
        if state.mode != Mode.ENGAGED:
            raise MhcError(state.reason)
        self._after_step()

    def _whereabouts(self) -> tuple[np.ndarray, np.ndarray]:
        state = self._client.status.state
        return state.position, kinematics.attitude_of(state.sensors["orientation"])

    def _approach(self, table: Spot) -> None:
        self._walk_to(table.behind(_RUN_UP), 0.12)
        self._walk_to(table.behind(_REACH), 0.04)
        for _ in range(RATE_HZ):
            self._step()

    def _walk_to(self, spot: Spot, tolerance: float) -> None:
        for _ in range(_PATIENCE * RATE_HZ):
            position, (_, _, yaw) = self._whereabouts()
            way = (spot.place - complex(*position[:2])) * np.exp(-1j * yaw)
            turn = np.angle(np.exp(1j * (spot.heading - yaw)))
            if abs(way) < tolerance and abs(turn) < 2 * tolerance:
                return
            velocity = way * min(1.0, _TOP_SPEED / abs(way))
            turn_rate = np.clip(1.5 * turn, -_TOP_TURN, _TOP_TURN)
            self._step(vx=velocity.real, vy=0.7 * velocity.imag, turn_rate=turn_rate)
        raise MhcError("the robot did not reach the table")

    def _work_at(self, table: Spot, spread: float, rise: float, seconds: float) -> None:
        """Bring the hands to either side of a box on `table`, however the robot sways."""
        grip = _pair(0, spread, _GRIP_HEIGHT + rise) @ kinematics.spin(2, -table.heading)
        grip[:, :2] += table.place.real, table.place.imag

        def in_base_frame() -> np.ndarray:
            position, attitude = self._whereabouts()
            return (grip - position) @ kinematics.attitude_matrix(attitude)

        self._move_hands(in_base_frame, seconds, _WORKING_HEIGHT)

    def _move_hands(
        self, goal: Callable[[], np.ndarray], seconds: float, height: float = digit.STAND_HEIGHT
    ) -> None:
        hands, was = self._hands, self._fields["height"]
        for share in 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, round(seconds * RATE_HZ))):
            self._hands = hands + share * (goal() - hands)
            self._fields["height"] = was + share * (height - was)
            for arm, hand in zip(self._arms, self._hands, strict=True):
                self._fields |= arm.reach(hand, steps=3)
            self._step()
