"""From a masked target to a full command: its gaps filled and its jumps smoothed."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, pose
from mhc_core.pose import DT
from mhc_training.agents.inputs import Targets, target_range
from mhc_training.agents.prior import leg, restraint, sides
from mhc_training.agents.prior.body import Body
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.settings import Prior
from mhc_training.agents.prior.sides import ACROSS, other, seen
from mhc_training.agents.tensors import approach, constant, join, length

PREVIEW = 7  # values for each frame ahead

_REST = sides.left_part(pose.REST)
_ARM_STEP = float(digit.MAX_SPEED.min()) * DT
_LEFT, _BACKWARDS = constant([0, 1]), constant([-1, -1, 1])


class Command(NamedTuple):
    angles: Tensor
    speeds: Tensor
    given: Tensor  # the angles' mask
    scripted: Tensor  # the directive says where this foot goes
    free: Tensor  # it says so of neither foot
    walking: Tensor  # the feet are free and it asks for travel
    travel: Tensor  # vx, vy and turn rate, unsmoothed
    goal: Tensor  # those three, roll, pitch and height
    heading_error: Tensor
    balance: Tensor  # the x and y to stand over
    stance: Tensor  # the x and y of a foot, when the directive leaves that open
    ankle: Tensor  # the x, y and z that the directive's angles give
    foot: Tensor  # the x, y and hip yaw to aim for
    foot_step: Tensor
    lift: Tensor
    tiptoe: Tensor  # toe motor angles beyond those of a level sole
    arm: Tensor


def interpret(targets: Targets, body: Body, memory: Memory, prior: Prior) -> Command:
    settings, estimation = prior.commands, prior.estimation
    mask = seen(targets.mask, sides.MASK).bool()
    low, high = map(sides.left_part, target_range(settings.least_height))
    filled = seen(targets.target, sides.POSE).clamp(low, high).where(mask, _REST)
    hip_and_knee, toes, arm, speeds, travel, tilt, height = filled.split([4, 2, 4, 10, 3, 2, 1], -1)
    _, hip_given, knee_given, toes_given, _, travel_given, _, height_given = mask.split(
        [2, 1, 1, 2, 14, 3, 2, 1], -1
    )
    scripted = hip_given & knee_given
    other_scripted = other(scripted)
    both, free = scripted & other_scripted, ~(scripted | other_scripted)

    leg_posture = join(hip_and_knee, tilt)
    ankle = leg.ankle(leg.waves(leg_posture))
    spot, z = ankle.split([2, 1], -1)
    depth = (leg.ANKLE_HEIGHT - z).where(scripted, settings.least_height)
    floor = torch.maximum(depth, other(depth))
    height = height.where(height_given | free, floor)
    lift = (floor.where(both, height) - depth).clamp(0, settings.max_lift)

    # A clip has allowed for its own arms, so the payload counts only for free feet.
    lean = memory.disturbance.where(free, settings.scripted_lean * memory.disturbance)
    balance = leg.balance_point(memory.goal[..., 3:5], memory.payload.where(free, 0.0)) + lean
    stance = balance + settings.half_stance * _LEFT
    foot = join((spot + lean).where(scripted, stance), hip_and_knee[..., 1:2])
    step = foot - memory.foot_target
    step = approach(memory.foot_target_step, step, settings.foot_acceleration * DT**2)

    # Where both legs are given and the travel is not, the planted foot says how the base moves.
    pushed = step * (0.5 - memory.unload) * (_BACKWARDS / DT)
    travel = (pushed + other(pushed) * ACROSS).where(both & ~travel_given, travel)
    posture = join(restraint.reachable(tilt, height, prior.restraint).where(free, tilt), height)
    travel = restraint.walkable(travel, posture, prior.restraint).where(free, travel)
    goal = restraint.safe_goal(travel, posture, memory.recovery, free, prior.restraint)
    goal = approach(memory.goal, goal, constant(settings.root_rates) * DT)

    heading_error = estimation.heading_decay * memory.heading_error - body.turned
    tiptoe = (toes - leg.level_toes(leg_posture)).clamp(-settings.max_tiptoe, settings.max_tiptoe)
    return Command(
        angles=filled[..., :10],
        speeds=speeds,
        given=mask[..., :10],
        scripted=scripted,
        free=free,
        walking=free & (length(goal[..., :3]) > settings.least_travel),
        travel=travel,
        goal=goal,
        heading_error=heading_error.clamp(
            -estimation.max_heading_error, estimation.max_heading_error
        ),
        balance=balance,
        stance=stance,
        ankle=ankle,
        foot=foot,
        foot_step=step,
        lift=lift.where(scripted, 0.0),
        tiptoe=tiptoe.where(toes_given, 0.0),
        arm=approach(memory.arm, arm, _ARM_STEP),
    )


@cache
def _frame_selectors(frames: int) -> tuple[Tensor, Tensor]:
    """For a leg's posture and the travel in each frame, and for the count of its known fields."""
    columns = np.array([0, 1, 2, 3, 23, 24, 20, 21, 22])
    picked = sides.POSE.unflatten(1, (2, -1))[..., columns]
    counted = picked[..., 2:4].abs().sum(dim=(1, 2), keepdim=True).expand(-1, 2, 1)
    return tuple(sides.together(*[part.flatten(1)] * frames) for part in (picked, counted))  # type: ignore[return-value]


def preview(targets: Targets, command: Command) -> Tensor:
    """For each later frame whose legs are known: the foot's way there, its lift, the change of
    travel, and a 1."""
    frames = int(targets.target_ahead.shape[-1]) // pose.SIZE
    values, counts = _frame_selectors(frames)
    posture, travel = (targets.target_ahead @ values).reshape(-1, 2, frames, 9).split([6, 3], -1)
    known = (targets.mask_ahead @ counts).reshape(-1, 2, frames, 1) > 3.5  # both hips and knees
    spot, z = leg.ankle(leg.waves(posture)).split([2, 1], -1)
    changes = join(spot, travel) - join(command.ankle[..., :2], command.travel)[:, :, None]
    ahead = join(changes, z - torch.minimum(z, other(z)), torch.ones_like(z))
    return ahead.where(known, 0.0).flatten(2)
