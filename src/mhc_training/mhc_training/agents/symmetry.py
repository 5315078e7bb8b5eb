"""The mirror between left and right, and weights tied so that a network cannot tell them apart.

A mirror is a symmetric matrix that takes a vector to its mirror image.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from mhc_core import pose
from mhc_training.agents.tensors import constant

Mirrors = Mapping[str, tuple[Tensor, ...]]  # for each parameter, a mirror for each of its axes

POSE = constant(np.eye(pose.SIZE)[pose.MIRROR_ORDER] * pose.MIRROR_SIGN)
MOTORS = POSE[pose.ANGLES, pose.ANGLES]
VECTOR, SAME = torch.eye(3) * constant([1, -1, 1]), torch.eye(1)
SPIN = -VECTOR


def sides(mirror: Tensor) -> Tensor:
    """For the left side's values followed by the right's."""
    return torch.kron(torch.eye(2).flip(0), mirror)


def units(count: int) -> Tensor:
    """For hidden units, each of which has a twin."""
    return torch.eye(count).flip(0)


def linear(name: str, outputs: Tensor, inputs: Tensor) -> Mirrors:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


@torch.no_grad()
def tie(network: nn.Module) -> None:
    """Average each parameter that the network's `mirrors` name with its mirror image."""
    for name, (rows, *columns) in getattr(network, "mirrors", {}).items():
        weight = network.get_parameter(name)
        image = rows.to(weight) @ weight
        weight.lerp_(image @ columns[0].to(weight) if columns else image, 0.5)
