"""Triangle meshes for the page to draw: of Digit's shapes, and of a MuJoCo model's geoms."""

import mujoco
import numpy as np
from trimesh import Trimesh, creation

from mhc_core import rotations
from mhc_core.robot.shapes import Box, Shape

_Geom = mujoco.mjtGeom
_ENDLESS = 100.0  # m, half the side of a plane that has no size


def ball() -> Trimesh:
    """Of radius 1."""
    return creation.icosphere(2)


def stick() -> Trimesh:
    """Of radius 1, from the origin to 1 along z."""
    return creation.cylinder(1.0, segment=((0, 0, 0), (0, 0, 1)), sections=10)


def _capsule(radius: float, start: np.ndarray, end: np.ndarray) -> Trimesh:
    mesh = ball().apply_scale(radius)
    mesh.vertices += np.where((mesh.vertices @ (end - start) > 0)[:, None], end, start)
    return mesh


def moved(mesh: Trimesh, position: np.ndarray, rotation: np.ndarray) -> Trimesh:
    return Trimesh(mesh.vertices @ rotation.T + position, mesh.faces, process=False)


def of_shape(shape: Shape) -> tuple[Trimesh, bool]:
    """In its link's frame, and whether it is smooth."""
    if isinstance(shape, Box):
        box = creation.box(2 * np.array(shape.half_size))
        return moved(box, np.array(shape.centre), rotations.euler_matrix(shape.euler)), False
    if shape.kind == "cylinder":
        return creation.cylinder(shape.radius, segment=(shape.start, shape.end), sections=20), False
    return _capsule(shape.radius, np.array(shape.start), np.array(shape.end)), True


def _sheet(heights: np.ndarray, half_x: float, half_y: float) -> Trimesh:
    """Rows run along y, and columns along x."""
    rows, columns = heights.shape
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    corners = np.arange(heights.size).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = corners + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
    vertices = np.stack([x, y, heights], axis=-1)
    return Trimesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), process=False)


def _asset(model: mujoco.MjModel, index: int) -> Trimesh:
    vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
    faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
    return Trimesh(vertices, faces, process=False)


def of_geom(model: mujoco.MjModel, geom: int) -> tuple[Trimesh, bool]:
    """In the geom's own frame, and whether it is smooth."""
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    match _Geom(model.geom_type[geom]):
        case _Geom.mjGEOM_PLANE:
            return _sheet(np.zeros((2, 2)), size[0] or _ENDLESS, size[1] or _ENDLESS), False
        case _Geom.mjGEOM_HFIELD:
            field = model.hfield(asset)
            return _sheet(field.data * field.size[2], *field.size[:2]), False
        case _Geom.mjGEOM_SPHERE:
            return ball().apply_scale(size[0]), True
        case _Geom.mjGEOM_ELLIPSOID:
            return ball().apply_scale(size), True
        case _Geom.mjGEOM_CAPSULE:
            return _capsule(size[0], np.array([0, 0, -size[1]]), np.array([0, 0, size[1]])), True
        case _Geom.mjGEOM_CYLINDER:
            return creation.cylinder(size[0], 2 * size[1]), False
        case _Geom.mjGEOM_BOX:
            return creation.box(2 * size), False
        case _:
            return _asset(model, asset), False
