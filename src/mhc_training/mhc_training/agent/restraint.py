"""Staying up comes first: how much of a directive the robot attempts."""

import torch
from torch import Tensor

from mhc_core import pose
from mhc_training.agent.sides import constant, join, length

_UPRIGHT = constant(pose.REST[pose.POSTURE])
_MOST_AWKWARD = constant([0.6, 1.3, 0.45])  # roll, pitch, crouch
_FASTEST, _FASTEST_BACK = constant([1.6, 0.6, 2.2]), constant([1.0, 0.6, 2.2])  # vx, vy, turn


def walkable(travel: Tensor, posture: Tensor) -> Tensor:
    """As much of `travel` as the robot's own steps manage in this posture."""
    room = (1.25 - length((posture - _UPRIGHT) / _MOST_AWKWARD)).clamp(0.1, 1)
    effort = length(travel / _FASTEST.where(travel > 0, _FASTEST_BACK))
    return travel * (room / torch.maximum(effort, room))


def caution(before: Tensor, surplus: Tensor) -> Tensor:
    """Rises as the velocity strays 0.5 to 0.9 m/s from the goal's, and fades within a second."""
    return torch.maximum(0.975 * before, (2.5 * length(surplus) - 1.25).clamp(max=1))


def cautious_goal(travel: Tensor, posture: Tensor, caution: Tensor, free: Tensor) -> Tensor:
    """A stumbling robot straightens up, and gives up on keeping pace with a clip."""
    slowing = 0.9 * caution.masked_fill(free, 0)
    return join(travel - slowing * travel, posture + 0.7 * caution * (_UPRIGHT - posture))
