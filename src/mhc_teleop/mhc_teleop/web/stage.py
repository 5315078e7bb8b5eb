"""What the page draws: the meshes once, and then a matrix for each body in each picture."""

import base64
from collections import defaultdict
from typing import Any, NamedTuple

import mujoco
import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import State, kinematics
from mhc_core.robot.kinematics import Frame
from mhc_core.robot.shapes import SHAPES, STEEL
from mhc_teleop.web import meshes
from mhc_teleop.web.meshes import Mesh

_BESIDE = np.array([0.0, 0.9, 0.0])  # where the ghost stands, with the human on the other side
_FLOOR = '<mujoco><worldbody><geom type="plane" size="0 0 1"/></worldbody></mujoco>'

_ROD_RADIUS, _BONE_RADIUS = 0.006, 0.018
_SHOWN_GROUPS = 3  # as in MuJoCo's viewer: the higher groups hold collision shapes
_UNPAINTED = (0.5, 0.5, 0.5, 1.0)  # a geom of this colour takes its material's


class Body(NamedTuple):
    """Where a Digit is."""

    angles: np.ndarray  # the motors, then the undriven joints
    position: np.ndarray
    attitude: np.ndarray

    @classmethod
    def of(cls, state: State) -> "Body":
        sensors = state.sensors
        angles = np.concatenate([sensors["motor_position"], sensors["joint_position"]])
        return cls(angles, state.position, rotations.quaternion_attitude(sensors["orientation"]))

    def frames(self) -> dict[str, Frame]:
        angles = dict(zip(digit.MOTORS + digit.JOINTS, self.angles, strict=True))
        base = Frame(self.position, rotations.attitude_matrix(self.attitude))
        return kinematics.link_frames(angles, base)


def _packed(values: np.ndarray, kind: str = "<f4") -> str:
    return base64.b64encode(np.asarray(values, kind).tobytes()).decode()


