"""Digit's arms as strings of spheres, and their distance from its torso."""

import numpy as np

from mhc_core.digit import SIDES
from mhc_core.robot.shapes import ARM_SHAPES, SHAPES, Box, Tube

_SPACING = 0.07


def _spheres(side: str) -> list[tuple[str, np.ndarray, float]]:
    """The link, centre and radius of each."""
    tubes = [SHAPES[name] for name in ARM_SHAPES if name.startswith(side)]
    return [
        (tube.link, centre, tube.radius)
        for tube in tubes
        if isinstance(tube, Tube)
        for count in [np.ceil(np.linalg.norm(np.subtract(tube.end, tube.start)) / _SPACING)]
        for centre in np.linspace(tube.end, tube.start, int(count), endpoint=False)
    ]


ARM_SPHERES = {side: _spheres(side) for side in SIDES}
_TORSO = SHAPES["torso"]
assert isinstance(_TORSO, Box)
_CENTRE, _HALF_SIZE = np.array(_TORSO.centre), np.array(_TORSO.half_size)


def torso_distance(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed distance of (n, 3) points in the base frame, and the way in which it grows."""
    offset = points - _CENTRE
    beyond = np.abs(offset) - _HALF_SIZE
    nearest_face = beyond.max(axis=1, keepdims=True)
    away = np.where(nearest_face > 0, np.maximum(beyond, 0), beyond == nearest_face)
    away /= np.sqrt(np.vecdot(away, away))[:, None]
    return np.vecdot(away, beyond), np.copysign(away, offset)
