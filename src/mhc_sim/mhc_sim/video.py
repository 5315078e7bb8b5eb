"""Renders a simulation to a video file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import imageio
import mujoco
import numpy as np

from mhc_core import rotations
from mhc_core.errors import MhcError
from mhc_core.files import atomic
from mhc_core.pose import RATE_HZ
from mhc_sim.cameras import Renderer
from mhc_sim.models.robots import Robots

_STEPS_PER_FRAME = 2
_SOLES = ("left_sole", "right_sole")
_HUMAN_OFFSET, _HUMAN_COLOUR = np.array([0, 0.9, 0]), np.array([0.92, 0.47, 0.12, 1], np.float32)


def encoder(path: Path, fps: float) -> Any:
    """Takes RGB frames of an even width and height by `append_data`, and writes H.264."""
    return imageio.get_writer(path, fps=fps, macro_block_size=2)


def _draw_bones(bones: np.ndarray, scene: mujoco.MjvScene) -> None:
    capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
    for start, end in bones:
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, capsule, np.zeros(3), np.zeros(3), np.zeros(9), _HUMAN_COLOUR)
        mujoco.mjv_connector(geom, capsule, 0.02, start, end)
        scene.ngeom += 1


class Camera:
    """It follows the robot. Change `view` for another angle or distance."""

    def __init__(
        self,
        model: mujoco.MjModel,
        look: Callable[[mujoco.MjData], object],
        renderer: Renderer,
        frames: Any,
    ) -> None:
        self._model, self._look, self._renderer, self._frames = model, look, renderer, frames
        self._data, self._steps = mujoco.MjData(model), 0
        self.view = mujoco.MjvCamera()
        self.view.distance, self.view.azimuth, self.view.elevation = 2.9, 140, -12

    def shoot(self, bones: np.ndarray | None = None) -> None:
        """Call this once a control step.

        `bones` are (bones, 2, 3) ends of a human's, in the heading frame on the ground under it.
        """
        first, self._steps = not self._steps, self._steps + 1
        if (self._steps - 1) % _STEPS_PER_FRAME:
            return
        data = self._data
        self._look(data)
        mujoco.mj_fwdPosition(self._model, data)
        ground = np.append(data.qpos[:2], min(data.site(sole).xpos[2] for sole in _SOLES))
        centre = ground + (0, 0, 0.8) + (bones is not None) * _HUMAN_OFFSET / 2
        self.view.lookat += (1 if first else 0.15) * (centre - self.view.lookat)
        human = None
        if bones is not None:
            turn = rotations.spin(rotations.Z, -rotations.quaternion_attitude(data.qpos[3:7])[2])
            human = partial(_draw_bones, bones @ turn + ground + _HUMAN_OFFSET)
        self._frames.append_data(self._renderer.colour(data, self.view, human))


@contextmanager
def _camera(
    model: mujoco.MjModel, look: Callable[[mujoco.MjData], object], path: Path
) -> Iterator[Camera]:
    if path.suffix.lower() != ".mp4":
        raise MhcError(f"{path}: a video's name ends in .mp4")
    with (
        Renderer(model) as renderer,
        atomic(path) as scratch,
        encoder(scratch, RATE_HZ / _STEPS_PER_FRAME) as frames,
    ):
        yield Camera(model, look, renderer, frames)


@contextmanager
def filming(robots: Robots, path: Path) -> Iterator[Camera]:
    """A camera on a simulation that is running."""
    with _camera(robots.model, partial(robots.batch.get_data, 0), path) as camera:
        yield camera


def film(
    model: mujoco.MjModel, qpos: np.ndarray, path: Path, bones: np.ndarray | None = None
) -> None:
    """A run that is over. `qpos` and `bones` have a row for each control step."""
    present = np.zeros(model.nq)
    with _camera(model, lambda data: np.copyto(data.qpos, present), path) as camera:
        for step, row in enumerate(qpos):
            present[:] = row
            camera.shoot(None if bones is None else bones[step])
