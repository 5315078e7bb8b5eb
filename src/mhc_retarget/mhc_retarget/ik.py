"""Follows goals frame by frame, and makes poses of the result."""

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.pose import from_motion
from mhc_retarget.configuration import ARMS, ATTITUDE, HIGH, LOW, MAX_STEP, MOTORS, POSITION, SIZE
from mhc_retarget.goals import Goals
from mhc_retarget.problem import Problem, first_guess
from mhc_retarget.signals import fill, smooth
from mhc_retarget.solvers import Solver, gauss_newton

_MOMENTUM = 0.8  # the share of its speed that the motion is expected to keep
_LOST_FRAMES = 10  # after this many infeasible frames, start afresh
_SETTLING_ROUNDS = 40


def _settle(goals: Goals, frame: int, solve: Solver) -> np.ndarray | None:
    """The posture that Digit would come to rest in if this frame went on and on."""
    posture, speed = first_guess(goals, frame).clip(LOW, HIGH), np.zeros(SIZE)
    for _ in range(_SETTLING_ROUNDS):
        problem = Problem(goals, frame, posture + speed / 2)
        if (found := solve(problem, posture, *problem.bounds(posture, np.inf))) is None:
            return None
        posture, speed = found, found - posture
        if np.abs(speed).max() < 1e-3:
            break
    return posture


def follow(
    goals: Goals, solve: Solver = gauss_newton, frames: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Configurations, and which were solved. The rest are infeasible, and are interpolated."""
    frames = len(goals.height[:frames])
    path, solved = np.zeros((frames, SIZE)), np.zeros(frames, bool)
    last, speed, frames_ago = first_guess(goals, 0), np.zeros(SIZE), np.inf
    for frame in range(frames):
        if frames_ago > _LOST_FRAMES:
            found = _settle(goals, frame, solve)
            if found is not None and (np.abs(found - last) > MAX_STEP * frames_ago).any():
                found = None
        else:
            problem = Problem(goals, frame, last + _MOMENTUM * speed)
            low, high = problem.bounds(last, frames_ago)
            found = solve(problem, (last + speed).clip(low, high), low, high)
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
