"""`mhc retarget` and `mhc library`."""

from pathlib import Path
from typing import Annotated

import tyro

from mhc_core.errors import MhcError
from mhc_core.files import require_writable
from mhc_retarget.options import Options

_DEFAULTS = Options()


def retarget(
    inputs: list[Path],
    /,
    out: Path,
    options: Annotated[Options, tyro.conf.arg(name="")] = _DEFAULTS,
    jobs: int | None = None,
    overwrite: bool = False,
) -> int:
    """Turn human motion or keyframes into clips that Digit can follow.

    Args:
        inputs: Motion files, videos or keyframes, folders of them, or bags of poses.
        out: The folder that gets a NAME.npz for each.
        jobs: How many files at once. The default is one for each core.
        overwrite: Replace a file that came from something else.
    """
    from mhc_retarget.batch import plan_jobs, run_jobs, tell_skipped
    from mhc_retarget.readers.joints import read_joint_map

    if not inputs:
        raise MhcError("name at least one file or folder to retarget")
    read_joint_map(options.joint_map)  # a fault in it is said once, not for every file
    require_writable(out)
    planned, others = plan_jobs(inputs, out, options, overwrite)
    tell_skipped(others)
    return min(run_jobs(planned, jobs), 1)


def library(cmu: Path, /, out: Path, jobs: int | None = None, overwrite: bool = False) -> int:
    """Rebuild the shipped clip sets from your own copy of the CMU takes.

    Args:
        cmu: A folder with the takes as BVH or FBX, named as CMU does: 144_13.bvh, for example.
        out: The folder that gets setA/, setB/, setC/, extra/ and held-out/.
        jobs: How many files at once. The default is one for each core.
        overwrite: Replace a file that came from something else.
    """
    from mhc_retarget.batch import run_jobs
    from mhc_retarget.library import library_jobs

    if not cmu.is_dir():
        raise MhcError(f"{cmu}: no such folder")
    require_writable(out)
    found, missing = library_jobs(cmu, out, overwrite)
    failures = run_jobs(found, jobs)
    if missing:
        raise MhcError(f"{cmu}: lacks the takes {', '.join(missing)}")
    return min(failures, 1)
