"""Draws a recorded run: what was asked for, and what the robot did."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mhc_core import digit, pose
from mhc_core.tracking import Trace


def plot_tracking(trace: Trace, path: Path) -> None:
    actual, wanted = trace.rollout().pose, np.where(trace.mask, trace.target, np.nan)
    seconds = np.arange(len(actual)) * pose.DT
    figure = Figure((14, 16), layout="constrained")
    sides = zip(*np.split(np.array(digit.MOTORS), 2), strict=True)
    names = [*pose.ROOT_FIELDS, *(name for pair in sides for name in pair)]
    for axes, name in zip(
        figure.subplots(len(names) // 2, 2, sharex=True).flat, names, strict=True
    ):
        axes.plot(seconds, actual[:, pose.INDEX[name]], label="robot", linewidth=1)
        axes.plot(seconds, wanted[:, pose.INDEX[name]], label="target", linewidth=1)
        axes.set_title(name, fontsize=9, loc="left")
    figure.axes[0].legend()
    figure.supxlabel("seconds")
    figure.suptitle(trace.summary())
    figure.savefig(path)
