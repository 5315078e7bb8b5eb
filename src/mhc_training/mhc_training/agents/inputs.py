"""A policy file's inputs, by their names there."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from mhc_core import digit


def target_range(least_height: float = 0.6) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest targets that an agent follows."""
    low = [*digit.MOTOR_LOW, *-digit.MAX_SPEED, -1, -1, -6, -0.5, -0.4, least_height]
    high = [*digit.MOTOR_HIGH, *digit.MAX_SPEED, 1.6, 1, 6, 0.5, 1.2, 1.05]
    return np.array(low), np.array(high)


class Sensors(NamedTuple):
    motor_position: Tensor
    motor_velocity: Tensor
    orientation: Tensor
    angular_velocity: Tensor


class Targets(NamedTuple):
    target: Tensor
    mask: Tensor
    target_ahead: Tensor  # a frame for each of the agent's `ahead_steps`, end to end
    mask_ahead: Tensor
