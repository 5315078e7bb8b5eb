"""The published policy: setpoint = the directive's angle + an LSTM's offset."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mhc_core import digit, pose
from mhc_training.agents import symmetry
from mhc_training.agents.inputs import Sensors, Targets, target_range
from mhc_training.agents.tensors import constant, join, length, quick
from mhc_training.config import Aids, Network

_MOTORS, _LAYERS = len(digit.MOTORS), 2
_STATE = 2 * _MOTORS + 4

_LOW, _HIGH, _REST, _STAND = map(constant, (*target_range(), pose.REST, digit.STAND))
_ROOT, _ARMS = constant(pose.ROOT_MASK), constant(pose.ARMS)
# Each input less its usual value, times its scale, is about 1.
_USUAL = constant(
    np.hstack([digit.STAND, np.zeros(20), 1, np.zeros(43), pose.REST[pose.ROOT], pose.ROOT_MASK])
)
_STATE_SCALE = np.repeat([5, 0.7, 5, 14, 7], [20, 20, 1, 2, 1])
_SCALE = constant(
    np.hstack([_STATE_SCALE, np.repeat([2, 0.4], 20), 2, 4, 2, 6, 4, 10, np.ones(pose.SIZE)])
)
_GYRO_SCALE = 2.0
_DIRECTIVE_MIRROR = torch.block_diag(symmetry.POSE, symmetry.POSE.abs())


def _senses_mirror(aids: Aids) -> Tensor:
    state = symmetry.MOTORS, symmetry.MOTORS, symmetry.SAME, symmetry.SPIN
    return torch.block_diag(*[symmetry.SPIN] * aids.gyro, *state)


class Memory(NamedTuple):
    heading: Tensor  # where the robot should face, as a quaternion's w and z; zeros at the start
    action: Tensor
    hidden: Tensor
    cell: Tensor

    def pack(self) -> Tensor:
        return join(*self).flatten(1)


class Situation(NamedTuple):
    target: Tensor
    mask: Tensor
    memory: Memory
    features: Tensor


def _quick_layers(inputs: Tensor) -> torch.autocast:
    return torch.autocast("cpu", enabled=torch.is_grad_enabled() and quick(inputs).itemsize == 2)


class Actor(nn.Module):
    def __init__(self, lstm: int, encoding: int, aids: Aids) -> None:
        super().__init__()
        self._senses = _STATE + 3 * aids.gyro
        entry = nn.Linear(2 * pose.SIZE, encoding)
        # Joint targets first come in the last stage, and must not scramble what was learned.
        entry.weight.data *= 4 * _ROOT.repeat(2)
        self.encoder = nn.Sequential(entry, nn.ReLU())
        self.lstm = nn.LSTM(self._senses + encoding, lstm, _LAYERS)
        self._open_gates()
        self.decoder = nn.Linear(lstm, _MOTORS)
        self.decoder.weight.data *= 0.01
        self.decoder.bias.data *= 0
        self.log_std = nn.Parameter(torch.full((_MOTORS,), -2.0))
        self.estimator = nn.Linear(lstm, 3) if aids.insight else None
        self.mirrors = self._mirrors(encoding, aids) if aids.mirror else {}
        symmetry.tie(self)

    @torch.no_grad()
    def _open_gates(self) -> None:
        """As torch starts them, two layers pass on almost nothing of what the robot senses."""
        for layer in range(_LAYERS):
            weight, _, bias, _ = self.lstm.all_weights[layer]
            weight.mul_(2 + layer)
            bias.view(4, -1).add_(constant([1, -1, 0, 1])[:, None])  # in, forget, cell, out

    def _mirrors(self, encoding: int, aids: Aids) -> symmetry.Mirrors:
        hidden, code = map(symmetry.units, (self.lstm.hidden_size, encoding))
        gates, senses = torch.block_diag(*[hidden] * 4), _senses_mirror(aids)
        mirrors = {
            **symmetry.linear("encoder.0", code, _DIRECTIVE_MIRROR),
            **symmetry.linear("decoder", symmetry.MOTORS, hidden),
            **(symmetry.linear("estimator", symmetry.VECTOR, hidden) if aids.insight else {}),
            "log_std": (symmetry.MOTORS.abs(),),
        }
        for layer, inputs in enumerate([torch.block_diag(senses, code), hidden]):
            for kind, source in (("ih", inputs), ("hh", hidden)):
                mirrors[f"lstm.weight_{kind}_l{layer}"] = gates, source
                mirrors[f"lstm.bias_{kind}_l{layer}"] = (gates,)
        return mirrors

    def forward(
        self, features: Tensor, hidden: Tensor, cell: Tensor, steps: int = 1
    ) -> tuple[Tensor, ...]:
        """As our own actor's, with one view in place of two sides."""
        sizes, size = [self._senses, 2 * pose.SIZE], self.lstm.hidden_size
        state, directive = features.reshape(steps, -1, sum(sizes)).split(sizes, -1)
        before = [x.reshape(-1, _LAYERS, size).transpose(0, 1).contiguous() for x in (hidden, cell)]
        with _quick_layers(features):
            outputs, after = self.lstm(join(state, self.encoder(directive)), before)
        outputs = outputs.float().reshape(-1, 1, size)
        estimate = self.estimator(outputs) if self.estimator else outputs[..., :0]
        hidden, cell = (x.transpose(0, 1).reshape(-1, 1, _LAYERS * size) for x in after)
        return self.decoder(outputs), estimate, hidden, cell


