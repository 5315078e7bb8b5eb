"""The published policy: setpoint = the directive's angle + an LSTM's offset."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mhc_core import digit, pose
from mhc_training.agents.inputs import Sensors, Targets, target_range
from mhc_training.agents.tensors import constant, join, length, quick
from mhc_training.config import Network

_MOTORS, _LAYERS = len(digit.MOTORS), 2
_STATE = 2 * _MOTORS + 4
FEATURES = _STATE + 2 * pose.SIZE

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
    def __init__(self, lstm: int, encoding: int) -> None:
        super().__init__()
        entry = nn.Linear(2 * pose.SIZE, encoding)
        # Joint targets first come in the last stage, and must not scramble what was learned.
        entry.weight.data *= _ROOT.repeat(2)
        self.encoder = nn.Sequential(entry, nn.ReLU())
        self.lstm = nn.LSTM(_STATE + encoding, lstm, _LAYERS)
        self.decoder = nn.Linear(lstm, _MOTORS)
        self.decoder.weight.data *= 0.01
        self.decoder.bias.data *= 0
        self.log_std = nn.Parameter(torch.full((_MOTORS,), -2.0))

    def forward(
        self, features: Tensor, hidden: Tensor, cell: Tensor, steps: int = 1
    ) -> tuple[Tensor, ...]:
        """As our own actor's, with one view in place of two sides, and no estimates."""
        state, directive = features.reshape(steps, -1, FEATURES).split([_STATE, 2 * pose.SIZE], -1)
        size = self.lstm.hidden_size
        before = [x.reshape(-1, _LAYERS, size).transpose(0, 1).contiguous() for x in (hidden, cell)]
        with _quick_layers(features):
            outputs, after = self.lstm(join(state, self.encoder(directive)), before)
        mean = self.decoder(outputs.float()).reshape(-1, 1, _MOTORS)
        hidden, cell = (x.transpose(0, 1).reshape(-1, 1, _LAYERS * size) for x in after)
        return mean, mean[..., :0], hidden, cell


class Critic(nn.Module):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        layers = (layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU()))
        self.hidden, self.output = nn.Sequential(*layers), nn.Linear(sizes[-1], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        with _quick_layers(inputs):
            hidden = self.hidden(inputs.float())
        return self.output(hidden.float())


def _turned(quaternion: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Turned about the vertical, by the angle whose half has this cosine and sine."""
    return cos * quaternion + sin * quaternion.flip(-1) * constant([-1, -1, 1, 1])


class PaperAgent(nn.Module):
    ahead_steps: tuple[int, ...] = ()
    features, target_range = FEATURES, target_range()

    def __init__(self, sizes: Network, kp: np.ndarray, kd: np.ndarray) -> None:
        super().__init__()
        self.kp, self.kd = kp, kd
        self._sizes = [2, _MOTORS, _LAYERS * sizes.lstm, _LAYERS * sizes.lstm]
        self.memory_size = sum(self._sizes)
        self.actor = Actor(sizes.lstm, sizes.actor[0])
        learned = sizes.arms == "learned"
        self._direct = _ARMS[pose.ANGLES] * (not learned)
        self._followed = (_ROOT + _ARMS).clamp(min=float(learned))
        self._seen = _ROOT if sizes.arms == "direct-unseen" else self._followed

    def perceive(self, sensors: Sensors, targets: Targets, flat: Tensor) -> Situation:
        target, mask, _, _ = targets
        memory = Memory(*flat[:, None].split(self._sizes, -1))
        angles, speeds, quaternion = (part[:, None] for part in sensors[:3])
        # Each published mask gives the whole root, so a root field that is left out asks for rest.
        given = (mask * self._followed)[:, None]
        target = target[:, None].clamp(_LOW, _HIGH) * given + _REST * _ROOT * (1 - given)
        mask = torch.maximum(given, _ROOT)
        heading = memory.heading.where(length(memory.heading) > 0.5, quaternion[..., ::3])
        heading = heading / length(heading).clamp(min=1e-6)
        relative = _turned(quaternion, heading[..., :1], -heading[..., 1:])
        relative = relative.where(relative[..., :1] >= 0, -relative)
        features = join(angles, speeds, relative, target * self._seen, mask * self._seen)
        return Situation(
            target, mask, memory._replace(heading=heading), (features - _USUAL) * _SCALE
        )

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
