"""A run's folder: starting it, resuming it, and leaving a policy in it."""

import math
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from mhc_core.clip import gather_clips
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_training.checkpoint import FILE_NAME, SHIPPED, Checkpoint, load_checkpoint
from mhc_training.config import Recipe
from mhc_training.export import export_policy
from mhc_training.trainer import Job
from mhc_training.workers import leads, run_workers

POLICY_NAME = "policy.onnx"


def _check(recipe: Recipe) -> None:
    ppo, network = recipe.ppo, recipe.network
    counts = {f"ppo.{name}": getattr(ppo, name) for name in ("robots", "steps", "batch", "epochs")}
    sizes = min(network.lstm, *(network.actor or [0]), *(network.critic or [0]))
    for name, value in (counts | {"samples": recipe.samples, "network sizes": sizes}).items():
        if not value > 0:
            raise MhcError(f"--{name} must be above 0, not {value}")
    if recipe.seed < 0:
        raise MhcError(f"--seed must be 0 or more, not {recipe.seed}")


def _take_up(
    run: Path, recipe: Recipe, start_from: Path | None
) -> tuple[Recipe, Checkpoint | None]:
    if (run / FILE_NAME).exists():
        start = load_checkpoint(run)
        if recipe != Recipe() and replace(recipe, network=start.recipe.network) != start.recipe:
            raise MhcError(
                f"{run} was started with other settings: resume it without any, "
                f"or name a new --run and add --start-from {run}"
            )
        return start.recipe, start
    if (run / POLICY_NAME).exists():
        raise MhcError(f"{run} holds a {POLICY_NAME} but no {FILE_NAME}: name another --run")
    if not start_from:
        return recipe, None
    start = load_checkpoint(SHIPPED if start_from == Path("shipped") else start_from)
    network = start.recipe.network
    if (network.kind, network.arms) != (recipe.network.kind, recipe.network.arms):
        raise MhcError(f"{start_from} has another network: use --recipe {start.recipe.name}")
    if start.progress.samples >= recipe.samples:
        raise MhcError(f"{start_from} has had {start.progress.samples} samples: raise --samples")
    return replace(recipe, network=network), start


def train(
    run: Path,
    recipe: Recipe,
    minutes: float | None = None,
    start_from: Path | None = None,
    workers: int | None = None,
) -> bool:
    """Returns whether it ran to the end. With no limit on samples or minutes, that is an hour."""
    _check(recipe)
    recipe, start = _take_up(run, recipe, start_from)
    minutes = minutes or (60 if math.isinf(recipe.samples) else math.inf)
    sets = recipe.curriculum.sets
    folders = [SHIPPED_CLIPS] if sets == "all" else [SHIPPED_CLIPS / f"set{name}" for name in sets]
    shipped, own = (gather_clips(map(Path, paths)).values() for paths in (folders, recipe.clips))
    job = Job(run, 60 * minutes, recipe, list(shipped), list(own), start)
    spent = start is not None and start.progress.samples >= recipe.samples
    if not leads():
        return spent or run_workers(job, workers)
    run.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(run / ".lock", timeout=0):
            finished = spent or run_workers(job, workers)
            export_policy(load_checkpoint(run), run / POLICY_NAME)
    except Timeout:
        raise MhcError(f"{run} is being trained by another process") from None
    return finished
