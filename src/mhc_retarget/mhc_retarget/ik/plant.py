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
        self._base, self._world = self._plant.GetBodyByName("base"), self._plant.world_frame()
        points = [point for group in groups.values() for point in group]
        # Drake is asked link by link, and its answers are then sorted into the groups.
        rows = {
            link: [i for i, point in enumerate(points) if point[0] == link] for link, _ in points
        }
        self._links = [
            (self._plant.GetFrameByName(link), np.array([points[i][1] for i in own], float).T)
            for link, own in rows.items()
        ]
        order = np.argsort(np.concatenate(list(rows.values())))
        stops = np.cumsum([len(group) for group in groups.values()])
        self._groups = dict(zip(groups, np.split(order, stops[:-1]), strict=True))
        self._groups["centre"] = np.array(len(points))
        self._found = np.zeros((len(points) + 1, 3, 1 + self._plant.num_positions()))

    @property
    def base_rotation(self) -> np.ndarray:
        """In the configuration last probed. Drake has it already."""
        return np.asarray(self._base.EvalPoseInWorld(self._context).rotation().matrix())

    def __call__(self, configuration: np.ndarray) -> dict[str, np.ndarray]:
        plant, context, world, found = self._plant, self._context, self._world, self._found
        plant.SetPositions(context, configuration)
        place, slope = plant.CalcPointsPositions, plant.CalcJacobianPositionVector
        places = [place(context, link, points, world) for link, points in self._links]
        slopes = [slope(context, link, points, world, world) for link, points in self._links]
        np.concatenate(places, axis=1, out=found[:-1, :, 0].T)
        np.concatenate(slopes, out=found[:-1].reshape(-1, found.shape[2])[:, 1:])
        found[-1, :, 0] = plant.CalcCenterOfMassPositionInWorld(context)
        found[-1, :, 1:] = plant.CalcJacobianCenterOfMassTranslationalVelocity(
            context, JacobianWrtVariable.kQDot, world, world
        )
        return {name: found.take(rows, axis=0) for name, rows in self._groups.items()}