def _matrices(positions: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Column by column, as WebGL reads them."""
    matrices = np.zeros((len(positions), 4, 4))
    matrices[:, :3, :3], matrices[:, 3, :3], matrices[:, 3, 3] = axes.swapaxes(1, 2), positions, 1
    return matrices


def _sticks(ends: np.ndarray, radius: float) -> np.ndarray:
    spans = ends[:, 1] - ends[:, 0] + 1e-9
    axes = meshes.along(spans) * radius
    axes[..., 2] = spans
    return _matrices(ends[:, 0], axes)


def _figure(frames: dict[str, Frame]) -> str:
    """The links, then the rods."""
    positions, axes = map(np.array, zip(*(frames[link] for link in digit.LINKS), strict=True))
    rods = [
        (frames[rod.near].point(rod.near_point), frames[rod.far].point(rod.far_point))
        for rod in digit.RODS.values()
    ]
    return _packed(np.vstack([_matrices(positions, axes), _sticks(np.array(rods), _ROD_RADIUS)]))


def _ghost(target: np.ndarray, mask: np.ndarray, ground: np.ndarray, yaw: float) -> str:
    wanted = np.where(mask, target, pose.REST)
    roll, pitch, height = wanted[pose.POSTURE]
    base = Frame(ground + _BESIDE + (0, 0, height), rotations.attitude_matrix((roll, pitch, yaw)))
    angles = kinematics.joint_angles(wanted[pose.ANGLES], steps=0)
    return _figure(kinematics.link_frames(angles, base))


def _colour(model: mujoco.MjModel, geom: int) -> list[float]:
    """A texture is drawn in its mean colour."""
    colour, material = model.geom_rgba[geom].copy(), model.geom_matid[geom]
    if material >= 0:
        if np.allclose(colour, _UNPAINTED):
            colour = model.mat_rgba[material].copy()
        texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
        if texture >= 0:
            colour[:3] *= model.tex(texture).data[..., :3].mean(axis=(0, 1)) / 255
    return list(map(float, colour))


class Stage:
    """`scene` is a model of the world with no robot in it; a bare floor by default."""

    def __init__(self, scene: mujoco.MjModel | None = None) -> None:
        self.scene = scene or mujoco.MjModel.from_xml_string(_FLOOR)
        self._meshes: list[dict[str, str]] = []
        self._level: float | None = None  # of the floor that takes shadows
        stick = self._add(meshes.cylinder(1, 0, 1))
        self.furniture = {
            "robot": self._robot_parts(stick),
            "scene": self._scene_parts(),
            "stick": stick,
            "ball": self._add(meshes.capsule(1)),
            "meshes": self._meshes,
            "level": self._level,
        }
        data = mujoco.MjData(self.scene)
        mujoco.mj_kinematics(self.scene, data)
        self.still = np.hstack([data.xpos, data.xquat])  # the bodies as the scene's file has them

    def _add(self, mesh: Mesh) -> int:
        arrays = {"vertices": _packed(mesh.vertices), "faces": _packed(mesh.faces, "<u4")}
        self._meshes.append(arrays | ({"normals": _packed(mesh.normals())} if mesh.smooth else {}))
        return len(self._meshes) - 1

    def _robot_parts(self, stick: int) -> list[dict[str, Any]]:
        alike = defaultdict(list)
        for shape in SHAPES.values():
            mesh = meshes.of_shape(shape)
            alike[list(digit.LINKS).index(shape.link), shape.colour, mesh.smooth].append(mesh)
        parts = [
            {"body": body, "colour": (*colour, 1), "mesh": self._add(Mesh.joined(group))}
            for (body, colour, _), group in alike.items()
        ]
        rods = range(len(digit.LINKS), len(digit.LINKS) + len(digit.RODS))
        return parts + [{"body": body, "colour": (*STEEL, 1), "mesh": stick} for body in rods]

    def _scene_parts(self) -> list[dict[str, Any]]:
        model, parts = self.scene, []
        for geom in np.flatnonzero(model.geom_group < _SHOWN_GROUPS).tolist():
            turn = rotations.quaternion_matrix(model.geom_quat[geom])
            floor = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE and turn[2, 2] > 0.999
            if floor:
                self._level = float(model.geom_pos[geom, 2])
            if (colour := _colour(model, geom))[3]:
                index = self._add(meshes.of_geom(model, geom).moved(model.geom_pos[geom], turn))
                body = int(model.geom_bodyid[geom])
                parts.append({"body": body, "colour": colour, "mesh": index, "floor": bool(floor)})
        return parts

    def picture(
        self,
        frames: dict[str, Frame],
        subject: np.ndarray,
        scenery: np.ndarray | None = None,
        asked: tuple[np.ndarray, np.ndarray] | None = None,
        bones: np.ndarray | None = None,
    ) -> dict[str, Any]:
        """`frames` are the robot's, and the camera looks at the ground point `subject`.

        `scenery` has each body's position and quaternion, and `asked` is a target and its mask.
        `bones` are (bones, 2, 3) ends, in the heading frame on the ground under the human.
        """
        base, scenery = frames["base"], self.still if scenery is None else scenery
        ground = np.append(base.position[:2], subject[2])
        yaw = rotations.matrix_attitude(base.rotation)[2]
        picture = {
            "subject": subject.round(4).tolist(),
            "robot": _figure(frames),
            "scene": _packed(
                _matrices(scenery[:, :3], rotations.quaternion_matrix(scenery[:, 3:]))
            ),
        }
        if asked and asked[1][pose.ANGLES].any():
            picture["ghost"] = _ghost(*asked, ground, yaw)
        if bones is not None:
            ends = bones @ rotations.spin(rotations.Z, -yaw) + ground - _BESIDE
            picture["human"] = _packed(_sticks(ends, _BONE_RADIUS))
        return picture


def ground_under(frames: dict[str, Frame]) -> np.ndarray:
    """Below the base, as high as the lowest corner of a sole."""
    return np.append(frames["base"].position[:2], kinematics.sole_corners(frames)[..., 2].min())
