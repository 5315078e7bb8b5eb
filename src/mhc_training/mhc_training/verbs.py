"""`mhc train` and `mhc export`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import tyro

from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_training.config import Recipe

_DEFAULT = Recipe()


def train(
    run: Path,
    minutes: float = 60,
    clips: tuple[Path, ...] = (),
    start_from: Path | None = None,
    workers: int | None = None,
    recipe: Annotated[Recipe, tyro.conf.arg(name="")] = _DEFAULT,
) -> None:
    """Train a policy, or resume the run that a folder holds.

    Args:
        run: The run's folder. It gets policy.onnx, checkpoint.pt, progress.csv and tensorboard/.
        minutes: How long to train now. Ctrl-C stops sooner and loses nothing.
        clips: Clip files or folders to learn from, beside the shipped library.
        start_from: A checkpoint, a run or "shipped": where a new run takes up from.
        workers: Processes that simulate and learn; one for each core by default.
    """
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from filelock import FileLock, Timeout

    from mhc_core.clip import gather_clips
    from mhc_training.checkpoint import FILE_NAME, SHIPPED, load_checkpoint
    from mhc_training.export import export_policy
    from mhc_training.trainer import Job
    from mhc_training.workers import run_workers

    if workers is None:
        cores = getattr(os, "sched_getaffinity", None)
        workers = len(cores(0)) if cores else os.cpu_count() or 1
    if not (minutes > 0 and workers > 0):
        raise MhcError(f"--minutes and --workers must be above 0, not {minutes} and {workers}")
    recipe = replace(recipe, clips=tuple(str(path.resolve()) for path in clips))
    start = None
    if (run / FILE_NAME).exists():
        start = load_checkpoint(run)
        if replace(recipe, network=start.recipe.network) != start.recipe and recipe != _DEFAULT:
            raise MhcError(
                f"{run} was started with other settings: resume it without any, "
                f"or name a new --run and add --start-from {run}"
            )
        recipe = start.recipe
    elif start_from:
        start = load_checkpoint(SHIPPED if start_from == Path("shipped") else start_from)
        recipe = replace(recipe, network=start.recipe.network)
    elif (run / "policy.onnx").exists():
        raise MhcError(f"{run} holds a policy.onnx but no {FILE_NAME}: name another --run")
    shipped, own = (gather_clips(map(Path, paths)) for paths in ([SHIPPED_CLIPS], recipe.clips))
    job = Job(run, 60 * minutes, recipe, list(shipped.values()), list(own.values()), start)
    run.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(run / ".lock", timeout=0):
            run_workers(job, workers)
            export_policy(load_checkpoint(run), run / "policy.onnx")
    except Timeout:
        raise MhcError(f"{run} is being trained by another process") from None
    print(run / "policy.onnx")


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
