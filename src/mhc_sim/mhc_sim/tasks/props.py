"""Scenes of tables and loose boxes, as MJCF."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from mhc_core import rotations
from mhc_sim.local import LocalClient

_ROOM = """<mujoco model="{name}">
  <compiler angle="radian"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".8 .87 .95" rgb2="1 1 1" width="64"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".8 .8 .8" rgb2=".72 .73 .74"
             width="64" height="64"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" material="tiles"/>
    {props}
  </worldbody>
</mujoco>
"""
_UPRIGHT, _RESTING = 0.05, 0.01  # rad of tilt, and m from the height that a box should have


def _words(numbers: np.ndarray | tuple[float, ...]) -> str:
    return " ".join(f"{number:.4f}" for number in numbers)


@dataclass(frozen=True)
class Stand:
    """A place for a box: the top of a solid table, or the floor at height 0."""

    place: complex
    yaw: float  # of a robot that faces it
    height: float = 0.0
    depth: float = 0.5

    def centre(self, size: np.ndarray, stack: Sequence["Box"] = ()) -> np.ndarray:
        """Of a box that stands on it, or on top of a `stack` there."""
        under = sum(box.size[2] for box in stack)
        return np.array([self.place.real, self.place.imag, self.height + under + size[2] / 2])

    @property
    def xml(self) -> str:
        if not self.height:
            return ""
        half = self.depth / 2, 0.4, self.height / 2
        position = self.place.real, self.place.imag, half[2]
        where = f'pos="{_words(position)}" euler="0 0 {self.yaw:.4f}"'
        return f'<geom type="box" size="{_words(half)}" {where} rgba=".45 .33 .24 1"/>'


@dataclass(frozen=True)
class Box:
    name: str
    centre: np.ndarray
    size: np.ndarray
    yaw: float
    mass: float
    friction: float = 0.8
    colour: tuple[float, float, float] = (0.85, 0.62, 0.3)

    @property
    def xml(self) -> str:
        # Its priority makes its own friction count against the hands, whose rubber may have more.
        return f"""<body name="{self.name}" pos="{_words(self.centre)}" euler="0 0 {self.yaw:.4f}">
      <freejoint/>
      <geom type="box" size="{_words(self.size / 2)}" mass="{self.mass:.3f}" solref="0.005 1"
            friction="{self.friction:.3f} 0.0005" condim="4" priority="2"
            rgba="{_words(self.colour)} 1"/>
    </body>"""

    def seen(self, digit: LocalClient) -> tuple[np.ndarray, float]:
        """Its true centre and yaw."""
        position, orientation = digit.body(self.name)
        return position, float(rotations.quaternion_attitude(orientation)[2])

    def miss(self, digit: LocalClient, centre: np.ndarray) -> float:
        """How far it is from `centre`; infinite unless it stands upright at that height."""
        position, orientation = digit.body(self.name)
        stands = rotations.tilt(orientation) < _UPRIGHT and abs(position - centre)[2] < _RESTING
        return math.dist(position, centre) if stands else math.inf


def room(name: str, *props: Stand | Box) -> mujoco.MjSpec:
    inside = "\n    ".join(prop.xml for prop in props)
    return mujoco.MjSpec.from_string(_ROOM.format(name=name, props=inside))
