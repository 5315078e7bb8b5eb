"""Brings a checkpoint of format 1 up to date, without changing what its policy does.

Its prior is today's under other settings, and its networks lack some inputs and outputs, whose
weights are set to zero.
"""

import tomllib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_PRIOR = Path(__file__).parents[1] / "data" / "format-1-prior.toml"
UNKNOWN = "?"  # where such a run started from
_END = 10**6
_FEATURES = {44: 10, 56: 4}  # so many are missing, before these places
# For each tensor that has grown: along which axis, and where.
_GAPS = {
    "actor.lstm.entry.weight": (1, {_END: 10}),
    "actor.estimator": (1, {_END: 2}),
    "actor.head.hidden.0.weight": (1, _FEATURES | {_END: 2}),
    "actor.head.output": (1, {_END: 4}),
    "actor.head.bias": (0, {_END: 4}),
    "actor.log_std": (0, {_END: 4}),
    "critic.hidden.0.weight": (1, _FEATURES | {126: 2, _END: 8}),
}


def widened(values: Tensor, axis: int, gaps: dict[int, int], filler: float) -> Tensor:
    for place, count in sorted(gaps.items(), reverse=True):
        before, after = values.tensor_split([place], axis)
        gap = torch.full_like(values.narrow(axis, 0, count), filler)
        values = torch.cat([before, gap, after], axis)
    return values


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    recipe, weights = stored["recipe"], stored["weights"]
    recipe |= {"prior": tomllib.loads(_PRIOR.read_text()), "start": UNKNOWN}
    recipe["ppo"]["optimizer"] = "adam"
    recipe["curriculum"] |= dict.fromkeys(("flawed", "rough", "pulled", "carrying"), 0.0)
    moments = stored["optimizer"].get("state", {})
    for index, name in enumerate(weights):
        if recipe["network"]["kind"] == "prior" and name in _GAPS:
            weights[name] = widened(weights[name], *_GAPS[name], -1.2 * name.endswith("log_std"))
            if state := moments.get(index):
                variance = state["exp_avg_sq"]
                state["exp_avg"] = widened(state["exp_avg"], *_GAPS[name], 0)
                state["exp_avg_sq"] = widened(variance, *_GAPS[name], variance.mean().item())
    return stored
