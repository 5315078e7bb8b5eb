"""Counts falls and tracking errors in training, apart for each kind of trial."""

import numpy as np
from torch import Tensor

from mhc_core.pose import DT
from mhc_training.env.world import World

Groups = dict[str, np.ndarray]
_CALM = ("commanded", "clip")  # the groups whose errors are counted


def groups(world: World, commanded: np.ndarray, shoved: np.ndarray) -> Groups:
    calm = ~shoved & ~world.burdened
    return {
        "commanded": commanded & calm,
        "clip": ~commanded & calm,
        "shoved_clip": ~commanded & shoved & ~world.burdened,
        "flawed": world.burdened & ~world.commanded_only,
        "rough": world.terrain.rough,
        "pulled": world.forces.pulled,
    }


def count_step(
    valid: np.ndarray, fell: np.ndarray, groups: Groups, shoved: np.ndarray
) -> dict[str, float]:
    """`shoved` robots have no other trouble, so a fall is the shove's doing."""
    counts = {"samples": valid.sum(), "push_falls": (fell & shoved).sum()}
    for name, group in groups.items():
        counts[f"{name}_seconds"] = (valid & group).sum() * DT
        counts[f"{name}_falls"] = (fell & group).sum()
    return counts


def count_errors(errors: dict[str, Tensor], alive: np.ndarray, groups: Groups) -> dict[str, float]:
    counts = {}
    for name in _CALM:
        group = groups[name] & alive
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
    for name in (key.removesuffix("_seconds") for key in totals if key.endswith("_seconds")):
        minutes, robots = totals[f"{name}_seconds"] / 60, totals.get(f"{name}_robots", 0)
        figures[f"{name}/falls_per_minute"] = totals[f"{name}_falls"] / max(minutes, 1e-9)
        errors = {key: total for key, total in totals.items() if key.startswith(f"{name}/")}
        figures |= {key: total / max(robots, 1) for key, total in errors.items()}
    return figures
