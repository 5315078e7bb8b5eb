"""What a click into the scene asks for: to go somewhere, pick a box up, or set it down."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from mhc_core import rotations
from mhc_core.client import Client
from mhc_core.errors import MhcError
from mhc_core.motion import Motion

_FURTHEST = 15.0  # m: near the horizon a pixel is many metres
_STEP_HEIGHT = 0.12  # m: a surface this near the ground's height is ground
_LEVEL = 0.95  # the least upward part of a surface's normal, or of a box's axis
_DOWN = np.array([0.0, 0.0, -1.0])
_STAND_OFF = np.arange(0.3, 1.05, 0.1)  # m, from a box to where the robot might stand
_SHOWN = np.array([1, 1, 1, 0, 0, 0], np.uint8)  # groups of geoms


class _Hit(NamedTuple):
    geom: int
    point: np.ndarray
    normal: np.ndarray


@dataclass(frozen=True)
class Aim:
    words: str
    point: np.ndarray
    yaw: float

    def start(self, client: Client) -> Motion:
        return client.go_to(self.point[0], self.point[1], self.yaw)


@dataclass(frozen=True)
class _Pick(Aim):
    centre: np.ndarray
    size: np.ndarray

    def start(self, client: Client) -> Motion:
        return client.pick(self.centre, self.size, self.yaw)


@dataclass(frozen=True)
class _Place(Aim):
    centre: np.ndarray

    def start(self, client: Client) -> Motion:
        return client.place(self.centre, self.yaw)


class Sight:
    """The scene as it stands now, seen from a robot whose feet are at `ground`."""

    def __init__(self, model: mujoco.MjModel, scenery: np.ndarray, ground: np.ndarray) -> None:
        self._model, self._data, self._ground = model, mujoco.MjData(model), ground
        bodies = scenery[model.geom_bodyid]
        turns = rotations.quaternion_matrix(bodies[:, 3:])
        self._axes = turns @ rotations.quaternion_matrix(model.geom_quat)
        self._data.geom_xpos[:] = bodies[:, :3] + (turns @ model.geom_pos[..., None])[..., 0]
        self._data.geom_xmat[:] = self._axes.reshape(-1, 9)

    def _cast(self, origin: np.ndarray, direction: np.ndarray) -> _Hit | None:
        geom, normal = np.zeros(1, np.int32), np.zeros(3)
        length = mujoco.mj_ray(
            self._model, self._data, origin, direction, _SHOWN, True, -1, geom, normal
        )
        return _Hit(int(geom[0]), origin + length * direction, normal) if length >= 0 else None

    def _is_ground(self, hit: _Hit | None) -> bool:
        return hit is not None and abs(hit.point[2] - self._ground[2]) < _STEP_HEIGHT

    def _is_loose_box(self, geom: int) -> bool:
        model = self._model
        joint = model.body_jntadr[model.body_weldid[model.geom_bodyid[geom]]]
        loose = joint >= 0 and model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE
        return bool(loose and model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX)

    def _approach(self, point: np.ndarray, geom: int) -> np.ndarray:
        """The direction along the geom's edges in which to face `point`.

        It is the one that lets the robot stand closest, and then the one with the least walk.
        """
        level = [axis * (1, 1, 0) for axis in self._axes[geom].T if abs(axis[2]) < 0.7]
        ways = [sign * axis / np.linalg.norm(axis) for axis in level for sign in (1, -1)]

        def cost(way: np.ndarray) -> float:
            above = point - _STAND_OFF[:, None] * way - _DOWN
            clear = [self._is_ground(self._cast(spot, _DOWN)) for spot in above]
            stand_off = _STAND_OFF[clear.index(True)] if any(clear) else 10.0
            return 10 * stand_off + float(np.linalg.norm((above[-1] - self._ground)[:2]))

        return min(ways, key=cost)

    def _pick(self, hit: _Hit) -> Aim:
        axes, centre = self._axes[hit.geom], self._data.geom_xpos[hit.geom].copy()
        if np.abs(axes[2]).max() < _LEVEL:
            raise MhcError("that box is not upright")
        way = self._approach(centre, hit.geom)
        frame = rotations.spin(rotations.Z, _bearing(way))
        size = 2 * self._model.geom_size[hit.geom][np.abs(frame.T @ axes).argmax(axis=1)]
        name = self._model.body(self._model.geom_bodyid[hit.geom]).name or "the box"
        return _Pick(f"Pick up {name}", hit.point, _bearing(way), centre, size)

    def _place(self, hit: _Hit, carried: np.ndarray) -> Aim:
        point = hit.point.copy()
        if self._is_loose_box(hit.geom):  # a stack stands best with the boxes in line
            point[:2] = self._data.geom_xpos[hit.geom, :2]
        way = point - self._ground if self._is_ground(hit) else self._approach(point, hit.geom)
        return _Place("Set the box down here", point, _bearing(way), point - _DOWN * carried[2] / 2)

    def aim(
        self, origin: np.ndarray, direction: np.ndarray, carried: np.ndarray | None, down: bool
    ) -> Aim:
        """With a `carried` box of that size, `down` sets it on the floor in place of walking."""
        hit = self._cast(origin, direction)
        if hit is None or np.linalg.norm(hit.point - self._ground) > _FURTHEST:
            raise MhcError(f"point at something within {_FURTHEST:g} m")
        if carried is None and self._is_loose_box(hit.geom):
            return self._pick(hit)
        if hit.normal[2] >= _LEVEL and carried is not None and (down or not self._is_ground(hit)):
            return self._place(hit, carried)
        terrain = self._model.geom_type[hit.geom] == mujoco.mjtGeom.mjGEOM_HFIELD
        if not (terrain or self._is_ground(hit)):
            wanted = "a loose box" if carried is None else "a level surface"
            raise MhcError(f"that is neither the floor nor {wanted}")
        words = "Go here" if carried is None else "Carry the box here"
        return Aim(words, hit.point, _bearing(hit.point - self._ground))


def _bearing(way: np.ndarray) -> float:
    return float(np.arctan2(way[1], way[0]))
