"""Simulation, evaluation and training, which run as fast as they can."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from mhc_bench.measure import MHC, Rows, at_both_sizes, cost_of, megabytes
from mhc_core import pose
from mhc_core.clip import Clip, clip_files, find_clip, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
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
            trainer, memory = psutil.Popen(command, stdout=subprocess.DEVNULL), 0.0
            while trainer.poll() is None:
                memory = max(memory, megabytes([trainer]))
                time.sleep(2)
            if trainer.returncode:
                raise MhcError("`mhc train` failed")
            log = np.loadtxt(f"{run}/progress.csv", delimiter=",", skiprows=1, usecols=(0, 1))
        samples, seconds = np.ptp(log, axis=0)
        return f"{samples / seconds:,.0f} samples/s, {memory / 1e3:.1f} GB"

    yield at_both_sizes(f"`mhc train`, {Ppo.robots} robots a core", measure, Ppo.robots)
