"""The actor and the critic. Their layers cannot tell left from right, by construction."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mhc_training.agents.tensors import join, quick


class MirrorLinear(nn.Module):
    """A layer that commutes with swapping the sides.

    It acts on the sides' sum and difference separately, at half the work of a dense layer.
    """

    def __init__(self, inputs: int, outputs: int, gain: float = 1.3) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(2, inputs, outputs) * gain / inputs**0.5 / 2)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        common, opposed = quick(self.weight).unbind()
        shared = torch.addmm(quick(self.bias), left + right, common)
        differing = (left - right) @ opposed
        return shared + differing, shared - differing

    def dense(self, blocks: int) -> Tensor:
        """As one (outputs, inputs) matrix, its outputs in `blocks` groups of left then right."""
        common, opposed = self.weight.unflatten(2, (blocks, -1))
        own, crossed = common + opposed, common - opposed
        return torch.cat([join(own, crossed), join(crossed, own)]).flatten(1).T


class MirrorMlp(nn.Module):
    def __init__(self, *sizes: int, output_gain: float) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(MirrorLinear(*pair) for pair in pairwise(sizes[:-1]))
        self.output = nn.Parameter(torch.randn(*sizes[-2:]) * output_gain / sizes[-2] ** 0.5)
        self.bias = nn.Parameter(torch.zeros(sizes[-1]))

    def forward(self, features: Tensor) -> Tensor:
        """(samples, 2, inputs) to (samples, 2, outputs)."""
        halves = quick(features).flatten(1).split(int(features.shape[-1]), -1)
        for layer in self.hidden:
            halves = tuple(nn.functional.hardswish(half) for half in layer(*halves))
        outputs = join(*(torch.addmm(self.bias, half.float(), self.output) for half in halves))
        return outputs.reshape(-1, 2, int(self.bias.shape[0]))


class MirrorLstm(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.entry = MirrorLinear(inputs, 4 * size, gain=0.7)
        self.loop = MirrorLinear(size, 4 * size, gain=0.7)

    def forward(self, steps: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """All hidden states and the last cell state. `steps` is (time, robots, 2 * inputs)."""
        layers, size = (self.entry, self.loop), int(self.loop.weight.shape[1])
        weights = [layer.dense(4).contiguous() for layer in layers]
        weights += [layer.bias.reshape(4, size).repeat(1, 2).flatten() for layer in layers]
        state = [part.reshape(1, -1, 2 * size).contiguous() for part in (hidden, cell)]
        if torch.is_grad_enabled():  # acting keeps the cell state exact
            steps, state, weights = quick(steps), [*map(quick, state)], [*map(quick, weights)]
        outputs, _, last_cell = torch.lstm(
            steps, state, weights, True, 1, 0.0, torch.is_grad_enabled(), False, False
        )
        return outputs.reshape(-1, 2, size), last_cell.reshape(-1, 2, size)


class Actor(nn.Module):
    """An LSTM reads the senses and estimates what they do not give; an MLP acts on all of it."""

    def __init__(
        self, senses: int, features: int, estimates: int, actions: int, lstm: int, *widths: int
    ) -> None:
        super().__init__()
        self.senses = senses
        self.lstm = MirrorLstm(senses, lstm)
        self.estimator = nn.Parameter(torch.zeros(lstm, estimates))
        self.head = MirrorMlp(features + lstm + estimates, *widths, actions, output_gain=0.02)
        self.log_std = nn.Parameter(torch.full((actions,), -1.2))

    def forward(
        self, features: Tensor, hidden: Tensor, cell: Tensor, steps: int = 1
    ) -> tuple[Tensor, ...]:
        """Mean actions, estimates, hidden states and the last cell state.

        `features` is (steps * robots, 2, size), one step after another.
        """
        senses = features[..., : self.senses].reshape(steps, -1, 2 * self.senses)
        hidden, cell = self.lstm(senses, hidden, cell)
        estimate = hidden.float() @ self.estimator
        seen = join(*map(quick, (features, hidden, estimate.detach())))
        return self.head(seen), estimate, hidden, cell
