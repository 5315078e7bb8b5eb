"""Stands the robot on whatever is at its start, or says why it cannot."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from mhc_core import digit, rotations
from mhc_core.errors import MhcError
from mhc_core.robot import kinematics
from mhc_sim.models.specs import FEET, posed
from mhc_sim.scenes.world import PREFIX, ROBOT_BIT

Start = Sequence[float]  # x, y and yaw; then, if wanted, the height of the ground that is meant

ORIGIN = (0.0, 0.0, 0.0)

_FARTHEST, _SKY = 1e4, 1e3  # m
_ROBOT_HEIGHT = 1.55
_BROAD = 1.5  # a solid this many times as wide as it is high is ground, and any other an obstacle
_ROUGHEST = 0.14  # m between the highest and the lowest corner of the soles
_DEEPEST_BUMP, _GRAZE = 0.05, 0.002  # m into a sole; into anything else


class _Solid(NamedTuple):
    top: float
    bottom: float
    geom: int


class _Probe:
    """Vertical rays through the solids of a scene."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = copy.copy(model)
        self.model.geom_matid, self.model.geom_rgba = -1, 1  # rays pass through the invisible
        self.data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, self.data)

    def _cast(self, place: np.ndarray, way: int, group: int) -> tuple[float, int]:
        geom, groups = np.zeros(1, np.int32), np.eye(mujoco.mjNGROUP, dtype=np.uint8)[group]
        origin, direction = np.array([*place, -way * _SKY]), np.array([0.0, 0, way])
        distance = mujoco.mj_ray(self.model, self.data, origin, direction, groups, 1, -1, geom)
        return way * (distance - _SKY), int(geom[0])

    def _solids(self, place: np.ndarray) -> list[_Solid]:
        """From the lowest up."""
        ignored, waiting, measured = range(3)
        groups, found = self.model.geom_group, []
        groups[:] = np.where(self.model.geom_conaffinity & ROBOT_BIT, waiting, ignored)
        while (hit := self._cast(place, -1, waiting))[1] >= 0:
            top, geom = hit
            groups[geom] = measured
            bottom, met = self._cast(place, 1, measured)
            groups[geom] = ignored
            found.append(_Solid(top, bottom if met >= 0 else top, geom))
        return found[::-1]

    def _width(self, geom: int) -> float:
        upright = np.abs(self.data.geom_xmat[geom, 6:]).argmax()
        return float(2 * np.delete(self.model.geom_aabb[geom, 3:], upright).min())

    def ground(self, place: np.ndarray, level: float) -> float:
        """The surface at or under `level`, or the top of the platforms that are in the way."""
        if not (solids := self._solids(place)):
            raise MhcError("there is nothing to stand on; a scene needs a floor of its own")
        ground = max((s.top for s in solids if s.top < level + 0.01), default=solids[0].top)
        for top, bottom, geom in solids:
            broad = self._width(geom) > _BROAD * (top - ground)
            if top > ground and bottom < ground + _ROBOT_HEIGHT and broad:
                ground = top
        return ground

    def overlaps(self, qpos: np.ndarray) -> list[tuple[float, str, str]]:
        """The depth, the robot's part and the scene's, wherever they meet."""
        model, data = self.model, self.data
        data.qpos = qpos
        mujoco.mj_fwdPosition(model, data)
        found = []
        for contact in data.contact:
            ours = [geom >= 0 and model.geom_contype[geom] == ROBOT_BIT for geom in contact.geom]
            if sum(ours) == 1 and contact.dist < 0:
                part, other = contact.geom if ours[0] else contact.geom[::-1]
                found.append((-contact.dist, model.geom(part).name, self._name(other)))
        return found

    def _name(self, index: int) -> str:
        if index < 0:
            return "a flex"
        geom = self.model.geom(index)
        if name := geom.name or (self.model.body(geom.bodyid[0]).name if geom.bodyid[0] else ""):
            return repr(name.removeprefix(PREFIX))
        kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
        return f"the {kind} at {tuple(self.data.geom_xpos[index].round(2).tolist())}"


def _checked(start: Start) -> np.ndarray:
    try:
        values = np.array(start, float)
    except (TypeError, ValueError):
        values = np.array([])
    if values.shape not in ((3,), (4,)) or not (np.abs(values) < _FARTHEST).all():
        raise MhcError(f"start={start!r}; valid: (x, y, yaw) or (x, y, yaw, ground height)")
    return np.pad(values, (0, 4 - len(values)))


def standing_at(model: mujoco.MjModel, start: Start) -> np.ndarray:
    """The model's `qpos` with the robot in its stand at `start`."""
    x, y, yaw, level = _checked(start)
    qpos = posed(model, digit.STAND[None])[0]
    qpos[:2], qpos[3:7] = (x, y), rotations.attitude_quaternion((0, 0, yaw))
    if (model.geom_contype == ROBOT_BIT).any():
        try:
            _put_down(_Probe(model), qpos, level)
        except MhcError as error:
            raise MhcError(f"at the start ({x:g}, {y:g}) {error}") from None
    return np.asarray(qpos)


def _put_down(probe: _Probe, qpos: np.ndarray, level: float) -> None:
    base = kinematics.Frame(qpos[:3], rotations.quaternion_matrix(qpos[3:7]))
    frames = kinematics.link_frames(kinematics.joint_angles(digit.STAND), base)
    corners = kinematics.sole_corners(frames).reshape(-1, 3)
    heights = [probe.ground(corner[:2], level) for corner in corners]
    if np.ptp(heights) > _ROUGHEST:
        raise MhcError(f"the ground under the feet is {np.ptp(heights):.2f} m out of level")
    qpos[2] += max(heights)
    bumps = [depth for depth, part, _ in probe.overlaps(qpos) if part in FEET]
    qpos[2] += max((depth for depth in bumps if depth < _DEEPEST_BUMP), default=0)
    depth, part, other = max(probe.overlaps(qpos), default=(0, "", ""))
    if depth > _GRAZE:
        raise MhcError(
            f"the robot's {part} is inside {other}; start elsewhere, "
            "or on top of it with start=(x, y, yaw, its height)"
        )
