"""Colour and depth images from the robot's cameras and the scene's, without a display."""

import copy
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import mujoco
import numpy as np

from mhc_core import rotations
from mhc_core.errors import MhcError
from mhc_sim.models.simulations import Pose, Simulations
from mhc_sim.scenes.world import CAMERAS, PREFIX, camera_rotation

Size = tuple[int, int]  # width and height
type View = str | mujoco.MjvCamera

SIZE, LARGEST = (640, 480), 4096
NEAREST, FARTHEST = 0.1, 100.0  # m. The robot's cameras sit up to 0.1 m inside its shell.

_OPTICAL = np.diag([1.0, -1, -1])  # from MuJoCo's camera axes to x right, y down and z forward


def _load_triton_first() -> None:
    """Torch's optimisers import it, and its LLVM crashes the process once Mesa's is loaded."""
    with suppress(ImportError, OSError):
        if "libLLVM" not in Path("/proc/self/maps").read_text():
            import_module("triton")


def _context(size: Size) -> Any:
    """MuJoCo's own default on Linux needs a display, and EGL does not."""
    backend = os.environ.get("MUJOCO_GL", "egl" if sys.platform == "linux" else "")
    _load_triton_first()
    try:
        with warnings.catch_warnings(action="ignore"):  # GLFW's repeat the error
            module = import_module("mujoco.egl") if backend == "egl" else mujoco
            context = module.GLContext(*size)
            context.make_current()
    except Exception as error:  # each OpenGL back end fails in its own way
        advice = "; install libegl1 and libgl1-mesa-dri, or set MUJOCO_GL to osmesa or glfw"
        raise MhcError(
            f"cannot render with {backend or 'OpenGL'}: {error}{advice * (sys.platform == 'linux')}"
        ) from None
    return context


def _checked(size: Size) -> Size:
    if np.shape(size) != (2,) or not all(n in range(1, LARGEST + 1) for n in size):
        raise MhcError(f"size={size}; valid: (width, height), each from 1 to {LARGEST}")
    return int(size[0]), int(size[1])


def camera_names(model: mujoco.MjModel) -> dict[str, int]:
    """A scene's camera goes by its own name, unless one of the robot's has that name."""
    names: dict[str, int] = {}
    cameras = [(model.camera(index).name, index) for index in range(model.ncam)]
    for name, index in sorted(cameras, key=lambda camera: camera[0].startswith(PREFIX)):
        if short := name.removeprefix(PREFIX):
            names[name if short in names else short] = index
    return names


def camera_id(model: mujoco.MjModel, name: str) -> int:
    if name not in (names := camera_names(model)):
        raise MhcError(f"there is no camera {name!r}; valid: {', '.join(names)}")
    return names[name]


def intrinsics(model: mujoco.MjModel, camera: str, size: Size) -> np.ndarray:
    """The pinhole matrix K, with pixel centres at whole numbers."""
    width, height = size
    focal = height / 2 / np.tan(np.radians(model.cam_fovy[camera_id(model, camera)]) / 2)
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


def mounted_pose(camera: str) -> Pose:
    """The optical frame of one of `CAMERAS`, in the base frame."""
    turn = rotations.matrix_quaternion(camera_rotation(camera) @ _OPTICAL)
    return Pose(np.array(CAMERAS[camera][0]), turn)


class Renderer:
    """Draws one model at one size. Use it from the thread that made it."""

    def __init__(self, model: mujoco.MjModel, size: Size = SIZE) -> None:
        self._width, self._height = size = _checked(size)
        model = self._model = copy.copy(model)
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        model.vis.map.znear = NEAREST / model.stat.extent
        model.vis.map.zfar = FARTHEST / model.stat.extent
        model.vis.quality.offsamples = 0  # smoothing would blend depths across an edge
        self._gl = _context(size)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._option = mujoco.MjvScene(model, model.ngeom + 10_000), mujoco.MjvOption()
        self._option.sitegroup = 0
        self._viewport = mujoco.MjrRect(0, 0, *size)

    def _stage(self, data: mujoco.MjData, view: View) -> None:
        if isinstance(view, str):
            index, view = camera_id(self._model, view), mujoco.MjvCamera()
            view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, index
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(self._model, data, self._option, None, view, everything, self._scene)

    def _draw(self, colour: np.ndarray | None, depth: np.ndarray | None) -> None:
        for effect in (
            mujoco.mjtRndFlag.mjRND_SHADOW,
            mujoco.mjtRndFlag.mjRND_REFLECTION,
            mujoco.mjtRndFlag.mjRND_SKYBOX,
        ):
            self._scene.flags[effect] = colour is not None
        self._gl.make_current()
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(colour, depth, self._viewport, self._context)

    def colour(
        self,
        data: mujoco.MjData,
        view: View,
        decorate: Callable[[mujoco.MjvScene], None] | None = None,
    ) -> np.ndarray:
        """(height, width, 3) bytes. `decorate` may add geoms before they are drawn."""
        self._stage(data, view)
        if decorate:
            decorate(self._scene)
        self._draw(pixels := np.empty((self._height, self._width, 3), np.uint8), None)
        return pixels[::-1].copy()

    def depth(self, data: mujoco.MjData, view: View) -> np.ndarray:
        """(height, width) metres along the optical axis; infinite where nothing is seen."""
        self._stage(data, view)
        self._draw(None, nearness := np.empty((self._height, self._width), np.float32))
        depth = NEAREST * FARTHEST / (NEAREST + nearness * (FARTHEST - NEAREST))
        return np.where(nearness > 0, depth, np.inf)[::-1].copy()

    def close(self) -> None:
        if gl := vars(self).pop("_gl", None):
            gl.make_current()
            self._context.free()
            gl.free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Cameras:
    """What the cameras of a batch of robots see now. OpenGL starts at the first image."""

    def __init__(self, robots: Simulations) -> None:
        self._robots, self._data = robots, mujoco.MjData(robots.model)
        self._renderers: dict[Size, Renderer] = {}

    def _look(self, row: int) -> None:
        self._robots.batch.get_data(row, self._data)
        mujoco.mj_fwdPosition(self._robots.model, self._data)

    def optical_pose(self, camera: str, row: int = 0) -> Pose:
        """In the world: x right, y down and z forward."""
        self._look(row)
        seen = self._data.camera(camera_id(self._robots.model, camera))
        turn = rotations.matrix_quaternion(seen.xmat.reshape(3, 3) @ _OPTICAL)
        return Pose(seen.xpos.copy(), turn)

    def _renderer(self, size: Size, row: int) -> Renderer:
        self._look(row)
        if (size := _checked(size)) not in self._renderers:
            self._renderers[size] = Renderer(self._robots.model, size)
        return self._renderers[size]

    def image(self, camera: str, size: Size = SIZE, row: int = 0) -> np.ndarray:
        return self._renderer(size, row).colour(self._data, camera)

    def depth(self, camera: str, size: Size = SIZE, row: int = 0) -> np.ndarray:
        return self._renderer(size, row).depth(self._data, camera)

    def close(self) -> None:
        while self._renderers:
            self._renderers.popitem()[1].close()
