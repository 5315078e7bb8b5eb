"""Learns the prior's numbers along with the network, from the same experience.

For a rollout each robot gets the numbers a little off. Those that did better than the critic
expected pull the numbers their way: a policy gradient on parameters in place of actions.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mhc_training.agents.prior.settings import Prior
from mhc_training.learning.ppo import averaged

_SPREAD = 0.08  # of the numbers' logarithms
# Nothing here changes what the rewards ask for, or is a safety limit.
_TUNED = {
    "restraint": "stumble turn_release",
    "timing": "pace hurry pace_range free_alarm scripted_alarm worst_stance settling claim "
    "scripted_patience head_start hover hover_from hover_tolerance",
    "placement": "capture foresight sway stride catch_up steering least_gap crossing swing_rate "
    "swing_lateness scripted_rate planted_rate arc_power lift_boost "
    "lift_speed airborne_lift airborne_arc lead_ticks",
    "balance": "stiffness damping max_pressure max_edge_pressure weight_shift share_softness "
    "share_rate max_share_step max_centring turning righting swing_slack",
}


def _scaled(prior: Prior, factors: Iterator[Any]) -> Prior:
    groups = {}
    for group, names in _TUNED.items():
        values = asdict(getattr(prior, group))
        for name in names.split():
            value = values[name]
            several = isinstance(value, tuple)
            values[name] = (
                tuple(v * next(factors) for v in value) if several else value * next(factors)
            )
        groups[group] = replace(getattr(prior, group), **values)
    return replace(prior, **groups)


class Tuner:
    def __init__(self, prior: Prior, robots: int, rate: float) -> None:
        """`rate` is the change of a logarithm in an update that leaves no doubt."""
        self.prior, self._rate = prior, rate
        tuned = (
            getattr(getattr(prior, g), n) for g, names in _TUNED.items() for n in names.split()
        )
        self._noise = torch.zeros(sum(map(np.size, tuned)), robots)

    def explore(self, boldness: float = 1) -> Prior:
        """A prior whose numbers are (robots, 1, 1) tensors."""
        logarithms = _SPREAD * boldness**0.5 * self._noise.normal_()
        return _scaled(self.prior, iter(logarithms.exp()[..., None, None]))

    def update(self, advantage: Tensor, boldness: float) -> None:
        """`advantage` is each robot's, over the whole rollout."""
        score = (advantage - advantage.mean()) / (advantage.std() + 1e-9)
        evidence = averaged(self._noise @ score) / len(score) ** 0.5  # in standard errors
        factors = (boldness * self._rate * evidence.nan_to_num().clamp(-3, 3) / 3).exp()
        self.prior = _scaled(self.prior, iter(factors.tolist()))
