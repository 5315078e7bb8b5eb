"""Triangle meshes for the page to draw: of Digit's shapes, and of a MuJoCo model's geoms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from mhc_core import rotations
from mhc_core.robot.shapes import Box, Shape

_Geom = mujoco.mjtGeom
_ENDLESS = 100.0  # m, half the side of a plane that has no size
_AROUND, _QUARTER = 16, 5  # points on a circle, and on a quarter of one
_BOX_SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray
    faces: np.ndarray  # anticlockwise, seen from outside
    smooth: bool = False

    @classmethod
    def joined(cls, parts: Sequence["Mesh"]) -> "Mesh":
        starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
        faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
        return cls(np.vstack([part.vertices for part in parts]), np.vstack(faces), parts[0].smooth)

    def moved(self, position: ArrayLike, axes: np.ndarray) -> "Mesh":
        return replace(self, vertices=self.vertices @ axes.T + position)

    def normals(self) -> np.ndarray:
        """At each vertex."""
        a, b, c = self.vertices[self.faces.T]
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.faces, np.cross(b - a, c - a)[:, None])
        return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20)


def _triangles(quads: np.ndarray) -> np.ndarray:
    return quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _grid(numbers: np.ndarray) -> np.ndarray:
    """The faces between rows and columns of vertices."""
    corners = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return _triangles(np.stack(corners, axis=-1))


def _lathe(radii: np.ndarray, heights: np.ndarray) -> Mesh:
    """An outline, from the bottom up, turned about z. A point that is given twice is an edge."""
    angles = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    vertices = np.column_stack([x.ravel(), y.ravel(), np.repeat(heights, _AROUND)])
    faces = _grid(np.pad(np.arange(x.size).reshape(x.shape), ((0, 0), (0, 1)), "wrap"))
    a, b, c = vertices[faces.T]
    return Mesh(vertices, faces[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12], True)


def cylinder(radius: float, bottom: float, top: float) -> Mesh:
    return _lathe(radius * np.array([0, 1, 1, 1, 1, 0]), np.repeat([bottom, top], 3))


def capsule(radius: float, bottom: float = 0.0, top: float = 0.0) -> Mesh:
    quarter = np.linspace(0, np.pi / 2, _QUARTER)
    latitudes = np.concatenate([-quarter[::-1], quarter])
    heights = radius * np.sin(latitudes) + np.repeat([bottom, top], _QUARTER)
    return _lathe(radius * np.cos(latitudes), heights)


def _box(half_size: ArrayLike) -> Mesh:
    corners = np.array(list(product((-1.0, 1.0), repeat=3)))
    return Mesh(corners * half_size, _triangles(np.array(_BOX_SIDES)))


def _sheet(heights: np.ndarray, half_x: float, half_y: float) -> Mesh:
    """Rows run along y, and columns along x."""
    rows, columns = heights.shape
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    vertices = np.stack([x, y, heights], axis=-1).reshape(-1, 3)
    return Mesh(vertices, _grid(np.arange(heights.size).reshape(rows, columns)))


def of_shape(shape: Shape) -> Mesh:
    """In its link's frame."""
    if isinstance(shape, Box):
        return _box(shape.half_size).moved(shape.centre, rotations.euler_matrix(shape.euler))
    span, tube = np.subtract(shape.end, shape.start), {"cylinder": cylinder, "capsule": capsule}
    mesh = tube[shape.kind](shape.radius, 0.0, float(np.linalg.norm(span)))
    return mesh.moved(shape.start, along(span))


def along(direction: np.ndarray) -> np.ndarray:
    """Matrices that turn z into each direction."""
    return rotations.quaternion_matrix(rotations.between(np.eye(3)[2], direction))


def of_geom(model: mujoco.MjModel, geom: int) -> Mesh:
    """In the geom's own frame."""
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    match _Geom(model.geom_type[geom]):
        case _Geom.mjGEOM_PLANE:
            return _sheet(np.zeros((2, 2)), size[0] or _ENDLESS, size[1] or _ENDLESS)
        case _Geom.mjGEOM_HFIELD:
            field = model.hfield(asset)
            return _sheet(field.data * field.size[2], *field.size[:2])
        case _Geom.mjGEOM_SPHERE:
            return capsule(size[0])
        case _Geom.mjGEOM_ELLIPSOID:
            return capsule(1.0).moved(0, np.diag(size))
        case _Geom.mjGEOM_CAPSULE:
            return capsule(size[0], -size[1], size[1])
        case _Geom.mjGEOM_CYLINDER:
            return cylinder(size[0], -size[1], size[1])
        case _Geom.mjGEOM_BOX:
            return _box(size)
        case _:
            vertices = model.mesh_vert[model.mesh_vertadr[asset] :][: model.mesh_vertnum[asset]]
            faces = model.mesh_face[model.mesh_faceadr[asset] :][: model.mesh_facenum[asset]]
            return Mesh(vertices, faces)
