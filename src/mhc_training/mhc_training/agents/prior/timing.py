"""When the robot takes a step of its own, with which leg, and how quickly."""

from typing import NamedTuple

from torch import Tensor

from mhc_core.pose import DT
from mhc_training.agents.prior.command import Command
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.outputs import Action
from mhc_training.agents.prior.settings import Prior
from mhc_training.agents.prior.sides import ACROSS, other
from mhc_training.agents.tensors import constant, join, length

_LEFT_FIRST = constant([[1e-3], [0]])  # breaks a tie


class Phase(NamedTuple):
    swing: Tensor
    landed: Tensor
    pace: Tensor


def advance(
    command: Command,
    memory: Memory,
    action: Action,
    velocity_error: Tensor,
    pressure: Tensor,
    prior: Prior,
) -> Phase:
    """One tick on. `pressure` is how far the centre of pressure would have to move."""
    settings = prior.timing
    pace = settings.pace + settings.hurry * length(velocity_error)
    pace = (pace + prior.authority.pace * action.pace).clamp(*settings.pace_range)
    tick = DT / settings.step_seconds
    # A foot that lands short of its foothold leaves a fall for the other leg to catch.
    late = (memory.swing / settings.hover_from - 1).clamp(0, 0.4) / 0.4
    waiting = settings.hover * late * (memory.miss - settings.hover_tolerance).clamp(0, 0.4)
    swing = memory.swing + memory.swing.sign() * (pace * tick) / (1 + waiting)
    lands = swing >= 1
    swing = swing.masked_fill(lands, 0)
    landed = (memory.landed * settings.landed_decay).masked_fill(lands, 1)

    misplaced = command.foot - memory.foot
    stance_error = (misplaced - other(misplaced) * ACROSS) * memory.on_both
    alarm = constant(settings.free_alarm).where(command.free, constant(settings.scripted_alarm))
    instability = length(join(pressure, stance_error) * alarm).clamp(max=settings.max_instability)
    eagerness = action.trigger - settings.settling * landed
    drive = instability + eagerness + other(eagerness) + settings.walking_drive * command.walking
    drive = drive - settings.scripted_patience * ~command.free
    due = (drive > settings.threshold) | (length(stance_error[..., :2]) > settings.worst_stance)

    reasons = join(action.trigger, landed, memory.unload, length(misplaced))
    claim = (reasons * constant(settings.claim)).sum(-1, keepdim=True) + _LEFT_FIRST
    starts = due & (claim > other(claim)) & (swing == other(swing))
    head_start = (settings.head_start * memory.lift).clamp(tick, settings.max_head_start)
    return Phase(head_start.where(starts, swing), landed, pace)
