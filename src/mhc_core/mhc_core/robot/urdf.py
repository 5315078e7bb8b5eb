"""Digit as a URDF, for RViz. The format has no closed chains, so the rods are left out."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from mhc_core import digit, rotations
from mhc_core.robot.shapes import SHAPES, Box, Shape


def _text(values: Iterable[float]) -> str:
    return " ".join(f"{value:.8g}" for value in values)


def _frame(link: str) -> str:
    return "base_link" if link == "base" else link  # REP 105


def _rpy(turn: np.ndarray) -> str:
    return _text(rotations.matrix_attitude(turn))


def _visual(link: Element, shape: Shape, at: Iterable[float], turn: np.ndarray) -> Element:
    """Returns its empty geometry."""
    visual = SubElement(link, "visual")
    SubElement(visual, "origin", xyz=_text(at), rpy=_rpy(turn))
    material = SubElement(visual, "material", name=shape.name)
    SubElement(material, "color", rgba=_text((*shape.colour, 1)))
    return SubElement(visual, "geometry")


def _draw(link: Element, shape: Shape) -> None:
    if isinstance(shape, Box):
        geometry = _visual(link, shape, shape.centre, rotations.euler_matrix(shape.euler))
        SubElement(geometry, "box", size=_text(np.multiply(shape.half_size, 2)))
        return
    span = np.subtract(shape.end, shape.start)
    turn = rotations.quaternion_matrix(rotations.between((0, 0, 1), span))
    radius, length = str(shape.radius), f"{np.linalg.norm(span):.8g}"
    geometry = _visual(link, shape, shape.start + span / 2, turn)
    SubElement(geometry, "cylinder", radius=radius, length=length)
    for end in (shape.start, shape.end) if shape.kind == "capsule" else ():
        SubElement(_visual(link, shape, end, turn), "sphere", radius=radius)


def _add_link(robot: Element, link: digit.Link) -> Element:
    element = SubElement(robot, "link", name=_frame(link.name))
    inertial, inertia = SubElement(element, "inertial"), link.inertia
    SubElement(inertial, "origin", xyz=_text(link.centre))
    SubElement(inertial, "mass", value=str(link.mass))
    entries = zip(*np.triu_indices(3), strict=True)
    moments = {f"i{'xyz'[i]}{'xyz'[j]}": f"{inertia[i, j]:.8g}" for i, j in entries}
    SubElement(inertial, "inertia", moments)
    return element


def _add_joint(robot: Element, link: digit.Link) -> None:
    joint, drive = link.joint, link.joint.drive
    kind = "revolute" if joint.degrees else "continuous"
    element = SubElement(robot, "joint", name=link.name, type=kind)
    SubElement(element, "parent", link=_frame(link.parent))
    SubElement(element, "child", link=link.name)
    SubElement(element, "origin", xyz=_text(link.position), rpy=_rpy(link.rotation))
    SubElement(element, "axis", xyz=f"0 0 {joint.axis}")
    if joint.degrees:
        values = *joint.limits, *((drive.torque, drive.speed) if drive else (0, 0))
        names = "lower", "upper", "effort", "velocity"
        SubElement(element, "limit", dict(zip(names, map(str, values), strict=True)))


def describe() -> str:
    robot = Element("robot", name="digit")
    links = {name: _add_link(robot, link) for name, link in digit.LINKS.items()}
    for shape in SHAPES.values():
        _draw(links[shape.link], shape)
    for link in digit.LINKS.values():
        if link.parent:
            _add_joint(robot, link)
    indent(robot)
    return tostring(robot, "unicode")
