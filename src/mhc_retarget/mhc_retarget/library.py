"""Rebuilding the shipped sets from the CMU takes that their manifest names."""

import csv
from pathlib import Path

from mhc_core.files import SHIPPED_CLIPS
from mhc_retarget.batch import Job, name_of, sources_in
from mhc_retarget.options import Options
from mhc_retarget.readers import READABLE
from mhc_retarget.readers.files import format_of

MANIFEST = SHIPPED_CLIPS / "manifest.csv"


def library_jobs(cmu: Path, out: Path) -> tuple[list[Job], list[str]]:
    """The jobs for the takes found under `cmu`, and the names of the takes that are not there."""
    files = {name_of(path): path for path in sources_in(cmu) if format_of(path) in READABLE}
    jobs, missing = [], set()
    for row in csv.DictReader(MANIFEST.read_text().splitlines()):
        target = out / f"{row['clip']}.npz"
        if excerpt := files.get(target.stem):  # already cut, and named as the clip is
            jobs.append(Job(excerpt, target, Options()))
        elif take := files.get(row["take"]):
            jobs.append(
                Job(take, target, Options(start=float(row["start"]), end=float(row["end"])))
            )
        else:
            missing.add(row["take"])
    return jobs, sorted(missing)
