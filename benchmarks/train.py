"""Times `mhc train` on every core, learning included. Run it on an idle machine."""

import sys
import tempfile
import time

import numpy as np
import psutil

with tempfile.TemporaryDirectory() as run:
    flags = ["--run", run, "--minutes", "1", *sys.argv[1:]]
    trainer, memory = psutil.Popen([sys.executable, "-m", "mhc_core", "train", *flags]), 0
    while trainer.poll() is None:
        memory = max(memory, sum(one.memory_info().rss for one in (trainer, *trainer.children())))
        time.sleep(2)
    samples, seconds = np.loadtxt(
        f"{run}/progress.csv", delimiter=",", skiprows=1, usecols=(0, 1)
    ).T
print(f"{np.ptp(samples) / np.ptp(seconds):.0f} samples a second, in {memory / 1e9:.2f} GB")
