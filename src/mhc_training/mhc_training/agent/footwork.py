"""Where the prior puts the feet, and how it shares the weight between them.

A planted foot is left where it is. A foot moves either because the directive lifts it, or in a
step of the robot's own: to walk, to catch a push, or to mend its stance. The network sways when
such a step starts, which leg takes it and how quick it is.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core.pose import DT
from mhc_training.agent.memory import Memory
from mhc_training.agent.perception import ACROSS, Body, Wish
from mhc_training.agent.sides import approach, constant, join, length, other

_STEP_SECONDS, _STEP_HEIGHT = 0.38, 0.085
_TICK = DT / _STEP_SECONDS
_CAPTURE = 0.27 * constant([[1, 0, 0], [0, 1, 0]])  # metres of foothold for each m/s too many
_SWAY = constant([0.15, 0.17, 0])  # on one foot the body falls towards the other, widening a step
_TURN = torch.arange(6) == 2
_LEAD_TICKS = constant([3, 3, 3, 1.5])  # planned motion is sent ahead, against the drives' damping

# A foothold is 0.14 m or more to the side of the other foot, or else crosses well in front of it.
_APART, _LEAST_LANDING = constant([0, -1, 0]), constant([-9, 0.14, -9])
_CROSSING, _CROSSES_BEYOND = constant([0.28, 0, 0]), 0.12
# The ground's velocity under a foot is turn * (y, -x, 0) + (-vx, -vy, turn).
_SWIRL, _SLIDE = constant([[0, -1, 0], [1, 0, 0], [0, 0, 0]]), constant([-1, -1, 1])
# How far the centre of pressure must move, for a body that is out of place or too fast.
_PRESSURE = constant([[1.3, 0], [0, 1.3], [0, 0], [0.5, 0], [0, 0.4]])
# What makes a step due: that distance in x and y, and the feet's misfit in x, y and yaw.
_UPSET_WHEN_FREE = constant([11, 13, 20, 20, 5])
_UPSET_WHEN_SCRIPTED = constant([7.5, 9.5, 10, 10, 2.5])
_WORST_STANCE = 0.2  # m of misfit that is mended whatever the network, which looks a second ahead
# Which leg takes it: the network's choice, the fresher, the less loaded, the more misplaced.
_CLAIM = constant([[1.5], [-4], [4], [3]])
_LEFT_FIRST = constant([[1e-3], [0]])


class Footwork(NamedTuple):
    foot: Tensor
    lift: Tensor
    unload: Tensor
    swing: Tensor
    fatigue: Tensor
    aim: Tensor  # x, y, hip yaw and lift to send to the leg
    airborne: Tensor
    toewards: Tensor  # how far ahead of the ankle the sole should press


def _tempered(wish: Wish, heed: Tensor) -> Wish:
    """The less they `heed` the directive, the more the feet go for a plain stance."""
    home = wish.stance @ torch.eye(2, 3)
    return wish._replace(
        anchor=home + heed * (wish.anchor - home),
        anchor_step=wish.anchor_step * heed,
        lift=wish.lift * heed,
        heading_error=wish.heading_error * heed,
        goal=wish.goal * heed.where(_TURN, 1.0),
    )


def _time_steps(
    wish: Wish, memory: Memory, upsets: Tensor, urge: Tensor, tick: Tensor, misplaced: Tensor
) -> tuple[Tensor, Tensor]:
    """Each leg's swing progress and fatigue, one tick on."""
    swing = memory.swing + memory.swing.sign() * tick
    landed = swing >= 1
    swing, fatigue = swing.masked_fill(landed, 0), (memory.fatigue * 0.93).masked_fill(landed, 1)
    upset = length(upsets * _UPSET_WHEN_FREE.where(wish.free, _UPSET_WHEN_SCRIPTED))
    eagerness = urge - 0.6 * fatigue  # a step that has just landed gets time to take effect
    due = wish.walking | (upset.clamp(max=4) + eagerness + other(eagerness) > 2)
    due = due | (length(upsets[..., 2:4]) > _WORST_STANCE)
    claim = join(urge, fatigue, memory.unload, length(misplaced)) @ _CLAIM + _LEFT_FIRST
    starts = due & (claim > other(claim)) & (swing == other(swing))
    head_start = (6 * memory.lift).clamp(_TICK, 0.4)  # for a foot that is already up
    return head_start.where(starts, swing), fatigue


