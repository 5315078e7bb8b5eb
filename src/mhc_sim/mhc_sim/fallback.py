"""What a simulated Digit does when our controller is not driving it.

The maker's own standing controller is not public. A harness stands in for it: it keeps the torso
upright over the feet, while the motors ease to the stand and carry the weight.
"""

import numpy as np

from mhc_core import digit, rotations
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import FULL_HZ

_KP = np.tile([200.0, 120, 200, 300, 60, 60, 200, 200, 120, 200], 2)
_KD = np.tile([13.0, 8, 12, 14, 4, 4, 14, 14, 7, 11], 2)
_SINKING_KD = 0.9 * digit.MAX_DAMPING
_CARRYING = np.outer((1, -1), (-11, 1, 3, 55, 0, 0, 0, 0, 0, 0)).ravel()  # N m
_PERIOD = 4  # physics steps between two decisions
_EASING = 0.8 * _PERIOD / FULL_HZ  # rad in that time


class Fallback:
    """For a batch of one. `stand` has the motors' angles, and `height` the base's to match."""

    def __init__(
        self, robots: Robots, stand: np.ndarray = digit.STAND, height: float = digit.STAND_HEIGHT
    ) -> None:
        self._robots, self._stand, self._height = robots, stand, height
        self._feet = [robots.model.body(f"{side}_toe_roll").id for side in digit.SIDES]
        self._setpoint: np.ndarray | None = None
        self._steps = 0

    def release(self) -> None:
        if self._setpoint is not None:
            self._robots.wrench[:], self._setpoint = 0, None

    def _harness(self) -> np.ndarray:
        robots = self._robots
        qpos, qvel = robots.qpos[0], robots.qvel[0]
        turn = rotations.quaternion_matrix(qpos[3:7])
        goal = robots.batch.bind("xpos")[0, self._feet].mean(axis=0)
        goal[2] = robots.ground[0] + self._height
        force = (2500 * (goal - qpos[:3]) - 600 * qvel[:3]).clip(-600, 600)
        righting = 600 * np.array([turn[1, 2], -turn[0, 2], 0]) - 30 * turn @ qvel[3:6]
        return np.concatenate([force, righting.clip(-150, 150)])

    def stand(self, steps: int = 1) -> None:
        robots = self._robots
        if self._setpoint is None:
            self._setpoint, self._steps = robots.angles, 0
        end = self._steps + steps
        while self._steps < end:
            if not (phase := self._steps % _PERIOD):
                robots.wrench[0] = self._harness()
                self._setpoint += (self._stand - self._setpoint).clip(-_EASING, _EASING)
            piece = min(_PERIOD - phase, end - self._steps)
            robots.step(self._setpoint, _KP, _KD, _CARRYING, piece)
            self._steps += piece

    def sink(self, steps: int = 1) -> None:
        self.release()
        self._robots.drive(np.zeros_like(self._robots.torque), _SINKING_KD, steps)
