"""What Digit's motors can deliver."""

import numpy as np

from mhc_core.digit import MAX_SPEED, MAX_TORQUE


def deliverable(spring: np.ndarray, speed: np.ndarray, kd: np.ndarray) -> np.ndarray:
    """The part of a kp torque that a drive gives, beside the kd torque that MuJoCo integrates.

    A motor has its full torque up to half its top speed and none at the top. It can always brake.
    """
    headroom = (2 - 2 * np.abs(speed) / MAX_SPEED).clip(0, 1) * MAX_TORQUE + kd * np.abs(speed)
    limit = np.where(spring * speed > 0, np.minimum(headroom, MAX_TORQUE), MAX_TORQUE)
    return np.minimum(np.maximum(spring, -limit), limit)
