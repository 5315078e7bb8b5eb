"""Rebuilding the shipped sets from the CMU takes that their manifest names."""

from pathlib import Path

from mhc_retarget.batch import Job, files_in
from mhc_retarget.manifest import excerpts
from mhc_retarget.options import Options
from mhc_retarget.readers import READABLE
from mhc_retarget.readers.files import format_of, name_of


def library_jobs(cmu: Path, out: Path, overwrite: bool) -> tuple[list[Job], list[str]]:
    """The jobs for the takes found under `cmu`, and the names of the takes that are not there."""
    files = {name_of(path): path for path in files_in(cmu) if format_of(path) in READABLE}
    jobs, missing = [], set()
    for clip, take, seconds in excerpts():
        if source := files.get(clip.name):  # already cut, and named as the clip is
            options = Options()
        elif source := files.get(take):
            options = Options(start=seconds["start"], end=seconds["end"])
        else:
            missing.add(take)
            continue
        jobs.append(Job(source, out / f"{clip}.npz", options, overwrite, shared=True))
    return jobs, sorted(missing)
