"""Retargeting, file to file, on one core."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from mhc_bench.measure import Rows, at_both_sizes, cost_of
from mhc_core.clip import gather_clips
from mhc_core.files import SHIPPED_CLIPS
from mhc_retarget.readers.files import format_of, read_bytes


def _retarget(folder: Path, *flags: object) -> str:
    cost = cost_of("retarget", folder, "--out", folder / "out", "--jobs", 1, *flags)
    frames = sum(len(clip.pose) for clip in gather_clips([folder / "out"]).values())
    return f"{frames / cost.cpu_seconds:.0f} frames/CPU s, {cost.megabytes:.0f} MB"


def _copies(motion: Path, count: int) -> str:
    with TemporaryDirectory() as folder:
        for copy in range(count):
            shutil.copy(motion, Path(folder) / f"{copy}-{motion.name}")
        return _retarget(Path(folder), *["--fps", 30] * (format_of(motion) == ".npz"))


def _lengthened(take: Path, minutes: int) -> str:
    """A BVH take, played to and fro."""
    head, frame_time, motion = re.split(rb"Frames:\s*\d+\s*Frame Time:\s*(\S+)", read_bytes(take))
    rows = motion.strip().splitlines()[1:]  # the first may be a T-pose
    frames = round(60 * minutes / float(frame_time))
    with TemporaryDirectory() as folder:
        with (Path(folder) / "take.bvh").open("wb") as file:
            file.write(b"%sFrames: %d\nFrame Time: %s\n" % (head, frames, frame_time))
            file.writelines(row + b"\n" for row in islice(cycle(rows + rows[-2:0:-1]), frames))
        return _retarget(Path(folder))


def retargeting(motions: Sequence[Path] = ()) -> Rows:
    for motion in (*motions, SHIPPED_CLIPS / "authored" / "wave.toml"):
        yield at_both_sizes(f"`mhc retarget`, 1 × {motion.name}", partial(_copies, motion), 1)
        if format_of(motion) == ".bvh":
            yield at_both_sizes("the same, drawn out to 1 min", partial(_lengthened, motion), 1)
