"""Where the feet go: a planted one stays, a lifted one heads for its target or capture point."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit
from mhc_core.pose import DT
from mhc_training.agents.prior.body import Body
from mhc_training.agents.prior.command import Command
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.outputs import Action
from mhc_training.agents.prior.settings import Placement, Prior
from mhc_training.agents.prior.sides import ACROSS, PLANAR, YAW, other
from mhc_training.agents.prior.timing import Phase
from mhc_training.agents.tensors import approach, constant, join, length

_TOPPLING = digit.GRAVITY / digit.STAND_HEIGHT  # m/s² for each m off the supporting foot
_FORWARD, _LEFT, _ANYWHERE_BUT_LEFT = constant([[1, 0, 0], [0, 1, 0], [-9, 0, -9]])
# The ground's velocity under a foot is turn * (y, -x, 0) + (-vx, -vy, turn).
_SWIRL, _SLIDE = constant([[0, -1, 0], [1, 0, 0], [0, 0, 0]]), constant([-1, -1, 1])


class Foot(NamedTuple):
    place: Tensor  # x, y, hip yaw
    lift: Tensor
    airborne: Tensor
    miss: Tensor  # how much further out the foothold is
    lead: Tensor  # what to add to those four, so that the drives keep up


def _lift(
    command: Command, memory: Memory, action: Action, phase: Phase, prior: Prior
) -> tuple[Tensor, Tensor]:
    """The foot's height, and how far it counts as off the ground."""
    settings, stepping = prior.placement, phase.swing.bool()
    arc = (np.pi * phase.swing).sin().clamp(min=0)
    briskness = (length(command.goal[..., :2]) / settings.brisk).clamp(max=1) * command.free
    own = (settings.step_height + settings.stride_height * briskness) * arc**settings.arc_power
    asked = command.lift + command.lift.clamp(max=settings.lift_boost)
    lift = own.where(stepping | other(stepping), asked)
    lift = lift * (prior.authority.lift * action.lift).clamp(-1.5, 1).exp()
    lift = approach(memory.lift, lift, settings.lift_speed * DT)
    airborne = torch.maximum(lift / settings.airborne_lift, settings.airborne_arc * arc)
    return lift, airborne.clamp(max=0.999)


def clear_of(other_foot: Tensor, landing: Tensor, settings: Placement) -> Tensor:
    """A foothold beside the other foot or, if that is far from `landing`, across in front of it."""
    beside = torch.maximum(landing, (settings.least_gap - other_foot) * _LEFT + _ANYWHERE_BUT_LEFT)
    beyond, ahead = settings.crossing
    return (landing + ahead * _FORWARD).where(length(beside - landing) > beyond, beside)


def place(
    body: Body,
    command: Command,
    memory: Memory,
    action: Action,
    phase: Phase,
    velocity_error: Tensor,
    prior: Prior,
) -> Foot:
    settings, stepping = prior.placement, phase.swing.bool()
    lift, airborne = _lift(command, memory, action, phase, prior)
    grounded = 1 - airborne
    travel = command.goal[..., :3] + command.heading_error * (settings.steering * YAW)
    ground = travel[..., 2:] * (memory.foot @ _SWIRL) + travel * _SLIDE
    stride = ground * (prior.timing.step_seconds * settings.stride)
    landing = command.foot.where(command.scripted, command.foot - stride)

    # The body goes on falling away from the other foot until this one lands.
    overhang = (other(command.foot - memory.foot) * ACROSS)[..., :2]
    falling = overhang * (1 - phase.swing) * (_TOPPLING * constant(settings.foresight))
    capture = (velocity_error + falling * stepping) * constant(settings.capture)
    landing = landing + (capture + action.foothold * constant(prior.authority.foothold)) @ PLANAR
    sway = (command.foot - other(command.foot) * ACROSS) * (constant(settings.sway) @ PLANAR)
    landing = clear_of(other(memory.foot), landing - sway, settings).where(stepping, landing)

    rate = settings.swing_rate * phase.swing**settings.swing_lateness * phase.pace
    rate = rate.clamp(max=1).where(stepping, settings.scripted_rate * airborne)
    move = command.foot_step.where(command.scripted, ground * (grounded * DT))
    move = move + rate * (landing - memory.foot - move)
    foot = memory.foot + move
    foot = foot + settings.planted_rate * grounded * (body.foot - foot)
    lead = constant(settings.lead_ticks) * join(move, lift - memory.lift)
    return Foot(foot, lift, airborne, (landing - body.foot)[..., 1:2], lead)