class Critic(nn.Module):
    def __init__(self, aids: Aids, privileged: Tensor, *widths: int) -> None:
        """`privileged` is the mirror of what it knows beyond the actor's features."""
        super().__init__()
        inputs = torch.block_diag(_senses_mirror(aids), _DIRECTIVE_MIRROR, privileged)
        pairs = pairwise([len(inputs), *widths])
        layers = (layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU()))
        self.hidden, self.output = nn.Sequential(*layers), nn.Linear(widths[-1], 1)
        names = [*(f"hidden.{2 * index}" for index in range(len(widths))), "output"]
        mirrors = pairwise([inputs, *map(symmetry.units, widths), symmetry.SAME])
        self.mirrors: dict[str, tuple[Tensor, ...]] = {}
        for name, (before, after) in zip(names, mirrors, strict=True):
            self.mirrors |= symmetry.linear(name, after, before) if aids.mirror else {}

    def forward(self, inputs: Tensor) -> Tensor:
        with _quick_layers(inputs):
            hidden = self.hidden(inputs.float())
        return self.output(hidden.float())


def _turned(quaternion: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Turned about the vertical, by the angle whose half has this cosine and sine."""
    return cos * quaternion + sin * quaternion.flip(-1) * constant([-1, -1, 1, 1])


def _leashed(heading: Tensor, own: Tensor, leash: float) -> Tensor:
    """`heading`, or else the nearest within `leash` of `own`. Both are a quaternion's w and z."""
    own = own / length(own).clamp(min=1e-6)
    left = own.flip(-1) * constant([-1, 1])
    cos, sin = ((heading * axis).sum(-1, keepdim=True) for axis in (own, left))
    sin = sin.where(cos >= 0, -sin).clamp(-math.sin(leash / 2), math.sin(leash / 2))
    return (1 - sin * sin).sqrt() * own + sin * left


class PaperAgent(nn.Module):
    ahead_steps: tuple[int, ...] = ()
    target_range = target_range()

    def __init__(self, sizes: Network, kp: np.ndarray, kd: np.ndarray) -> None:
        super().__init__()
        self.kp, self.kd, self._aids = kp, kd, sizes.aids
        self.features = _STATE + 3 * sizes.aids.gyro + 2 * pose.SIZE
        self._sizes = [2, _MOTORS, _LAYERS * sizes.lstm, _LAYERS * sizes.lstm]
        self.memory_size = sum(self._sizes)
        self.actor = Actor(sizes.lstm, sizes.actor[0], sizes.aids)
        learned = sizes.arms == "learned"
        self._direct = _ARMS[pose.ANGLES] * (not learned)
        self._followed = (_ROOT + _ARMS).clamp(min=float(learned))
        self._seen = _ROOT if sizes.arms == "direct-unseen" else self._followed

    def perceive(self, sensors: Sensors, targets: Targets, flat: Tensor) -> Situation:
        target, mask, _, _ = targets
        memory = Memory(*flat[:, None].split(self._sizes, -1))
        angles, speeds, quaternion, gyro = (part[:, None] for part in sensors)
        # Each published mask gives the whole root, so a root field that is left out asks for rest.
        given = (mask * self._followed)[:, None]
        target = target[:, None].clamp(_LOW, _HIGH) * given + _REST * _ROOT * (1 - given)
        mask = torch.maximum(given, _ROOT)
        heading = memory.heading.where(length(memory.heading) > 0.5, quaternion[..., ::3])
        heading = heading / length(heading).clamp(min=1e-6)
        if self._aids.leash < math.pi:
            heading = _leashed(heading, quaternion[..., ::3], self._aids.leash)
        relative = _turned(quaternion, heading[..., :1], -heading[..., 1:])
        relative = relative.where(relative[..., :1] >= 0, -relative)
        features = join(angles, speeds, relative, target * self._seen, mask * self._seen)
        features = (features - _USUAL) * _SCALE
        if self._aids.gyro:
            features = join(gyro * _GYRO_SCALE, features)
        return Situation(target, mask, memory._replace(heading=heading), features)

    def act(self, situation: Situation, noise: Tensor | None = None) -> tuple[Tensor, Memory]:
        target, mask, memory, features = situation
        action, _, hidden, cell = self.actor(features, memory.hidden, memory.cell)
        if noise is not None:
            action = action + noise
        given = mask[..., pose.ANGLES]
        offset = _STAND * (1 - given) + action * (1 - self._direct * given)
        setpoint = target[..., pose.ANGLES] + offset
        half_turn = target[..., pose.TRAVEL][..., 2:] * (pose.DT / 2)
        heading = half_turn.cos() * memory.heading
        heading = heading + half_turn.sin() * memory.heading.flip(-1) * constant([-1, 1])
        return setpoint.flatten(1), Memory(heading, action, hidden, cell)
