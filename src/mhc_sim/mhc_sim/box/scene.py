"""Two tables and a loose 3 kg box. Nothing but friction holds the box in the hands."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
from transforms3d.euler import euler2quat

from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import full_spec

BOX_MASS, BOX_HALF_SIZE = 3.0, np.array([0.12, 0.16, 0.15])
TABLE_HEIGHT, _TABLE_HALF_SIZE = 0.75, (0.2, 0.35, 0.02)
_CARRY = 2.0  # m between the tables
_FRICTION = (0.8, 0.006, 0)  # sliding, and twisting as of a rubber patch 2 cm across
_ON_TARGET = 0.12  # m
_WOOD, _CARDBOARD = (0.45, 0.33, 0.24, 1), (0.85, 0.62, 0.3, 1)


class Spot(NamedTuple):
    """A place on the floor, and the heading from which the robot faces it."""

    place: complex
    heading: float

    def behind(self, distance: float) -> "Spot":
        return Spot(self.place - distance * np.exp(1j * self.heading), self.heading)


@dataclass(frozen=True)
class Scene:
    start: Spot  # the middle of the table that the box is on
    goal: Spot

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Scene":
        bearing = rng.uniform(-1, 1)
        start = Spot(rng.uniform(1.5, 2.5) * np.exp(1j * bearing), bearing + rng.uniform(-0.5, 0.5))
        onwards = start.heading + rng.choice([-1, 1]) * rng.uniform(1.7, 2.6)
        goal = Spot(start.place + _CARRY * np.exp(1j * onwards), onwards + rng.uniform(-0.4, 0.4))
        in_the_way = np.abs(goal.place - np.linspace(0, start.behind(1).place)).min() < 0.8
        return cls.random(rng) if in_the_way else cls(start, goal)

    def spec(self) -> mujoco.MjSpec:
        spec, block = full_spec(), mujoco.mjtGeom.mjGEOM_BOX
        # Without these, what MuJoCo holds by friction creeps.
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        for geom in spec.geoms:
            geom.conaffinity, geom.friction = 1, _FRICTION

        def add(name: str, spot: Spot, height: float) -> mujoco.MjsBody:
            position = spot.place.real, spot.place.imag, height
            return spec.worldbody.add_body(
                name=name, pos=position, quat=euler2quat(0, 0, spot.heading)
            )

        solid = {"type": block, "contype": 1, "friction": _FRICTION, "solref": (0.005, 1)}
        for name, spot in (("start", self.start), ("goal", self.goal)):
            table, half = add(name, spot, TABLE_HEIGHT - _TABLE_HALF_SIZE[2]), TABLE_HEIGHT / 2
            table.add_geom(size=_TABLE_HALF_SIZE, rgba=_WOOD, **solid)
            table.add_geom(size=(0.04, 0.04, half), pos=(0, 0, -half), rgba=_WOOD, **solid)
        box = add("box", self.start, TABLE_HEIGHT + BOX_HALF_SIZE[2])
        box.add_freejoint(name="box")
        box.add_geom(
            size=BOX_HALF_SIZE, mass=BOX_MASS, rgba=_CARDBOARD, conaffinity=1, condim=4, **solid
        )
        return spec

    def miss(self, robots: Robots) -> float:
        """How far the box is from the goal table's middle; infinite unless it stands on it."""
        x, y, z, *quaternion = robots.batch.get_data(0).joint("box").qpos
        upright = np.hypot(*quaternion[1:3]) < 0.02
        resting = abs(z - TABLE_HEIGHT - BOX_HALF_SIZE[2]) < 0.005
        return abs(complex(x, y) - self.goal.place) if upright and resting else np.inf

    def solved(self, robots: Robots) -> bool:
        return self.miss(robots) < _ON_TARGET and not robots.fallen()[0]
