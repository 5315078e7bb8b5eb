"""Courses along x, for a robot that starts at the origin and cannot see them."""

from collections.abc import Sequence
from itertools import pairwise

import mujoco
import numpy as np

from mhc_core import rotations

BEGIN, END = 1.0, 3.5  # m
_HALF_WIDTH, _DEPTH, _RUN_OUT = 4.0, 1.0, 400.0
_TREAD, _TILE = 0.35, 0.3
_BOX, _STONE = mujoco.mjtGeom.mjGEOM_BOX, (0.62, 0.58, 0.52, 1)


def _floor() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=(0.8, 0.8, 0.8, 1)
    )
    return spec


def _course(profile: Sequence[tuple[float, float]], downhill: bool) -> mujoco.MjSpec:
    """Slabs through (x, height) points that rise from 0, with level ground before and after."""
    spec, points = _floor(), np.array([(-3.0, 0.0), *profile, (_RUN_OUT, profile[-1][1])])
    if downhill:
        points[:, 1] = points[-1, 1] - points[:, 1]
    for near, far in pairwise(points):
        run, rise = far - near
        if run > 0 and max(near[1], far[1]) > 0:
            pitch = -np.arctan2(rise, run)
            middle = np.insert((near + far) / 2, 1, 0)
            spec.worldbody.add_geom(
                type=_BOX,
                size=(np.hypot(run, rise) / 2, _HALF_WIDTH, _DEPTH / 2),
                pos=middle - rotations.spin(rotations.Y, pitch)[:, 2] * _DEPTH / 2,
                quat=rotations.attitude_quaternion((0, pitch, 0)),
                rgba=_STONE,
            )
    return spec


def ramp(degrees: float, begin: float) -> mujoco.MjSpec:
    """Down, if `degrees` is negative."""
    rise = (END - begin) * np.tan(np.radians(abs(degrees)))
    return _course([(begin, 0), (END, rise)], degrees < 0)


def stairs(rise: float, count: int, begin: float) -> mujoco.MjSpec:
    """Down, if `rise` is negative."""
    profile = [(begin + n * _TREAD, (n + top) * abs(rise)) for n in range(count) for top in (0, 1)]
    return _course(profile, rise < 0)


def rubble(height: float, rng: np.random.Generator) -> mujoco.MjSpec:
    """Blocks of any height up to `height`, each turned and a little tilted."""
    spec = _floor()
    for x in np.arange(BEGIN, END, _TILE):
        for y in np.arange(-2, 2, _TILE):
            spec.worldbody.add_geom(
                type=_BOX,
                size=(_TILE / 2, _TILE / 2, height),
                pos=(x, y, -rng.uniform(0, height)),
                quat=rotations.attitude_quaternion(rng.uniform(-1, 1, 3) * (height, height, 0.8)),
                rgba=_STONE,
            )
    return spec
