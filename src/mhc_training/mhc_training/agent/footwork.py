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
from mhc_training.agent import leg
from mhc_training.agent.memory import Memory
from mhc_training.agent.perception import ACROSS, Body, Wish
from mhc_training.agent.sides import approach, blend, constant, join, length, other

STEP_SECONDS, STEP_HEIGHT = 0.38, 0.08
_CAPTURE_SECONDS = 0.27  # a foot lands this far ahead for each m/s of unwanted velocity
_NARROWEST = 0.14  # between the ankles
_LEAD_TICKS = 2.5  # planned motion is sent this far ahead, to overcome the drives' damping
_LIFT_STEP, _LOAD_STEP = constant([1.3 * DT]), constant([0.2])
_LEFT_FIRST = constant([[1e-3], [0]])
_TWIST = constant([1, 1, 0.25])  # metres of misplacement for x, y and yaw


class Footwork(NamedTuple):
    foot: Tensor
    lift: Tensor
    load: Tensor
    swing: Tensor
    fatigue: Tensor
    aim: Tensor  # x, y, hip yaw and lift to send to the leg
    airborne: Tensor


def _airborne(lift: Tensor) -> Tensor:
    return (lift / 0.015).clamp(0, 1)


def _time_steps(
    wish: Wish, memory: Memory, surplus: Tensor, urge: Tensor, pace: Tensor
) -> tuple[Tensor, Tensor]:
    """Each leg's swing progress and fatigue, one tick on."""
    swing = memory.swing + memory.swing.sign() * pace * (DT / STEP_SECONDS)
    landed = (swing >= 1).float()
    swing, fatigue = swing * (1 - landed), torch.maximum(memory.fatigue * 0.93, landed)

    airborne = _airborne(memory.lift) * wish.scripted * (1 - fatigue)
    misplaced = (wish.anchor - memory.foot) * _TWIST
    askew = length(misplaced - other(misplaced) * ACROSS) * (1 - airborne) * (1 - other(airborne))
    upset = torch.maximum(length(surplus) / 0.15, askew / 0.05)
    patience = 1 + 0.4 * (wish.scripted + other(wish.scripted))
    urge = 1.5 * urge + (upset / patience).clamp(max=3.5) - 2 + 4 * wish.walking
    claim = urge + 4 * airborne - 3 * fatigue - 2 * memory.load + 3 * length(misplaced) + _LEFT_FIRST
    wanted = torch.maximum(urge, other(urge)) > 0
    starts = wanted & (claim > other(claim)) & (swing + other(swing) == 0)
    return swing + starts.float() * (DT / STEP_SECONDS + 0.35 * airborne), fatigue


def _share_weight(wish: Wish, memory: Memory, grounded: Tensor) -> Tensor:
    across = constant([1, -1])
    far = other(wish.anchor[..., :2]) * across
    stance = wish.anchor[..., :2] - far
    towards = ((leg.balance_point(wish.goal[..., 3:5]) - far) * stance).sum(-1, keepdim=True)
    claim = grounded * (towards / (length(stance).square() + 1e-4)).clamp(0.15, 0.85) + 1e-4
    return approach(memory.load, claim / (claim + other(claim)), _LOAD_STEP)


def plan(
    body: Body, wish: Wish, memory: Memory, velocity: Tensor, urge: Tensor, pace: Tensor
) -> Footwork:
    wanted, turn = wish.goal[..., :2], wish.goal[..., 2:3] + 2 * wish.heading_error
    surplus = (velocity - wanted).clamp(-1.8, 1.8)
    swing, fatigue = _time_steps(wish, memory, surplus, urge, pace)
    stepping = swing.sign()
    arc = STEP_HEIGHT * (np.pi * swing).sin().square()
    lift = approach(memory.lift, arc + wish.lift * (1 - stepping - other(stepping)), _LIFT_STEP)
    unloaded = (torch.minimum(swing, 1 - swing) / 0.12).clamp(max=1)
    airborne = torch.maximum(_airborne(lift), unloaded)
    load = _share_weight(wish, memory, 1 - airborne)

    x, y, _ = memory.foot.split(1, -1)
    ground_velocity = join(turn * join(y, -x) - wanted, turn)
    landing = wish.anchor - ground_velocity * ((1 - wish.scripted) * (STEP_SECONDS / 2))
    landing = landing + join(surplus * _CAPTURE_SECONDS, 0 * x) + stepping * constant([0, -0.045, 0])
    landing_x, landing_y, landing_yaw = landing.split(1, -1)
    landing_y = torch.maximum(landing_y, torch.minimum(_NARROWEST - other(y), wish.anchor[..., 1:2]))
    pull = blend(0.15 * airborne, (0.45 * swing + 0.05) * swing * pace, stepping)
    move = blend(ground_velocity * (DT * (1 - airborne)), wish.anchor_step, wish.scripted)
    move = move + pull * (join(landing_x, landing_y, landing_yaw) - memory.foot - move)
    foot = blend(memory.foot + move, body.foot, 0.2 * (1 - airborne))

    # On two feet, draw the body to where the directive has it between them.
    offset = wish.anchor - foot
    centring = (offset + other(offset) * ACROSS).clamp(-0.16, 0.16)
    centring = centring * (1.2 * load * (1 - load) * (1 - wish.walking))
    aim = join(foot + centring, lift) + _LEAD_TICKS * join(move, lift - memory.lift)
    return Footwork(foot, lift, load, swing, fatigue, aim, airborne)
