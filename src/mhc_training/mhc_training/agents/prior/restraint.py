"""Staying up comes first: how much of a directive the robot attempts."""

import torch
from torch import Tensor

from mhc_core import pose
from mhc_training.agents.prior.settings import Restraint
from mhc_training.agents.tensors import constant, join, length

_UPRIGHT = constant(pose.REST[pose.POSTURE])


def walkable(travel: Tensor, posture: Tensor, settings: Restraint) -> Tensor:
    """As much of `travel` as the robot's own steps manage in this posture."""
    awkwardness = length((posture - _UPRIGHT) / constant(settings.awkward))
    room = (settings.headroom - awkwardness).clamp(settings.least_share, 1)
    fastest = constant(settings.fastest).where(travel > 0, constant(settings.fastest_back))
    return travel * (room / torch.maximum(length(travel / fastest), room))


def reachable(tilt: Tensor, height: Tensor, settings: Restraint) -> Tensor:
    """In a squat the hips meet their stops, and a deeper bow would tip the robot over."""
    base, slope = settings.deepest_bow
    roll, pitch = tilt.split(1, -1)
    return join(roll, torch.minimum(pitch, base + slope * height))


def recovery(before: Tensor, velocity_error: Tensor, settings: Restraint) -> Tensor:
    """Rises from 0 to 1 as the velocity strays from the goal's, and fades within a second."""
    start, full = settings.stumble
    stumble = ((length(velocity_error) - start) / (full - start)).clamp(max=1)
    return torch.maximum(settings.recovery_decay * before, stumble)


def safe_goal(
    travel: Tensor, posture: Tensor, recovery: Tensor, free: Tensor, settings: Restraint
) -> Tensor:
    """A stumbling robot straightens up, and gives up on keeping pace with a clip."""
    slowing = settings.slowing * recovery.masked_fill(free, 0)
    straightening = settings.straightening * recovery
    return join(travel - slowing * travel, posture + straightening * (_UPRIGHT - posture))
