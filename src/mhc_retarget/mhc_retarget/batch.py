"""Many sources at once: where each clip goes, and running them side by side."""

import os
import sys
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from signal import SIG_DFL, SIGINT, signal

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mhc_core.errors import MhcError
from mhc_retarget.options import Options
from mhc_retarget.pipeline import KEYFRAMES, retarget_file
from mhc_retarget.readers import FORMATS
from mhc_retarget.readers.bag import is_bag
from mhc_retarget.readers.files import format_of


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    options: Options


def name_of(source: Path) -> str:
    return source.name.lstrip(".").partition(".")[0]


def _is_clip(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"pose.npy", "names.npy", "format.npy"} <= set(archive.namelist())
    return False


def sources_in(folder: Path) -> list[Path]:
    """The motion files in and under a folder, leaving out hidden files and finished clips."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if format_of(path) in (*FORMATS, KEYFRAMES)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (path.is_dir() or _is_clip(path))
    ]


def plan_jobs(inputs: Sequence[Path], out: Path, options: Options) -> list[Job]:
    """A job for each file. Those that share a name are told apart as NAME, NAME-2, and so on."""
    sources: dict[Path, Path] = {}
    for given in inputs:
        if not (found := sources_in(given) if given.is_dir() and not is_bag(given) else [given]):
            raise MhcError(f"{given}: holds no motion files")
        sources |= {path.resolve(): path for path in found}
    if options.joint_map:
        sources.pop(options.joint_map.resolve(), None)
    own_names, taken = {name_of(path).lower() for path in sources.values()}, set()
    jobs = []
    for source in sources.values():
        if (name := name_of(source)).lower() in taken:
            numbered = (f"{name_of(source)}-{number}" for number in count(2))
            name = next(
                n for n in numbered if n.lower() not in own_names and n.lower() not in taken
            )
        taken.add(name.lower())
        jobs.append(Job(source, out / f"{name}.npz", options))
    return jobs


def _run(job: Job) -> tuple[bool, str]:
    try:
        if job.target.exists() and not _is_clip(job.target):
            raise MhcError(f"{job.source}: will not overwrite {job.target}, which is not a clip")
        with threadpool_limits(1):  # the matrices are small, and the other cores are taken
            clip, report = retarget_file(job.source, job.options)
        clip.save(job.target)
    except MhcError as error:
        return False, f"mhc: {error}"
    except Exception as error:  # whatever one file does, the rest must go on
        return False, f"mhc: {job.source}: {type(error).__name__}: {error}"
    return True, f"{job.source} -> {job.target}: {report}"


def _outcomes(jobs: Sequence[Job], workers: int) -> Iterator[tuple[bool, str]]:
    if workers <= 1:
        yield from map(_run, jobs)
        return
    # Ctrl-C ends the workers without a traceback from each.
    pool = ProcessPoolExecutor(workers, initializer=signal, initargs=(SIGINT, SIG_DFL))
    try:
        futures = {pool.submit(_run, job): job for job in jobs}
        for future in as_completed(futures):
            lost = f"mhc: {futures[future].source}: a worker died, perhaps for lack of memory"
            yield (False, lost) if future.exception() else future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_jobs(jobs: Sequence[Job], workers: int | None = None) -> int:
    """Print each job's report or its cause of failure, and return how many failed."""
    workers = min(workers or len(os.sched_getaffinity(0)), len(jobs))
    hidden = True if len(jobs) == 1 else None  # None hides it unless there is a terminal
    failures = 0
    for done, text in tqdm(_outcomes(jobs, workers), total=len(jobs), unit="file", disable=hidden):
        tqdm.write(text, file=sys.stdout if done else sys.stderr)
        failures += not done
    return failures
