"""Trains the shipped policy further on a clip, then plays it: `python train.py CLIP MINUTES`."""

import subprocess
import sys

from mhc_sim.local import LocalClient

clip, minutes = sys.argv[1:]
flags = ["--run", "runs/example", "--start-from", "shipped", "--clips", clip, "--minutes", minutes]
subprocess.run([sys.executable, "-m", "mhc_core", "train", *flags], check=True)

with LocalClient("runs/example/policy.onnx") as digit:
    digit.play(clip).wait()  # raises if the robot fell
    print("The new policy played", clip)
