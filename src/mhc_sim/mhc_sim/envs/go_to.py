"""`MHC/GoTo-v0`: walk to a place within 3 m, face a given way, and slow down there."""

import numpy as np

from mhc_core import rotations
from mhc_sim.envs.world import Task, World

_FARTHEST = 3.0
_NEAR, _ALIGNED, _SLOW = 0.15, 0.2, 0.3  # m, rad, m/s


def begin(world: World, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Goals of x, y and yaw."""
    bearing, yaw = rng.uniform(-np.pi, np.pi, (2, len(rows)))
    distance = rng.uniform(2 * _NEAR, _FARTHEST, len(rows))
    return np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing), yaw])


def _error(world: World) -> np.ndarray:
    error = world.relative(world.goal)
    error[:, 2] = rotations.wrap(world.goal[:, 2] - world.yaw)
    return error


def _way_left(error: np.ndarray) -> np.ndarray:
    return np.asarray(np.hypot(error[:, 0], error[:, 1]) + 0.5 * np.abs(error[:, 2]))


def observe(world: World) -> np.ndarray:
    """The goal from the robot, the same magnified near it, and the robot's velocity."""
    error = _error(world)
    return np.hstack([error, np.tanh(3 * error), world.velocity])


def succeeded(world: World) -> np.ndarray:
    (x, y, turn), (vx, vy, _) = _error(world).T, world.velocity.T
    return np.asarray(
        (np.hypot(x, y) < _NEAR) & (abs(turn) < _ALIGNED) & (np.hypot(vx, vy) < _SLOW)
    )


def reward(world: World) -> np.ndarray:
    progress = _way_left(world.before) - _way_left(_error(world))
    return np.asarray(progress + 2.0 * world.succeeded - 5.0 * world.fallen - 0.01)


TASK = Task(
    actions={"vx": (-0.6, 0.9), "vy": (-0.4, 0.4), "turn_rate": (-1.0, 1.0)},
    observe=observe,
    reward=reward,
    succeeded=succeeded,
    begin=begin,
    seconds=15,
)
