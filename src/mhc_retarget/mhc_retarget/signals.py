"""Small tools for signals that run along their first axis at the clip rate."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from mhc_core.clip import Remark
from mhc_core.pose import DT


def smooth(signal: np.ndarray, seconds: float) -> np.ndarray:
    """A Gaussian blur with no lag. It never widens the signal's range or raises its top speed."""
    return gaussian_filter1d(signal, seconds / DT, axis=0, mode="nearest")


def envelope(signal: np.ndarray, seconds: float) -> np.ndarray:
    """A smooth curve over the signal's peaks, which rises before they come."""
    return smooth(maximum_filter1d(signal, 2 * round(1.5 * seconds / DT) + 1, axis=0), seconds)


def ease(phase: np.ndarray) -> np.ndarray:
    """From 0 to 1 as `phase` does, with no speed at either end."""
    phase = np.clip(phase, 0, 1)
    return phase**2 * (3 - 2 * phase)


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def remarks_on(events: Mapping[str, np.ndarray]) -> tuple[Remark, ...]:
    """One for each run of frames in which an event happens."""
    return tuple(
        Remark(event, round(start * DT, 2), round(stop * DT, 2))
        for event, flags in events.items()
        for start, stop in spans(flags)
    )


def fill(signal: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Frames that are not `known`, interpolated linearly from those that are."""
    frames = np.arange(len(signal))
    return np.apply_along_axis(lambda row: np.interp(frames, frames[known], row[known]), 0, signal)


def within(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """As `clip`, but quicker on a few numbers."""
    return np.minimum(np.maximum(values, low), high)


def planar(points: np.ndarray) -> np.ndarray:
    """Positions on the ground as complex numbers, x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / length(vectors)[..., None].clip(1e-9)
