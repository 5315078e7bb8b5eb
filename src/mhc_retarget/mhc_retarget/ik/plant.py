"""Digit in Drake, generated from its description, with the leaf springs welded at rest."""

# Drake's stubs misdeclare NumPy arrays.
# mypy: disable-error-code="arg-type, call-arg, call-overload, index"

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from pydrake.math import RigidTransform, RotationMatrix
from pydrake.multibody.plant import MultibodyPlant
from pydrake.multibody.tree import (
    FixedOffsetFrame,
    JacobianWrtVariable,
    RevoluteJoint,
    RotationalInertia,
    RpyFloatingJoint,
    SpatialInertia,
)

from mhc_core.digit import LINKS, RODS, Link, Vector

Point = tuple[str, Vector | np.ndarray]  # a link, and a place in its frame


def _inertia(link: Link) -> SpatialInertia:
    """Each rod's mass is shared between the links at its ends."""
    tensor = link.inertia
    own = RotationalInertia(*np.diag(tensor), tensor[0, 1], tensor[0, 2], tensor[1, 2])
    inertia = SpatialInertia.MakeFromCentralInertia(link.mass, np.array(link.centre), own)
    for rod in RODS.values():
        for name, point in ((rod.near, rod.near_point), (rod.far, rod.far_point)):
            if name == link.name:
                inertia += SpatialInertia.MakeFromCentralInertia(
                    rod.mass / 2, np.array(point), RotationalInertia(0, 0, 0)
                )
    return inertia


@cache
def digit_plant() -> MultibodyPlant:
    plant = MultibodyPlant(0.0)
    for name, link in LINKS.items():
        frame = plant.AddRigidBody(name, _inertia(link)).body_frame()
        if not link.parent:
            plant.AddJoint(RpyFloatingJoint(name, plant.world_frame(), frame))
            continue
        parent = plant.GetFrameByName(link.parent)
        pose = RigidTransform(RotationMatrix(link.rotation), np.array(link.position))
        if link.joint.stiffness:
            plant.WeldFrames(parent, frame, pose)
        else:
            mount = plant.AddFrame(FixedOffsetFrame(f"{name}_mount", parent, pose))
            axis = np.array([0, 0, link.joint.axis])
            plant.AddJoint(RevoluteJoint(name, mount, frame, axis, *link.joint.limits))
    plant.Finalize()
    return plant


class Probe:
    """Locates named groups of points on the robot, and its centre of mass, in the world.

    Each location is a (3, 1 + coordinates) array: the position, then its Jacobian. So any linear
    function of locations carries its own derivative along.
    """

    def __init__(self, groups: Mapping[str, Sequence[Point]]) -> None:
        self._plant = digit_plant()
        self._context = self._plant.CreateDefaultContext()
        self._base = self._plant.GetBodyByName("base")
        points = [point for group in groups.values() for point in group]
        stops = np.cumsum([len(group) for group in groups.values()])
        self._groups = {
            name: slice(stop - len(group), stop)
            for (name, group), stop in zip(groups.items(), stops, strict=True)
        }
        # Drake is asked link by link, and its answers are then put back in order.
        rows = {
            link: [i for i, point in enumerate(points) if point[0] == link] for link, _ in points
        }
        self._order = np.argsort(np.concatenate(list(rows.values())))
        self._links = [
            (self._plant.GetFrameByName(link), np.array([points[i][1] for i in own], float).T)
            for link, own in rows.items()
        ]

    @property
    def base_rotation(self) -> np.ndarray:
        """In the configuration last probed. Drake has it already."""
        return np.array(self._base.EvalPoseInWorld(self._context).rotation().matrix())

    def __call__(self, configuration: np.ndarray) -> dict[str, np.ndarray]:
        plant, context, world = self._plant, self._context, self._plant.world_frame()
        plant.SetPositions(context, configuration)
        positions = [plant.CalcPointsPositions(context, *link, world).T for link in self._links]
        positions.append(plant.CalcCenterOfMassPositionInWorld(context)[None])
        slopes = [
            plant.CalcJacobianPositionVector(context, *link, world, world) for link in self._links
        ]
        slopes.append(
            plant.CalcJacobianCenterOfMassTranslationalVelocity(
                context, JacobianWrtVariable.kQDot, world, world
            )
        )
        found = np.column_stack([np.concatenate(positions).ravel(), np.concatenate(slopes)])
        found = found.reshape(-1, 3, found.shape[1])
        ordered = found[self._order]
        return {name: ordered[rows] for name, rows in self._groups.items()} | {"centre": found[-1]}
