"""Turns a motion file into a clip and plays it: `python retarget.py dance.bvh`."""

import sys
from pathlib import Path

from mhc_core.tracking import Trace
from mhc_retarget.pipeline import retarget_file
from mhc_sim.local import LocalClient

clip, report = retarget_file(Path(sys.argv[1]))
print(f"The clip lasts {clip.seconds:.1f} s", *report.warnings, sep="\n")

with LocalClient() as digit:
    motion, statuses = digit.play(clip), []
    while not motion.done:
        statuses.append(digit.next_status())
    motion.wait()  # raises if the robot fell
print(Trace.of(statuses).summary())
