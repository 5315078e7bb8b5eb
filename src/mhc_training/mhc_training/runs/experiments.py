"""The published comparisons at a chosen budget: trains, evaluates, and writes tables and curves."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mhc_core.files import SHIPPED_CLIPS, atomic
from mhc_sim.evaluation import tables
from mhc_sim.evaluation.figures import FAILURES
from mhc_sim.evaluation.protocol import Protocol as Evaluation
from mhc_sim.evaluation.protocol import evaluate
from mhc_training.config import Recipe
from mhc_training.recipes import RECIPES
from mhc_training.runs import folder

_MAIN = ("default", "paper")
_COLUMNS = (FAILURES, "mpjpe_m", "drift_m", "turn_rad")
_CURVES = {"episode_steps": "steps in an episode", "reward": "reward a step"}


@dataclass(frozen=True)
class Protocol:
    episodes: int
    seconds: float


def plan(
    names: Sequence[str], sets: Sequence[str], samples: float, minor_samples: float
) -> Iterator[Recipe]:
    """The main recipes train on each of `sets`; baselines and ablations on the first."""
    for name in names:
        recipe, main = RECIPES[name], name in _MAIN
        for trained_on in sets if main else sets[:1]:
            curriculum = replace(recipe.curriculum, sets=trained_on)  # type: ignore[arg-type]
            yield replace(recipe, samples=samples if main else minor_samples, curriculum=curriculum)


def _folder(out: Path, recipe: Recipe) -> Path:
    return out / f"{recipe.name}-{recipe.curriculum.sets}"


def _measure(run: Path, tested_on: str, protocol: Protocol) -> list[str]:
    """Figures with their intervals. They are kept, so that a resumed experiment skips this."""
    kept = run / f"row-{tested_on}-{protocol.episodes}x{protocol.seconds:g}s.json"
    if not kept.exists():
        clips = [SHIPPED_CLIPS / f"set{tested_on}"]
        asked = Evaluation(clips=clips, episodes=protocol.episodes, seconds=protocol.seconds)
        figures = tables.summary(evaluate(run / folder.POLICY_NAME, asked))
        with atomic(kept) as scratch:
            scratch.write_text(json.dumps([tables.cell(name, figures[name]) for name in _COLUMNS]))
    return list(json.loads(kept.read_text()))


def _table(out: Path, recipes: Sequence[Recipe], tested_on: str, protocol: Protocol) -> str:
    rows = [["recipe", "trained on", "samples", "tested on", *_COLUMNS], ["---"] * 8]
    for recipe in recipes:
        for name in tested_on:
            label = [recipe.name, recipe.curriculum.sets, f"{recipe.samples / 1e6:g}M", name]
            rows.append([*label, *_measure(_folder(out, recipe), name, protocol)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _draw_curves(out: Path, recipes: Sequence[Recipe]) -> None:
    figure = Figure((11, 4), layout="constrained")
    panels = dict(zip(_CURVES, figure.subplots(1, len(_CURVES)), strict=True))
    samples_a_point = max(recipe.samples for recipe in recipes) / 60
    for recipe in recipes:
        run = _folder(out, recipe)
        log = np.genfromtxt(run / "progress.csv", delimiter=",", names=True, ndmin=1)
        chunks = np.array_split(log, min(len(log), math.ceil(recipe.samples / samples_a_point)))
        for name, axes in panels.items():
            samples, values = ([part[key].mean() for part in chunks] for key in ("samples", name))
            axes.plot(np.divide(samples, 1e6), values, label=run.name)
            axes.set(xlabel="million samples", ylabel=_CURVES[name])
    episodes = panels["episode_steps"]
    episodes.set_yscale("log")
    episodes.set_yticks(ticks := (50, 100, 200, 500, 1000), map(str, ticks))
    figure.legend(*episodes.get_legend_handles_labels(), loc="outside right center")
    with atomic(out / "curves.png") as scratch:
        figure.savefig(scratch)


def conduct(out: Path, recipes: Sequence[Recipe], protocol: Protocol, workers: int | None) -> str:
    """Returns the tables. Ctrl-C ends it, and the same call carries on."""
    for recipe in recipes:
        print(f"{_folder(out, recipe).name}: {recipe.samples:,.0f} samples", flush=True)
        if not folder.train(_folder(out, recipe), recipe, workers=workers):
            raise KeyboardInterrupt
    _draw_curves(out, recipes)
    first = [recipe for recipe in recipes if recipe.curriculum.sets == recipes[0].curriculum.sets]
    parts = {"Methods and ablations": _table(out, first, "A", protocol)}
    if main := [recipe for recipe in recipes if recipe.name in _MAIN]:
        parts["Training sets"] = _table(out, main, "ABC", protocol)
    text = "\n".join(f"## {title}\n\n{table}\n" for title, table in parts.items())
    with atomic(out / "tables.md") as scratch:
        scratch.write_text(text)
    return text
