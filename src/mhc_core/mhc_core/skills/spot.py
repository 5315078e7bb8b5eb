"""Where a box rests, and where the fists go to hold it."""

import cmath
from dataclasses import dataclass, replace

import numpy as np

from mhc_core import rotations
from mhc_core.robot.arm_ik import KNUCKLE_RADIUS
from mhc_core.skills.body import MIRROR, Body

BELOW_TOP = 0.05  # m from a box's top to the fists
_CREEP = 0.003  # m by which they slide back on it while it is carried
_ON_THE_FLOOR = 0.03  # m from the ground to its bottom


@dataclass(frozen=True)
class Spot:
    """Where a box rests, or is to."""

    centre: np.ndarray
    size: np.ndarray
    yaw: float

    @property
    def rotation(self) -> np.ndarray:
        return rotations.spin(rotations.Z, self.yaw)

    @property
    def hold(self) -> np.ndarray:
        """From the centre to the point between the fists: near the top, so it hangs upright."""
        return np.array([_CREEP, 0, self.size[2] / 2 - min(BELOW_TOP, self.size[2] / 4)])

    def fists(self, offset: np.ndarray, rise: float = 0.0, opening: float = 0.0) -> np.ndarray:
        """(2, 3) knuckles in the world, on either side of the point at `offset` from the centre."""
        side = np.array([0, self.size[1] / 2 + KNUCKLE_RADIUS + opening, rise])
        return np.asarray(self.centre + (offset + side * MIRROR) @ self.rotation.T)

    def on_the_floor(self, body: Body) -> bool:
        return bool(abs(self.centre[2] - self.size[2] / 2 - body.feet[2]) < _ON_THE_FLOOR)

    def grounded(self, body: Body) -> "Spot":
        """The floor's height is known better than the caller knows the box's."""
        height = body.feet[2] + self.size[2] / 2 if self.on_the_floor(body) else self.centre[2]
        return replace(self, centre=np.append(self.centre[:2], height))

    def behind(self, distance: float) -> complex:
        return complex(*self.centre[:2]) - cmath.rect(distance, self.yaw)
