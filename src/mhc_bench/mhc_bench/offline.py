"""Simulation, evaluation, training and retargeting: whatever runs as fast as it can."""

import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from mhc_bench.measure import MHC, Rows, at_both_sizes, cost_of
from mhc_core import pose
from mhc_core.clip import Clip, clip_files, find_clip, gather_clips, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_retarget.readers.files import format_of, read_bytes
from mhc_training.config import Ppo


def simulation() -> Rows:
    wave = load_clip(find_clip("wave")).pose

    def measure(seconds: int) -> str:
        with TemporaryDirectory() as folder:
            frames = np.resize(wave, (seconds * pose.RATE_HZ, pose.SIZE))
            Clip.of(frames).save(clip := Path(folder) / "clip.npz")
            return f"{seconds / cost_of('play', clip, '--headless').seconds:.1f} × real time"

    yield at_both_sizes("`mhc play --headless`, 10 s", measure, 10)


def evaluation() -> Rows:
    def measure(clips: int) -> str:
        files = clip_files(SHIPPED_CLIPS / "setA")[:clips]
        cost = cost_of("eval", "--seconds", 10, "--clips", *files)
        return f"{3 * clips * 10 / cost.seconds:.0f} × real time, {cost.megabytes:.0f} MB"

    yield at_both_sizes("`mhc eval`, 6 episodes of 10 s", measure, 2)


def training() -> Rows:
    def measure(robots: int) -> str:
        with TemporaryDirectory() as run:
            flags = ["--run", run, "--minutes", "0.5", "--ppo.robots", str(robots)]
            command = [*MHC, "train", "--start-from", "shipped", *flags]
            trainer, memory = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
            while trainer.poll() is None:
                family = (trainer, *trainer.children())
                memory = max(memory, sum(process.memory_info().rss for process in family))
                time.sleep(2)
            if trainer.returncode:
                raise MhcError("`mhc train` failed")
            log = np.loadtxt(f"{run}/progress.csv", delimiter=",", skiprows=1, usecols=(0, 1))
        samples, seconds = np.ptp(log, axis=0)
        return f"{samples / seconds:,.0f} samples/s, {memory / 1e9:.1f} GB"

    yield at_both_sizes(f"`mhc train`, {Ppo.robots} robots a core", measure, Ppo.robots)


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