def _foothold(wish: Wish, memory: Memory, landing: Tensor) -> Tensor:
    """Where a step of the robot's own ends."""
    landing = landing - _SWAY * (wish.anchor - other(wish.anchor) * ACROSS)
    beside = torch.maximum(landing, other(memory.foot) * _APART + _LEAST_LANDING)
    return (landing + _CROSSING).where(length(beside - landing) > _CROSSES_BEYOND, beside)


def plan(
    body: Body, wish: Wish, memory: Memory, surplus: Tensor, urge: Tensor, pace: Tensor
) -> Footwork:
    """`surplus` is the base's velocity less the goal's; `pace` is 0 for a usual step."""
    wish = _tempered(wish, 1 - memory.caution)
    misplaced = wish.anchor - memory.foot
    ahead = (misplaced * (0.5 - memory.unload)).masked_fill(wish.walking, 0)
    ahead = ahead + other(ahead) * ACROSS  # the body, of its place over the feet
    pressure = join(ahead, surplus) @ _PRESSURE
    on_both = 1 - 4 * memory.unload.square()
    upsets = join(pressure, (misplaced - other(misplaced) * ACROSS) * on_both)
    pace = (0.85 + 0.5 * length(surplus) + 0.4 * pace).clamp(0.6, 2)
    swing, fatigue = _time_steps(wish, memory, upsets, urge, pace * _TICK, misplaced)
    stepping, arc = swing.bool(), (np.pi * swing).sin()
    lift = (_STEP_HEIGHT * arc * arc).where(stepping | other(stepping), wish.lift)
    lift = approach(memory.lift, lift, 1.3 * DT)
    airborne = torch.maximum(lift / 0.015, 3 * arc).clamp(max=0.999)
    grounded = 1 - airborne

    toewards, sideways = pressure.clamp(-0.08, 0.08).split(1, -1)
    # The nearer a planted foot is to the balance point, the more of the weight it takes.
    claim = (
        grounded * other(length(wish.anchor[..., :2] - wish.balance) + 0.03) * (1 + 8 * sideways)
    )
    # Only part of the way, or the weight and the estimate of velocity set each other buzzing.
    shift = 0.6 * (0.5 - claim / (claim + other(claim)) - memory.unload)
    unload = memory.unload + shift.clamp(-0.2, 0.2)

    travel = wish.goal[..., :3] + wish.heading_error * constant([0, 0, 2])
    ground = travel[..., 2:] * (memory.foot @ _SWIRL) + travel * _SLIDE
    landing = wish.anchor.where(wish.scripted, wish.anchor - ground * (_STEP_SECONDS / 2))
    landing = landing + surplus @ _CAPTURE
    landing = _foothold(wish, memory, landing).where(stepping, landing)
    pull = (0.5 * swing * swing * pace).where(stepping, 0.15 * airborne)
    move = wish.anchor_step.where(wish.scripted, ground * (grounded * DT))
    move = move + pull * (landing - memory.foot - move)
    foot = memory.foot + move
    foot = foot + 0.2 * grounded * (body.foot - foot)

    # On two feet, draw the body to where the directive has it between them.
    centring = ahead.clamp(-0.03, 0.03) * on_both
    turning = wish.heading_error * grounded * constant([0, 0, 0.6])
    aim = join(foot + centring + turning, lift) + _LEAD_TICKS * join(move, lift - memory.lift)
    return Footwork(foot, lift, unload, swing, fatigue, aim, airborne, toewards)
