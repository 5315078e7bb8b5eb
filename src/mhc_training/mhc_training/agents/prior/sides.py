"""Between the robot's frame and the two sides' views."""

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, pose
from mhc_training.agents.tensors import constant

PER_SIDE = len(digit.LEG + digit.ARM)
LEG, ARM = slice(0, len(digit.LEG)), slice(len(digit.LEG), PER_SIDE)
ACROSS = constant([1, -1, -1])  # the other side's x, y and yaw, as this side sees them
PLANAR, YAW = torch.eye(2, 3), constant([0, 0, 1])  # from x and y, or a yaw, to all three


def _selector(left: np.ndarray, right: np.ndarray, sign: np.ndarray, size: int) -> Tensor:
    """A matrix that picks `left` for row 0, and `right` times `sign` for row 1."""
    return constant(np.hstack([np.eye(size)[:, left], np.eye(size)[:, right] * sign]))


_LEFT_FIELDS = np.array([i for i, name in enumerate(pose.FIELDS) if not name.startswith("right")])
POSE = _selector(
    _LEFT_FIELDS, pose.MIRROR_ORDER[_LEFT_FIELDS], pose.MIRROR_SIGN[_LEFT_FIELDS], pose.SIZE
)
MASK = POSE.abs()
MOTORS = _selector(np.arange(PER_SIDE), PER_SIDE + np.arange(PER_SIDE), -np.ones(1), 2 * PER_SIDE)
VECTOR = _selector(np.arange(3), np.arange(3), np.array([1, -1, 1]), 3)
SPIN = _selector(np.arange(3), np.arange(3), np.array([-1, 1, -1]), 3)


def together(*selectors: Tensor) -> Tensor:
    """One selector for several inputs joined end to end."""
    halves = zip(*(selector.chunk(2, dim=1) for selector in selectors), strict=True)
    return torch.cat([torch.block_diag(*half) for half in halves], dim=1)


def seen(values: Tensor, selector: Tensor) -> Tensor:
    """(robots, size) in the robot's frame, as each side sees it."""
    return (values @ selector).reshape(-1, 2, selector.shape[1] // 2)


def left_part(values: np.ndarray) -> Tensor:
    """The left side's share of 20 motor values or 46 pose values."""
    return constant(values[:PER_SIDE] if len(values) < pose.SIZE else values[_LEFT_FIELDS])


def other(values: Tensor) -> Tensor:
    """The other side's values, still as that side sees them."""
    return values.flip(1)
