"""What a simulated Digit does when our controller is not driving it.

The maker's own standing controller is not public. A harness stands in for it: it keeps the torso
upright over the feet, while the motors ease to the stand and carry the weight.
"""

import numpy as np
from transforms3d.quaternions import quat2mat

from mhc_core import digit
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import FULL_HZ

_KP = np.tile([200.0, 120, 200, 300, 60, 60, 200, 200, 120, 200], 2)
_KD = np.tile([13.0, 8, 12, 14, 4, 4, 14, 14, 7, 11], 2)
_SINKING_KD = 0.9 * digit.MAX_DAMPING
_EASING = 1.5 / FULL_HZ  # rad each step
_CARRYING = np.outer((1, -1), (-11, 1, 3, 55, 0, 0, 0, 0, 0, 0)).ravel()  # N m


class Fallback:
    """For a batch of one. Each call is one physics step."""

    def __init__(self, robots: Robots) -> None:
        self._robots = robots
        self._feet = [robots.model.body(f"{side}_toe_roll").id for side in digit.SIDES]
        self._setpoint: np.ndarray | None = None
        self._steps = 0

    def release(self) -> None:
        if self._setpoint is not None:
            self._robots.wrench[:], self._setpoint = 0, None

    def _harness(self) -> np.ndarray:
        qpos, qvel = self._robots.qpos[0], self._robots.qvel[0]
        turn = quat2mat(qpos[3:7])
        goal = self._robots.batch.bind("xpos")[0, self._feet].mean(axis=0)
        goal[2] = digit.STAND_HEIGHT
        force = (2500 * (goal - qpos[:3]) - 600 * qvel[:3]).clip(-600, 600)
        righting = 600 * np.array([turn[1, 2], -turn[0, 2], 0]) - 30 * turn @ qvel[3:6]
        return np.concatenate([force, righting.clip(-150, 150)])

    def stand(self) -> None:
        robots = self._robots
        if self._setpoint is None:
            self._setpoint, self._steps = robots.angles, 0
        if self._steps % 4 == 0:
            robots.wrench[0] = self._harness()
            self._setpoint += (digit.STAND - self._setpoint).clip(-4 * _EASING, 4 * _EASING)
        self._steps += 1
        robots.drive(_KP * (self._setpoint - robots.angles) + _CARRYING, _KD)

    def sink(self) -> None:
        self.release()
        self._robots.drive(np.zeros_like(self._robots.torque), _SINKING_KD)
