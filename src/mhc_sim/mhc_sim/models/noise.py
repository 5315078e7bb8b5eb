"""The noise on Digit's sensors."""

import numpy as np

from mhc_core.robot import Sensors

NOISE = {  # standard deviations, in rad, rad/s, and of each of the quaternion's components
    "motor_position": 0.002,
    "motor_velocity": 0.05,
    "joint_position": 0.002,
    "joint_velocity": 0.05,
    "orientation": 0.005,
    "angular_velocity": 0.05,
}


def noisy(sensors: Sensors, rng: np.random.Generator, scale: float | np.ndarray = 1.0) -> Sensors:
    """Any of the sensors as they read. `scale` multiplies the noise, and may be (robots, 1)."""
    return {
        name: values + scale * NOISE[name] * rng.standard_normal(values.shape)
        for name, values in sensors.items()
    }
