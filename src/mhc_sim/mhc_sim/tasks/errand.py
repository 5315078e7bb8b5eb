"""One box, to be carried from one stand to another."""

import cmath
from dataclasses import dataclass

import mujoco
import numpy as np

from mhc_sim.tasks.props import Box, Stand, room

_APART = 2.0  # m between the stands


def _places(rng: np.random.Generator) -> tuple[tuple[complex, float], tuple[complex, float]]:
    """Two places and yaws, such that neither stand is in the way to the other."""
    bearing = rng.uniform(-1, 1)
    first, yaw = cmath.rect(rng.uniform(1.5, 2.5), bearing), bearing + rng.uniform(-0.5, 0.5)
    onwards = yaw + rng.choice([-1, 1]) * rng.uniform(1.7, 2.6)
    second = first + cmath.rect(_APART, onwards)
    if np.abs(second - np.linspace(0, first - cmath.rect(1, yaw))).min() < 1.1:
        return _places(rng)
    return (first, yaw), (second, onwards + rng.uniform(-0.4, 0.4))


@dataclass(frozen=True)
class Errand:
    box: Box
    start: Stand
    goal: Stand

    @classmethod
    def between_tables(cls, rng: np.random.Generator) -> "Errand":
        """A box of 3 kg, and tables 0.75 m high."""
        start, goal = (Stand(*place, 0.75, 0.4) for place in _places(rng))
        size = np.array([0.24, 0.32, 0.3])
        return cls(Box("box", start.centre(size), size, start.yaw, 3.0), start, goal)

    @classmethod
    def any(cls, rng: np.random.Generator) -> "Errand":
        """Edges of 0.26 to 0.45 m, 0.2 to 8 kg. A stand is the floor one time in three."""
        start, goal = (
            Stand(*place, rng.uniform(0.2, 1.1) * (rng.random() > 1 / 3), rng.uniform(0.5, 0.6))
            for place in _places(rng)
        )
        size, mass = rng.uniform(0.26, 0.45, 3), rng.uniform(0.2, 8)
        return cls(Box("box", start.centre(size), size, start.yaw, mass), start, goal)

    @property
    def target(self) -> np.ndarray:
        return self.goal.centre(self.box.size)

    def scene(self) -> mujoco.MjSpec:
        return room("errand", self.start, self.goal, self.box)
