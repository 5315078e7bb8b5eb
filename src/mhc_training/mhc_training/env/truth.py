"""What the simulator knows and the robot does not."""

from typing import NamedTuple

import numpy as np


class Truth(NamedTuple):
    """Each has a row for each robot. Vectors are in the heading frame, heights above the ground."""

    angles: np.ndarray  # (20,)
    velocity: np.ndarray  # (3,)
    acceleration: np.ndarray  # (3,)
    gyro: np.ndarray  # (3,)
    yaw: np.ndarray
    posture: np.ndarray  # (3,): roll, pitch, height
    ankles: np.ndarray  # (2, 3), from the base
    sole_velocity: np.ndarray  # (2, 3)
    sole_attitude: np.ndarray  # (2, 3): roll, pitch and yaw, to first order
    clearance: np.ndarray  # (2,)
    power: np.ndarray
    torque: np.ndarray  # (20,)
    push: np.ndarray  # (3,): the impulse still to come
    pull: np.ndarray  # (3,): how far a steady force moves the balance point
    payload: np.ndarray  # (2,): the mass in each hand
    mass_centre: np.ndarray  # (3,), from the base
    obstacle: (
        np.ndarray
    )  # (2, 2): the rise of the ground at each foot's next edge, and its distance
    hardship: (
        np.ndarray
    )  # (5,): whether it gets shoved, rough ground, delay, weakness, slipperiness
