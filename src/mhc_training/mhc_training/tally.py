"""Counts falls and tracking errors in training, apart for root commands and whole-body clips."""

import numpy as np
from torch import Tensor

from mhc_core.pose import DT

_GROUPS = ("commanded", "clip")


def count_step(
    valid: np.ndarray, fell: np.ndarray, commanded: np.ndarray, shoved: np.ndarray
) -> dict[str, float]:
    """`shoved` robots were pushed lately, so a fall is the push's doing."""
    counts = {"samples": valid.sum(), "push_falls": (fell & commanded & shoved).sum()}
    for name, group in zip(_GROUPS, (commanded & ~shoved, ~commanded & ~shoved), strict=True):
        counts[f"{name}_seconds"] = (valid & group).sum() * DT
        counts[f"{name}_falls"] = (fell & group).sum()
    return counts


def count_errors(
    errors: dict[str, Tensor], calm: np.ndarray, commanded: np.ndarray
) -> dict[str, float]:
    counts = {}
    for name, group in zip(_GROUPS, (calm & commanded, calm & ~commanded), strict=True):
        counts[f"{name}_robots"] = group.sum()
        for error, values in errors.items():
            counts[f"{name}/{error}"] = values.reshape(len(group), -1).numpy()[group].mean(1).sum()
    return counts


def summarise(totals: dict[str, float]) -> dict[str, float]:
    """Rates and means from the counts of all workers."""
    figures = {
        "episode_steps": totals["samples"] / max(totals["episodes"], 1),
        "blowups": totals["blowups"],
    }
    for name in _GROUPS:
        minutes, robots = totals[f"{name}_seconds"] / 60, totals[f"{name}_robots"]
        figures[f"{name}/falls_per_minute"] = totals[f"{name}_falls"] / max(minutes, 1e-9)
        errors = {key: total for key, total in totals.items() if key.startswith(f"{name}/")}
        figures |= {key: total / max(robots, 1) for key, total in errors.items()}
    return figures
