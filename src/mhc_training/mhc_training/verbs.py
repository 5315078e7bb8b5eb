"""`mhc train`, `mhc export` and `mhc experiments`."""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, get_args

import tyro

from mhc_core.errors import MhcError
from mhc_training.config import Recipe
from mhc_training.recipes import RECIPES, Name

_DEFAULT = Recipe()


def _prepare(**amounts: float | None) -> None:
    for name, amount in amounts.items():
        if amount is not None and not amount > 0:
            raise MhcError(f"--{name.replace('_', '-')} must be above 0, not {amount}")
    for library in ("OMP", "OPENBLAS", "MKL"):  # before they load: each worker has one core
        os.environ[f"{library}_NUM_THREADS"] = "1"


def train(
    run: Path,
    minutes: float | None = None,
    clips: tuple[Path, ...] = (),
    start_from: Path | None = None,
    workers: int | None = None,
    recipe: Name = "default",
    settings: Annotated[Recipe, tyro.conf.arg(name="")] = _DEFAULT,
) -> None:
    """Train a policy, or resume the run that a folder holds.

    Args:
        run: The run's folder. It gets policy.onnx, checkpoint.pt, progress.csv and tensorboard/.
        minutes: How long to train now: until --samples, or else 60. Ctrl-C loses nothing.
        clips: Clip files or folders to learn from, beside the shipped library.
        start_from: A checkpoint, a run or "shipped": where a new run takes up from.
        workers: Processes that simulate and learn; one for each core by default.
        recipe: It gives the defaults of the settings below.
    """
    _prepare(minutes=minutes, workers=workers)
    from mhc_training import runs
    from mhc_training import workers as team

    settings = replace(settings, name=recipe, clips=tuple(str(path.resolve()) for path in clips))
    runs.train(run, settings, minutes, start_from, workers)
    if team.leads():
        print(run / runs.POLICY_NAME)


def _with_the_recipes_defaults(flags: list[str]) -> Callable[..., None]:
    parser = argparse.ArgumentParser("mhc train", add_help=False, allow_abbrev=False)
    parser.add_argument("--recipe", choices=RECIPES, default="default")
    return partial(train, settings=RECIPES[parser.parse_known_args(flags)[0].recipe])


train.for_flags = _with_the_recipes_defaults  # type: ignore[attr-defined]


def export(checkpoint: Path, /, out: Path) -> None:
    """Write the policy file of a checkpoint.

    Args:
        checkpoint: A checkpoint, or the folder of a run, which may still be training.
        out: The .onnx file to write.
    """
    from mhc_training.checkpoint import load_checkpoint
    from mhc_training.export import export_policy

    if out.suffix != ".onnx":
        raise MhcError(f"{out}: a policy file's name ends in .onnx")
    export_policy(load_checkpoint(checkpoint), out)


def experiments(
    out: Path,
    samples: float,
    minor_samples: float | None = None,
    recipes: tuple[Name, ...] = get_args(Name),
    sets: tuple[Literal["A", "AB", "ABC"], ...] = ("A", "AB", "ABC"),
    episodes: int = 1,
    seconds: float = 50,
    workers: int | None = None,
) -> None:
    """Run the published comparisons, and write their tables and learning curves.

    Args:
        out: Gets a folder for each run, tables.md and curves.png. The same command resumes.
        samples: The budget of each run of default and paper.
        minor_samples: The budget of each baseline and ablation; --samples by default.
        recipes: Which to run.
        sets: What default and paper train on, a run for each. The others train on the first.
        episodes: Repeats of each directive in the evaluation.
        seconds: The length of those episodes.
        workers: Processes that simulate and learn; one for each core by default.
    """
    budgets = {"samples": samples, "minor_samples": minor_samples or samples}
    _prepare(**budgets, episodes=episodes, workers=workers)
    if not (recipes and sets and 2 <= seconds <= 600):
        raise MhcError("valid: one or more --recipes and --sets, --seconds of 2 to 600")
    from mhc_training.experiments import Protocol, conduct, plan

    planned = list(plan(recipes, sets, **budgets))
    print(conduct(out, planned, Protocol(episodes, seconds), workers))
