"""Renders a simulation to a video file."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imageio
import mujoco
import numpy as np

from mhc_core.errors import MhcError
from mhc_core.files import atomic
from mhc_core.pose import RATE_HZ
from mhc_core.robot import kinematics
from mhc_sim.models.robots import Robots

_WIDTH, _HEIGHT, _STEPS_PER_FRAME = 640, 480, 2
_HUMAN_OFFSET, _HUMAN_COLOUR = np.array([0, 0.9, 0]), np.array([0.92, 0.47, 0.12, 1], np.float32)


def lit(spec: mujoco.MjSpec) -> mujoco.MjSpec:
    """Adds a sky, a chequered floor and light."""
    kind, built_in = mujoco.mjtTexture, mujoco.mjtBuiltin
    sky = spec.add_texture(type=kind.mjTEXTURE_SKYBOX, builtin=built_in.mjBUILTIN_GRADIENT)
    sky.rgb1, sky.rgb2, sky.width, sky.height = (0.8, 0.87, 0.95), (1, 1, 1), 64, 384
    tiles = spec.add_texture(
        name="tiles", type=kind.mjTEXTURE_2D, builtin=built_in.mjBUILTIN_CHECKER
    )
    tiles.rgb1, tiles.rgb2, tiles.width, tiles.height = (0.8, 0.8, 0.8), (0.72, 0.73, 0.74), 64, 64
    material = spec.add_material(name="floor", texuniform=True, texrepeat=(2, 2))
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    spec.geom("floor").material = "floor"
    spec.visual.headlight.ambient, spec.visual.quality.shadowsize = (0.4, 0.4, 0.4), 1024
    follow = mujoco.mjtCamLight.mjCAMLIGHT_TRACKCOM
    spec.body("base").add_light(
        pos=(1, -1, 5), dir=(-1, 1, -6), diffuse=(0.4, 0.4, 0.4), mode=follow
    )
    return spec


class Camera:
    def __init__(self, robots: Robots, frames: imageio.core.Format.Writer) -> None:
        self._robots, self._frames, self._steps = robots, frames, 0
        try:
            with warnings.catch_warnings(action="ignore"):  # GLFW's repeat the error
                self.renderer = mujoco.Renderer(robots.model, _HEIGHT, _WIDTH)
        except Exception as error:  # each OpenGL back end fails in its own way
            advice = "; with no screen, set MUJOCO_GL to egl or osmesa" * (sys.platform == "linux")
            backend = os.environ.get("MUJOCO_GL", "the default OpenGL")
            raise MhcError(f"cannot render with {backend}: {error}{advice}") from None
        self._view = mujoco.MjvCamera()
        self._view.distance, self._view.azimuth, self._view.elevation = 2.9, 140, -12
        self._view.lookat = (0, 0, 0.8)

    def shoot(self, bones: np.ndarray | None = None) -> None:
        """Call this once a control step. `bones` are as `Showing.bones_at` gives them."""
        self._steps += 1
        if self._steps % _STEPS_PER_FRAME:
            return
        data, ground = self._robots.batch.get_data(0), self._robots.qpos[0, :3] * (1, 1, 0)
        mujoco.mj_forward(self._robots.model, data)
        centre = ground + (bones is not None) * _HUMAN_OFFSET / 2
        self._view.lookat[:2] += 0.15 * (centre[:2] - self._view.lookat[:2])
        self.renderer.update_scene(data, self._view)
        if bones is not None:
            turn = kinematics.spin(2, -self._robots.attitude[0, 2])
            for start, end in bones @ turn + ground + _HUMAN_OFFSET:
                self._draw_bone(start, end)
        self._frames.append_data(self.renderer.render())

    def _draw_bone(self, start: np.ndarray, end: np.ndarray) -> None:
        scene, capsule = self.renderer.scene, mujoco.mjtGeom.mjGEOM_CAPSULE
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, capsule, np.zeros(3), np.zeros(3), np.zeros(9), _HUMAN_COLOUR)
        mujoco.mjv_connector(geom, capsule, 0.02, start, end)
        scene.ngeom += 1


@contextmanager
def filming(robots: Robots, path: Path) -> Iterator[Camera]:
    if path.suffix.lower() != ".mp4":
        raise MhcError(f"{path}: a video's name ends in .mp4")
    with (
        atomic(path) as scratch,
        imageio.get_writer(scratch, fps=RATE_HZ / _STEPS_PER_FRAME) as out,
    ):
        camera = Camera(robots, out)
        with camera.renderer:
            yield camera
