"""A run's folder: starting it, resuming it, and leaving a policy in it."""

import math
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from mhc_core.clip import gather_clips
from mhc_core.errors import MhcError
from mhc_core.files import atomic, require_writable
from mhc_training.config import Recipe, differences, overlaid
from mhc_training.env.library import shipped_clips
from mhc_training.learning.trainer import Job
from mhc_training.learning.workers import leads, run_workers
from mhc_training.methods import new_agent
from mhc_training.recipes import RECIPES
from mhc_training.runs import own_recipe
from mhc_training.runs.checkpoint import FILE_NAME, Checkpoint, load_checkpoint
from mhc_training.runs.export import policy_bytes
from mhc_training.runs.migration import UNKNOWN

POLICY_NAME = "policy.onnx"


def _resumed(run: Path, recipe: Recipe) -> Checkpoint:
    start = load_checkpoint(run)
    kept = start.recipe
    # A checkpoint of format 1 has a prior of its own, and does not name its start.
    known = kept.start != UNKNOWN
    asked = replace(recipe, prior=kept.prior, start=recipe.start if known else kept.start)
    if changed := differences(asked, kept):
        raise MhcError(
            f"{run} was started with other settings ({', '.join(changed)}): resume it without "
            f"them, or name a new --run and add --start-from {run}"
        )
    copy = run / own_recipe.FILE_NAME
    if kept.digest and not (copy.is_file() and own_recipe.digest(copy) == kept.digest):
        raise MhcError(f"{copy} is gone or has changed; the run needs it as it was")
    return start


def continued(recipe: Recipe, start: Checkpoint) -> Recipe:
    """`recipe`, with the network and the prior that `start`'s weights belong to."""
    theirs = start.recipe
    if (recipe.network.kind, recipe.network.arms) != (theirs.network.kind, theirs.network.arms):
        raise MhcError(f"--start-from has another network: use --recipe {theirs.name}")
    plain = RECIPES["default" if theirs.network.kind == "prior" else "paper"]
    network = overlaid(theirs.network, recipe.network, plain.network)
    return replace(recipe, network=network, prior=overlaid(theirs.prior, recipe.prior, plain.prior))


def _begun(run: Path, recipe: Recipe, file: Path | None) -> Checkpoint | None:
    for name in (POLICY_NAME, own_recipe.FILE_NAME):
        if (run / name).exists() and not (file and (run / name).read_bytes() == file.read_bytes()):
            raise MhcError(f"{run} holds a {name} but no {FILE_NAME}: name another --run")
    if not recipe.start:
        return None
    start = load_checkpoint(Path(recipe.start))
    theirs = start.recipe
    if changed := differences(recipe.network, theirs.network, "network."):
        raise MhcError(f"--start-from fixes the network's shape: leave out {', '.join(changed)}")
    if recipe.prior.commands.ahead_steps != theirs.prior.commands.ahead_steps:
        raise MhcError("--start-from fixes the frames ahead: leave out prior.commands.ahead_steps")
    if start.progress.samples >= recipe.samples:
        raise MhcError(f"--start-from has had {start.progress.samples} samples: raise --samples")
    passed = recipe.stages_shared_with(theirs.curriculum.stages[: start.progress.passed])
    return replace(start, progress=replace(start.progress, passed=passed))


def train(
    run: Path,
    recipe: Recipe,
    minutes: float | None = None,
    workers: int | None = None,
    file: Path | None = None,
) -> bool:
    """Returns whether it ran to the end. With no limit on samples or minutes, that is an hour.

    `file` is where a new run's `recipe` came from, if that is a user's own.
    """
    recipe.check()
    require_writable(run)
    resuming, copy = (run / FILE_NAME).exists(), run / own_recipe.FILE_NAME
    start = _resumed(run, recipe) if resuming else _begun(run, recipe, file)
    if start and resuming:
        recipe, file = start.recipe, copy if start.recipe.digest else None
    own_recipe.reward_weights(recipe, file)  # faults are told once, not by every worker
    new_agent(recipe)
    minutes = minutes or (60 if math.isinf(recipe.samples) else math.inf)
    own = list(gather_clips(map(Path, recipe.clips)).values())
    job = Job(run, 60 * minutes, recipe, shipped_clips(recipe.curriculum.sets), own, start, file)
    spent = start is not None and start.progress.samples >= recipe.samples
    if not leads():
        return spent or run_workers(job, workers)
    run.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(run / ".lock", timeout=0):
            finished = spent or run_workers(job, workers)
            with atomic(run / POLICY_NAME) as scratch:
                scratch.write_bytes(policy_bytes(load_checkpoint(run)))
    except Timeout:
        raise MhcError(f"{run} is being trained by another process") from None
    return finished
