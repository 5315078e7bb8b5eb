"""`MHC/LiftBox-v0`: take a 2 kg box between the hands, and lift it 15 cm off the table in front."""

from pathlib import Path

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_sim.envs.world import Task, World

_ON_TABLE, _SCATTER = np.array([0.5, 0, 1.0]), np.array([0.04, 0.05, 0])
_HALF_WIDTH, _LIFT = 0.15, 0.15
_ARMS = pose.ARMS[pose.ANGLES]


def begin(world: World, rows: np.ndarray, rng: np.random.Generator) -> None:
    places = _ON_TABLE + _SCATTER * rng.uniform(-1, 1, (len(rows), 3))
    world.robots.move("box", places, rng.uniform(-0.15, 0.15, len(rows)), rows)


def _grip_gaps(world: World) -> np.ndarray:
    """(count, 2, 3) from each hand to the middle of its side of the box."""
    centre, turn = world.robots.body("box")
    across = rotations.quaternion_matrix(turn)[:, None, :, 1] * [[_HALF_WIDTH], [-_HALF_WIDTH]]
    return np.asarray(centre[:, None] + across - world.robots.hands)


def _lift(world: World) -> np.ndarray:
    return np.asarray(world.robots.body("box").position[:, 2] - _ON_TABLE[2])


def observe(world: World) -> np.ndarray:
    """The box from the robot, the gaps between it and the hands, its lift, and the arms' angles."""
    box, arms = world.robots.body("box"), world.robots.joint_angles[:, pose.ANGLES][:, _ARMS]
    gaps = _grip_gaps(world).reshape(-1, 6)
    return np.column_stack([world.relative(box.position), gaps, _lift(world), arms, world.velocity])


def succeeded(world: World) -> np.ndarray:
    held = np.linalg.norm(_grip_gaps(world), axis=2).max(axis=1) < _HALF_WIDTH
    return np.asarray(held & (_lift(world) > _LIFT))


def reward(world: World) -> np.ndarray:
    gap = np.linalg.norm(_grip_gaps(world), axis=2).mean(axis=1)
    shaping = 0.1 * np.exp(-5 * gap) + _lift(world).clip(0, _LIFT)
    return np.asarray(shaping + 25.0 * world.succeeded - 5.0 * world.fallen)


TASK = Task(
    actions={
        name: (digit.MOTOR_LOW[index], digit.MOTOR_HIGH[index])
        for index, name in enumerate(digit.MOTORS)
        if _ARMS[index]
    }
    | {"height": (0.85, 1.02), "pitch": (-0.1, 0.4)},
    observe=observe,
    reward=reward,
    succeeded=succeeded,
    begin=begin,
    scene=Path(__file__).with_name("table.xml"),
    seconds=8,
)
