"""Many sources at once: where each clip goes, and running them side by side."""

import os
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from signal import SIG_DFL, SIGINT, signal
from typing import Literal, NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mhc_core.errors import MhcError
from mhc_core.files import Output
from mhc_retarget.options import Options
from mhc_retarget.pipeline import KEYFRAMES, retarget_file
from mhc_retarget.readers import FORMATS
from mhc_retarget.readers.bag import is_bag
from mhc_retarget.readers.files import NotMotion, format_of, name_of

_MOST_LISTED = 5


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    options: Options
    overwrite: bool = False
    optional: bool = False  # found in a folder, and so it may hold something other than motion
    shared: bool = False  # the clip names its source's file, but not the folders above it


class _Outcome(NamedTuple):
    kind: Literal["done", "skipped", "failed"]
    text: str


def _is_clip(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"pose.npy", "names.npy", "format.npy"} <= set(archive.namelist())
    return False


def files_in(folder: Path) -> list[Path]:
    """In and under a folder, leaving out hidden files and finished clips."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (path.is_dir() or (format_of(path) == ".npz" and _is_clip(path)))
    ]


def _names(sources: Sequence[Path]) -> Iterator[str]:
    """Those that share a name are told apart as NAME, NAME-2, and so on."""
    own_names, taken = {name_of(path).lower() for path in sources}, set()
    for source in sources:
        if (name := name_of(source)).lower() in taken:
            numbered = (f"{name_of(source)}-{number}" for number in count(2))
            name = next(
                n for n in numbered if n.lower() not in own_names and n.lower() not in taken
            )
        taken.add(name.lower())
        yield name


def plan_jobs(
    inputs: Sequence[Path], out: Path, options: Options, overwrite: bool = False
) -> tuple[list[Job], list[Path]]:
    """A job for each file that may be motion, and the other files in the folders."""
    sources: dict[Path, Path] = {}
    others = []
    for given in inputs:
        found = [given]
        if given.is_dir() and not is_bag(given):
            files = files_in(given)
            if not (found := [file for file in files if format_of(file) in (*FORMATS, KEYFRAMES)]):
                raise MhcError(f"{given}: holds no motion files")
            others += sorted({*files} - {*found})
        sources |= {path.resolve(): path for path in found}
    if options.joint_map:
        sources.pop(options.joint_map.resolve(), None)
    jobs, paths, named = [], list(sources.values()), set(inputs)
    for source, name in zip(paths, _names(paths), strict=True):
        target = out / f"{name}.npz"
        may_replace = overwrite and target.resolve() not in sources  # never another job's input
        jobs.append(Job(source, target, options, may_replace, optional=source not in named))
    return jobs, others


def tell_skipped(files: Sequence[Path]) -> None:
    if files:
        more = f", and {len(files) - _MOST_LISTED} more" * (len(files) > _MOST_LISTED)
        print(f"skipped, as no motion format: {', '.join(map(str, files[:_MOST_LISTED]))}{more}")


def _run(job: Job) -> _Outcome:
    try:
        output = Output(job.target, "retarget", [job.source], overwrite=job.overwrite)
        with threadpool_limits(1):  # the matrices are small, and the other cores are taken
            clip, report = retarget_file(job.source, job.options)
        if job.shared and clip.origin:
            clip = replace(clip, origin=replace(clip.origin, source=job.source.name))
        with output.writing() as scratch:
            clip.save(scratch)
    except MhcError as error:
        if job.optional and isinstance(error, NotMotion):
            return _Outcome("skipped", f"skipped {error}")
        return _Outcome("failed", f"mhc: {error}")
    except Exception as error:  # whatever one file does, the rest must go on
        return _Outcome("failed", f"mhc: {job.source}: {type(error).__name__}: {error}")
    return _Outcome("done", f"{job.source} -> {job.target}: {report}")


def _outcomes(jobs: Sequence[Job], workers: int) -> Iterator[_Outcome]:
    if workers <= 1:
        yield from map(_run, jobs)
        return
    # A forked worker need not import Drake again. Ctrl-C ends each without a traceback.
    start = get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(workers, start, initializer=signal, initargs=(SIGINT, SIG_DFL))
    try:
        futures = {pool.submit(_run, job): job for job in jobs}
        for future in as_completed(futures):
            lost = f"mhc: {futures[future].source}: a worker died, perhaps for lack of memory"
            yield _Outcome("failed", lost) if future.exception() else future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_jobs(jobs: Sequence[Job], workers: int | None = None) -> int:
    """Print each job's report or its cause of failure, and return how many failed."""
    if workers is not None and workers < 1:
        raise MhcError(f"--jobs is {workers}; it must be 1 or more")
    workers = min(workers or os.cpu_count() or 1, len(jobs))
    hidden = True if len(jobs) == 1 else None  # None hides it unless there is a terminal
    tally = Counter[str]()
    for kind, text in tqdm(_outcomes(jobs, workers), total=len(jobs), unit="file", disable=hidden):
        tqdm.write(text, file=sys.stderr if kind == "failed" else sys.stdout)
        tally[kind] += 1
    if tally.keys() == {"skipped"}:
        raise MhcError(f"{jobs[0].source.parent}: holds no motion files")
    return tally["failed"]
