"""`mhc train`, `mhc teach`, `mhc export` and `mhc experiments`."""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, get_args

import tyro

from mhc_core.errors import MhcError
from mhc_core.files import Output, require_writable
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
    recipe: str | None = None,
    settings: Annotated[Recipe, tyro.conf.arg(name="")] = _DEFAULT,
) -> None:
    """Train a policy, or resume the run that a folder holds.

    Args:
        run: The run's folder. It gets policy.onnx, checkpoint.pt, progress.csv and tensorboard/.
        minutes: How long to train now: until --samples, or else 60. Ctrl-C loses nothing.
        clips: Clip files or folders to learn from, beside the shipped library.
        start_from: A checkpoint, a run or "shipped": where a new run takes up from.
        workers: Processes that simulate and learn; one for each core by default.
        recipe: It gives the defaults of the settings below: a .py file of your own, or default,
            paper, locomotion-offsets, locomotion-train, no-curriculum or loco-mask.
    """
    _prepare(minutes=minutes, workers=workers)
    from mhc_training.learning.workers import leads
    from mhc_training.runs import folder
    from mhc_training.runs.checkpoint import find_checkpoint

    if clips:
        settings = replace(settings, clips=tuple(str(path.resolve()) for path in clips))
    if start_from:
        settings = replace(settings, start=str(find_checkpoint(start_from)))
    file = Path(recipe) if recipe and recipe not in RECIPES else None
    folder.train(run, settings, minutes, workers, file)
    if leads():
        print(run / folder.POLICY_NAME)


def _defaults(run: Path, recipe: str | None, start_from: Path | None) -> Recipe:
    """What the run would use without more flags, so that any flag that it cannot obey shows."""
    from mhc_training.runs import folder, own_recipe
    from mhc_training.runs.checkpoint import FILE_NAME, load_checkpoint

    if recipe and recipe not in RECIPES and not recipe.lower().endswith(".py"):
        raise MhcError(f"--recipe {recipe}; valid: a .py file, {', '.join(RECIPES)}")
    named = RECIPES.get(recipe or "default") or own_recipe.read_recipe(Path(str(recipe)))
    if (run / FILE_NAME).exists():
        kept = load_checkpoint(run).recipe
        name = kept.name if kept.digest and named.digest else named.name  # the run's copy will do
        return replace(kept, name=name, digest=named.digest) if recipe else kept
    if not start_from:
        return named
    start = load_checkpoint(start_from)
    if start.recipe.digest and not recipe:
        raise MhcError(
            f"{start_from} was trained by {start.recipe.name}: say which --recipe goes on from it"
        )
    return folder.continued(named, start)


def _with_the_recipes_defaults(flags: list[str]) -> Callable[..., None]:
    parser = argparse.ArgumentParser("mhc train", add_help=False, allow_abbrev=False)
    parser.add_argument("--recipe")
    parser.add_argument("--run", type=Path)
    parser.add_argument("--start-from", "--start_from", type=Path)
    known = parser.parse_known_args(flags)[0]
    if not known.run:  # --help stays quick
        return partial(train, settings=RECIPES.get(known.recipe, _DEFAULT))
    _prepare()
    return partial(train, settings=_defaults(**vars(known)))


train.for_flags = _with_the_recipes_defaults  # type: ignore[attr-defined]


def teach(
    inputs: list[Path], /, run: Path, minutes: float = 15, workers: int | None = None
) -> None:
    """Teach the shipped policy new motions, and say whether that helped.

    Args:
        inputs: Clips, motion files or videos, or folders of them.
        run: The folder that gets policy.onnx. The same command teaches on.
        minutes: How long to train. The comparison that follows takes a few more.
        workers: Processes that simulate and learn; one for each core by default.
    """
    _prepare(minutes=minutes, workers=workers)
    if not inputs:
        raise MhcError("name at least one motion to teach")
    require_writable(run)
    from mhc_training.runs import teaching

    print(teaching.teach(inputs, run, minutes, workers))


def export(checkpoint: Path, /, out: Path, overwrite: bool = False) -> None:
    """Write the policy file of a checkpoint.

    Args:
        checkpoint: A checkpoint, or the folder of a run, which may still be training.
        out: The .onnx file to write.
        overwrite: Replace a file that came from something else.
    """
    output = Output(out, "export", [checkpoint], [".onnx"], overwrite)
    from mhc_training.runs.checkpoint import load_checkpoint
    from mhc_training.runs.export import policy_bytes

    graph = policy_bytes(load_checkpoint(checkpoint))
    with output.writing() as scratch:
        scratch.write_bytes(graph)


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
    budgets = {
        "samples": samples,
        "minor_samples": samples if minor_samples is None else minor_samples,
    }
    _prepare(**budgets, episodes=episodes, workers=workers)
    if minor_samples is not None and set(recipes) <= {"default", "paper"}:
        raise MhcError("--minor-samples needs a baseline or an ablation among --recipes")
    if not (recipes and sets and 2 <= seconds <= 600):
        raise MhcError("valid: one or more --recipes and --sets, --seconds of 2 to 600")
    require_writable(out)
    from mhc_training.runs.experiments import Protocol, conduct, plan

    planned = list(plan(recipes, sets, **budgets))
    print(conduct(out, planned, Protocol(episodes, seconds), workers))
