"""Humanoid Hanoi (arXiv 2602.13850): three boxes, three towers and seven moves."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import mujoco
import numpy as np

from mhc_sim.local import LocalClient
from mhc_sim.tasks.props import Box, Stand, room

SECONDS_FOR_A_SKILL = 30.0

_RADIUS, _LEAST_APART = (1.5, 2.5), 0.9  # m, of the towers' circle and between two towers
_EDGES = {"large": (0.32, 0.35), "medium": (0.29, 0.32), "small": (0.26, 0.29)}
_MASS, _FRICTION = (0.2, 3.0), (0.5, 0.7)
_COLOURS = (0.8, 0.3, 0.25), (0.93, 0.7, 0.2), (0.25, 0.5, 0.8)
_STACKED = 0.1  # m from its tower's middle, within which a box is on that tower


def moves(boxes: int, source: int = 0, target: int = 2) -> Iterator[tuple[int, int]]:
    """From which tower to which."""
    if boxes:
        spare = 3 - source - target
        yield from moves(boxes - 1, source, spare)
        yield source, target
        yield from moves(boxes - 1, spare, target)


@dataclass(frozen=True)
class Hanoi:
    towers: tuple[Stand, ...]  # each faces away from the robot's start
    boxes: tuple[Box, ...]  # on the first tower, from the bottom up

    @classmethod
    def random(cls, seed: int) -> "Hanoi":
        rng = np.random.default_rng(seed)
        radius = rng.uniform(*_RADIUS)
        while True:
            towers = [Stand(cmath.rect(radius, yaw), yaw) for yaw in rng.uniform(-np.pi, np.pi, 3)]
            if all(abs(a.place - b.place) >= _LEAST_APART for a, b in combinations(towers, 2)):
                break
        boxes: list[Box] = []
        for (name, edges), colour in zip(_EDGES.items(), _COLOURS, strict=True):
            size = rng.uniform(*edges, 3)
            mass, friction = rng.uniform(*_MASS), rng.uniform(*_FRICTION)
            centre = towers[0].centre(size, boxes)
            boxes.append(Box(name, centre, size, towers[0].yaw, mass, friction, colour))
        return cls(tuple(towers), tuple(boxes))

    def scene(self) -> mujoco.MjSpec:
        return room("Humanoid Hanoi", *self.boxes)

    def stands(self, digit: LocalClient, stacks: list[list[Box]]) -> bool:
        """Whether the boxes are upright on the towers, in that order."""
        return all(
            box.miss(digit, tower.centre(box.size, stack[:level])) < _STACKED
            for tower, stack in zip(self.towers, stacks, strict=True)
            for level, box in enumerate(stack)
        )
