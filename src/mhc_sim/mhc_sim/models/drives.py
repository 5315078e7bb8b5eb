"""What Digit's motors can deliver."""

import numpy as np

from mhc_core.digit import MAX_SPEED, MAX_TORQUE

_TORQUE_PER_SPEED = 2 * MAX_TORQUE / MAX_SPEED


def deliverable(spring: np.ndarray, speed: np.ndarray, kd: np.ndarray) -> np.ndarray:
    """The part of a kp torque that a drive gives, beside the kd torque that MuJoCo integrates.

    A motor has its full torque up to half its top speed and none at the top. It can always brake.
    """
    direction = np.sign(spring)
    along = np.maximum(speed * direction, 0)
    headroom = np.maximum(MAX_SPEED - along, 0) * _TORQUE_PER_SPEED + kd * along
    return direction * np.minimum(np.abs(spring), np.minimum(headroom, MAX_TORQUE))
