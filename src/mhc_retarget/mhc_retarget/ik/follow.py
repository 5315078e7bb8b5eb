"""Follows goals frame by frame, and makes poses of the result."""

from functools import partial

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
from mhc_retarget.ik.problem import Problems, first_guess
from mhc_retarget.ik.solvers import Solver, gauss_newton
from mhc_retarget.planning.goals import Goals
from mhc_retarget.signals import fill, smooth, within

_MOMENTUM = 0.8  # the share of its speed that the motion is expected to keep
_LOST_FRAMES = 10  # after this many infeasible frames, start afresh
_SETTLING_ROUNDS = 40
_DETOUR = 0.5  # rad of slack, under which an arm keeps to its guide's pace
_REACH = np.array([-MAX_STEP, MAX_STEP])
_LEAD = 0.5 * MAX_STEP[ARMS].min() / MAX_STEP[ARMS]  # shares of each motor's top speed


def _on_arms(values: np.ndarray, elsewhere: float) -> np.ndarray:
    """From (frames, 8) to a value for every coordinate."""
    table = np.full((len(values), SIZE), elsewhere)
    table[:, ARMS] = values
    return table


class _Follower:
    def __init__(self, goals: Goals, solve: Solver) -> None:
        self._goals, self._problems, self._solve = goals, Problems(goals), solve
        guide, slack = goals.arms
        pace = np.abs(np.diff(guide, axis=0, prepend=guide[:1])) / MAX_STEP[ARMS] * 1.1
        self._pace = _on_arms(pace.clip(_LEAD, 0.95), 1.0)
        self._held = _on_arms(slack < _DETOUR, False)  # else it hurries to where the hand is nearer
        self._low, self._high = _on_arms(guide - slack, -np.inf), _on_arms(guide + slack, np.inf)

    def advance(
        self, frame: int, last: np.ndarray, speed: np.ndarray, frames_ago: float
    ) -> np.ndarray | None:
        """An arm that strays from its guide is led back, if the torso allows it.

        It goes at half the speed of the slowest motor, or at the guide's own if that is more.
        """
        free = within(last + _REACH * frames_ago, LOW, HIGH)
        paced = last + (free - last) * self._pace[frame]
        outer = np.where(self._held[frame], paced, free)
        low = within(self._low[frame], outer[0], paced[1])
        high = within(self._high[frame], paced[0], outer[1])
        problem = partial(self._problems.terms, frame, last + _MOMENTUM * speed)
        boxes = (low, high), free
        tries = (self._solve(problem, within(last + speed, *box), *box) for box in boxes)
        return next((found for found in tries if found is not None), None)

    def settle(self, frame: int) -> np.ndarray | None:
        """The posture that Digit would come to rest in if this frame went on and on."""
        posture, speed = first_guess(self._goals, frame).clip(LOW, HIGH), np.zeros(SIZE)
        for _ in range(_SETTLING_ROUNDS):
            if (found := self.advance(frame, posture, speed, np.inf)) is None:
                return None
            posture, speed = found, (found - posture) / 2
            if np.abs(speed).max() < 5e-4:
                break
        return posture


def follow(
    goals: Goals, solve: Solver = gauss_newton, frames: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Configurations, and which were solved. The rest are infeasible, and are interpolated."""
    follower, frames = _Follower(goals, solve), len(goals.height[:frames])
    path, solved = np.zeros((frames, SIZE)), np.zeros(frames, bool)
    last, speed, frames_ago = first_guess(goals, 0), np.zeros(SIZE), np.inf
    for frame in range(frames):
        if frames_ago > _LOST_FRAMES:
            found = follower.settle(frame)
            if found is not None and (np.abs(found - last) > MAX_STEP * frames_ago).any():
                found = None
        else:
            found = follower.advance(frame, last, speed, frames_ago)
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
