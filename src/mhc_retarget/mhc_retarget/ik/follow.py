"""Follows goals frame by frame, and makes poses of the result."""

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.pose import from_motion
from mhc_retarget.ik.configuration import (
    ARMS,
    ATTITUDE,
    HIGH,
    LOW,
    MAX_STEP,
    MOTORS,
    POSITION,
    SIZE,
)
from mhc_retarget.ik.problem import Problem, bounds, first_guess
from mhc_retarget.ik.solvers import Solver, gauss_newton
from mhc_retarget.planning.goals import Goals
from mhc_retarget.signals import fill, smooth

_MOMENTUM = 0.8  # the share of its speed that the motion is expected to keep
_LOST_FRAMES = 10  # after this many infeasible frames, start afresh
_SETTLING_ROUNDS = 40
_DETOUR = 0.5  # rad of slack, under which an arm keeps to its guide's pace
_LEAD = 0.5 * MAX_STEP[ARMS].min() / MAX_STEP[ARMS]  # shares of each motor's top speed


def _advance(
    goals: Goals, frame: int, last: np.ndarray, speed: np.ndarray, frames_ago: float, solve: Solver
) -> np.ndarray | None:
    """An arm that strays from its guide is led back, if the torso allows it.

    It goes at half the speed of the slowest motor, or at the guide's own if that is more.
    """
    problem, free = Problem(goals, frame, last + _MOMENTUM * speed), bounds(last, frames_ago)
    (low, high), guide, slack = np.copy(free), goals.arms.angles[frame], goals.arms.slack[frame]
    pace = np.abs(guide - goals.arms.angles[max(frame - 1, 0)]) / MAX_STEP[ARMS] * 1.1
    least, most = last[ARMS] + (np.array(free)[:, ARMS] - last[ARMS]) * pace.clip(_LEAD, 0.95)
    if (held := slack < _DETOUR).any():  # else it hurries to wherever the hand is nearer
        low[ARMS[held]], high[ARMS[held]] = least[held], most[held]
    low[ARMS] = np.maximum(low[ARMS], np.minimum(guide - slack, most))
    high[ARMS] = np.minimum(high[ARMS], np.maximum(guide + slack, least))
    tries = (solve(problem, (last + speed).clip(*box), *box) for box in ((low, high), free))
    return next((found for found in tries if found is not None), None)


def _settle(goals: Goals, frame: int, solve: Solver) -> np.ndarray | None:
    """The posture that Digit would come to rest in if this frame went on and on."""
    posture, speed = first_guess(goals, frame).clip(LOW, HIGH), np.zeros(SIZE)
    for _ in range(_SETTLING_ROUNDS):
        if (found := _advance(goals, frame, posture, speed, np.inf, solve)) is None:
            return None
        posture, speed = found, (found - posture) / 2
        if np.abs(speed).max() < 5e-4:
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
            found = _advance(goals, frame, last, speed, frames_ago, solve)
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
