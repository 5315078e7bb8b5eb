"""The network's input: each part less its usual value, and scaled to about 1."""

from functools import cache
from typing import Any

import numpy as np
from torch import Tensor

from mhc_core import digit
from mhc_training.agents.inputs import Targets
from mhc_training.agents.prior.body import Body
from mhc_training.agents.prior.command import PREVIEW, Command, preview
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.sides import ACROSS, left_part, other
from mhc_training.agents.tensors import constant, join

SENSES = 54  # the first so many feed the LSTM
_WITHOUT_PREVIEW = 133
_STAND = tuple(left_part(digit.STAND).tolist())
_SWIRL, _HARMONICS = constant([[0, 1], [-1, 0], [0, 0]]), constant(np.pi * np.arange(1, 4))

Part = tuple[Tensor, Any, Any]  # values, usual, scale


def count(frames_ahead: int) -> int:
    return _WITHOUT_PREVIEW + PREVIEW * frames_ahead


@cache
def _scaling(layout: tuple[tuple[Any, ...], ...]) -> tuple[Tensor, ...]:
    return tuple(
        constant(np.hstack([np.broadcast_to(row[column], row[0]) for row in layout]))
        for column in (1, 2)
    )


def _senses(body: Body, memory: Memory) -> list[Part]:
    moved = body.ankle - memory.ankle
    pushed = (moved[..., :2] + body.turned * (body.ankle @ _SWIRL)) * (memory.unload - 0.5)
    odometry = pushed + other(pushed) * ACROSS[:2]
    return [
        (body.angles, _STAND, 2),
        (body.speeds, 0, 0.35),
        (memory.setpoint - body.angles, 0, (4,) * 6 + (5.6,) * 4),
        (body.tilt, 0, 4),
        (body.gyro, 0, 1),
        (body.ankle, (0, 0.13, -0.9), 6),
        (body.ankle_step, 0, 75),
        (memory.unload, 0, 2),
        (memory.lift, 0, 15),
        (memory.swing, 0, 1),
        (moved, 0, 50),
        (odometry, 0, 75),
        (join(memory.foot[..., :2] - body.foot[..., :2], memory.lift - body.clearance), 0, 20),
        (memory.disturbance, 0, 12),
    ]


def features(body: Body, command: Command, memory: Memory, targets: Targets) -> Tensor:
    parts: list[Part] = [
        *_senses(body, memory),
        ((memory.swing * _HARMONICS).sin(), 0, 1),
        (memory.landed, 0, 1),
        (memory.action, 0, 1),
        ((command.angles - body.angles).where(command.given, 0.0), 0, 3),
        (command.speeds, 0, 0.35),
        (join(command.given, command.walking).float(), 0, 0.5),
        (command.goal, (0, 0, 0, 0, 0, digit.STAND_HEIGHT), (2, 3, 1, 4, 3, 6)),
        (command.goal - memory.goal, 0, (20, 20, 4, 40, 40, 80)),
        (command.goal[..., 3:5] - body.tilt, 0, 12),
        (command.heading_error, 0, 8),
        (memory.drift, 0, 12),
        (command.foot - body.foot, 0, (10, 10, 5)),
        (command.foot_step, 0, (70, 70, 30)),
        (command.lift, 0, 20),
        (memory.arm_bias[..., :2], 0, 21),
        (command.travel - command.goal[..., :3], 0, (2, 3, 1)),
        (memory.payload, 0, 15),
        (memory.recovery, 0, 2),
    ]
    if frames := int(targets.target_ahead.shape[-1]) // int(targets.target.shape[-1]):
        parts.append((preview(targets, command), 0, (7, 10, 3, 3, 1, 20, 0.5) * frames))
    layout = tuple((int(part.shape[-1]), usual, scale) for part, usual, scale in parts)
    usual, scale = _scaling(layout)
    return ((join(*(part for part, _, _ in parts)) - usual) * scale).clamp(-6, 6)
