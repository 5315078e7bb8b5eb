"""Between the robot's frame and the two sides' views."""

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, pose
from mhc_training.agents import symmetry
from mhc_training.agents.tensors import constant

PER_SIDE = len(digit.LEG + digit.ARM)
LEG, ARM = slice(0, len(digit.LEG)), slice(len(digit.LEG), PER_SIDE)
ACROSS = constant([1, -1, -1])  # the other side's x, y and yaw, as this side sees them
PLANAR, YAW = torch.eye(2, 3), constant([0, 0, 1])  # from x and y, or a yaw, to all three


def _selector(mirror: Tensor, left: np.ndarray | slice = slice(None)) -> Tensor:
    """A matrix that picks `left` of a vector for row 0, and of its mirror image for row 1."""
    return torch.hstack([torch.eye(len(mirror))[:, left], mirror[:, left]])


_LEFT_FIELDS = np.array([i for i, name in enumerate(pose.FIELDS) if not name.startswith("right")])
POSE, MOTORS = _selector(symmetry.POSE, _LEFT_FIELDS), _selector(symmetry.MOTORS, slice(PER_SIDE))
MASK = POSE.abs()
VECTOR, SPIN = _selector(symmetry.VECTOR), _selector(symmetry.SPIN)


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
