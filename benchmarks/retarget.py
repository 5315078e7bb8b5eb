"""Times `mhc retarget`, file to file, on a BVH take played to and fro to any length.

python benchmarks/retarget.py TAKE.bvh --minutes 1 10
"""

import os
import re
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import tyro

from mhc_core.clip import load_clip
from mhc_retarget.readers.files import read_bytes


def lengthen(take: Path, seconds: float, out: Path) -> None:
    head, frame_time, motion = re.split(rb"Frames:\s*\d+\s*Frame Time:\s*(\S+)", read_bytes(take))
    rows = motion.strip().splitlines()[1:]  # the first may be a T-pose
    frames = round(seconds / float(frame_time))
    with out.open("wb") as file:
        file.write(b"%sFrames: %d\nFrame Time: %s\n" % (head, frames, frame_time))
        file.writelines(row + b"\n" for row in islice(cycle(rows + rows[-2:0:-1]), frames))


def main(take: Path, /, minutes: tuple[float, ...] = (1, 10), solver: str = "qp") -> None:
    mhc = Path(sys.executable).with_name("mhc")
    print("minutes  frames  CPU s  frames/CPU s  peak MB")
    for length in minutes:
        with TemporaryDirectory() as folder:
            lengthen(take, 60 * length, source := Path(folder) / "take.bvh")
            command = [str(mhc), "retarget", str(source), "--out", folder, "--solver", solver]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
            if status:
                sys.exit("mhc retarget failed")
            frames = len(load_clip(source.with_suffix(".npz")).pose)
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(f"{length:7g} {frames:7} {cpu:6.1f} {frames / cpu:13.0f} {peak:8.0f}")


if __name__ == "__main__":
    tyro.cli(main)
