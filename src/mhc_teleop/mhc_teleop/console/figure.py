"""Draws one Digit in a viser scene."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import trimesh
import viser
from transforms3d.affines import compose
from viser.transforms import SO3

from mhc_core import digit
from mhc_core.robot import kinematics
from mhc_core.robot.kinematics import Frame
from mhc_core.robot.shapes import SHAPES, STEEL, Box, Colour, Shape

_GHOST_BLUE = (0.35, 0.6, 1.0)


def _mesh(shape: Shape) -> trimesh.Trimesh:
    if isinstance(shape, Box):
        place = compose(shape.centre, digit.rotation(shape.euler), np.ones(3))
        mesh = trimesh.creation.box(2 * np.array(shape.half_size), place)
    elif shape.kind == "cylinder":
        mesh = trimesh.creation.cylinder(shape.radius, segment=(shape.start, shape.end))
    else:
        ball = trimesh.creation.icosphere(2, shape.radius)
        axis = np.subtract(shape.end, shape.start)
        ball.vertices += np.where((ball.vertices @ axis > 0)[:, None], shape.end, shape.start)
        return ball
    mesh.unmerge_vertices()  # keeps the edges sharp
    return mesh


class Figure:
    def __init__(self, scene: viser.SceneApi, name: str, ghost: bool = False) -> None:
        self.root = scene.add_frame(name, show_axes=False)
        self._links = {link: scene.add_frame(f"{name}/{link}", False) for link in digit.LINKS}
        parts: dict[tuple[str, Colour], list[trimesh.Trimesh]] = defaultdict(list)
        for shape in SHAPES.values():
            parts[shape.link, _GHOST_BLUE if ghost else shape.colour].append(_mesh(shape))
        for number, ((link, colour), meshes) in enumerate(parts.items()):
            mesh = sum(meshes[1:], meshes[0])
            scene.add_mesh_simple(
                f"{name}/{link}/{number}",
                mesh.vertices,
                mesh.faces,
                color=_bytes(colour),
                opacity=0.35 if ghost else None,
                cast_shadow=not ghost,
            )
        self._rods = scene.add_line_segments(
            f"{name}/rods",
            np.zeros((len(digit.RODS), 2, 3)),
            _bytes(_GHOST_BLUE if ghost else STEEL),
            thickness=0.012,
        )

    def show(self, angles: Mapping[str, np.ndarray], base: Frame) -> None:
        frames = kinematics.link_frames(angles, base)
        turns = SO3.from_matrix(np.stack([frames[name].rotation for name in self._links])).wxyz
        for (name, handle), turn in zip(self._links.items(), turns, strict=True):
            handle.position, handle.wxyz = frames[name].position, turn
        self._rods.points = np.array(
            [
                (frames[rod.near].point(rod.near_point), frames[rod.far].point(rod.far_point))
                for rod in digit.RODS.values()
            ],
            np.float32,
        )


def _bytes(colour: Colour) -> tuple[int, int, int]:
    red, green, blue = (round(255 * part) for part in colour)
    return red, green, blue
