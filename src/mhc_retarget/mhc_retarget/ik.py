"""Follows goals frame by frame, and makes poses of the result."""

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.pose import from_motion
from mhc_retarget.goals import Goals
from mhc_retarget.plant import ATTITUDE, POSITION
from mhc_retarget.problem import ARMS, MOTORS, SIZE, Problem, first_guess
from mhc_retarget.signals import fill, smooth
from mhc_retarget.solvers import Solver, gauss_newton

_MOMENTUM = 0.8  # the share of its speed that the motion is expected to keep
_LOST_FRAMES = 10  # after this many infeasible frames, start afresh


def follow(
    goals: Goals, solve: Solver = gauss_newton, frames: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Configurations, and which were solved. The rest are infeasible, and are interpolated."""
    frames = len(goals.height[:frames])
    path, solved = np.zeros((frames, SIZE)), np.zeros(frames, bool)
    last, speed, frames_ago = first_guess(goals, 0), np.zeros(SIZE), np.inf
    for frame in range(frames):
        fresh = frames_ago > _LOST_FRAMES
        problem = Problem(goals, frame, None if fresh else last + _MOMENTUM * speed)
        low, high = problem.bounds(last, frames_ago)
        guess = first_guess(goals, frame) if fresh else last + speed
        found = solve(problem, guess.clip(low, high), low, high)
        if found is None:
            frames_ago += 1
            continue
        path[frame], solved[frame] = found, True
        last, speed, frames_ago = found, (found - last) / frames_ago, 1
    if not solved.any():
        raise MhcError("Digit can take none of these postures")
    path = fill(path, solved)
    # Arms that run into their top speed do so with a jolt.
    path[:, ARMS] = smooth(path[:, ARMS], 0.025)
    return path, solved


def poses_of(path: np.ndarray) -> np.ndarray:
    return from_motion(path[:, MOTORS], path[:, POSITION], path[:, ATTITUDE])
