"""When a simulated robot has fallen: one rule for the simulator, evaluation and training."""

import math

import numpy as np

from mhc_core.control import safety

LOWEST_BASE, LOWEST_HOCK = 0.45, 0.08  # m above the ground
_LEAST_UPRIGHT = math.cos(safety.FALLEN_TILT)


def fallen(
    base: np.ndarray, hocks: np.ndarray, ground: np.ndarray | float = 0.0, caution: float = 1.0
) -> np.ndarray:
    """Whether the base is low, a hock is down, or the torso lies beyond the horizontal stop.

    `base` is (robots, 7), position and quaternion; `hocks` is (robots, 2), their heights. A
    `caution` above 1 raises both heights, so that training ends an episode before evaluation would.
    """
    x, y = base[:, 4], base[:, 5]
    upright = 1 - 2 * (x * x + y * y) > _LEAST_UPRIGHT
    high = base[:, 2] - ground > caution * LOWEST_BASE
    return ~(upright & high & (hocks.min(axis=1) - ground > caution * LOWEST_HOCK))
