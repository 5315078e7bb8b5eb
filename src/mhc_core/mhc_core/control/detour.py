"""The way round for an arm that is stuck: behind a hip, across the chest or under the other arm."""

import numpy as np

from mhc_core import digit, pose
from mhc_core.robot import hull

_STUCK_STEPS, _STUCK_MOVE = 5, 0.01  # rad in each of those steps
_FAR = 0.25  # rad
_OUT = -0.7  # the left shoulder's roll at which its arm swings clear of the body
_DRAWS = (0.0, 1.0, -1.0)  # of the shoulder's pitch, to draw a hand out backwards or forwards
_ROLL, _PITCH, _YAW = range(3)


class Detour:
    """The arm opens out to the side, swings round there, and then heads for its target again."""

    def __init__(self, side: str) -> None:
        self._motors = np.array(pose.indices(f"{side}_{name}" for name in digit.ARM))
        self._sign = 1 if side == "left" else -1
        self._stages: list[float | None] = []  # the draws that are left to try, then the swing
        self._still = 0
        self._last = self._tried = np.full(len(digit.ARM), 1e9)

    def steer(self, goal: np.ndarray, angles: np.ndarray, measured: np.ndarray) -> None:
        """Changes this arm's part of `goal` in place. Each argument is 20 angles."""
        arm = angles[self._motors]
        self._still = (self._still + 1) * bool(np.abs(arm - self._last).max() < _STUCK_MOVE)
        self._last = arm
        if self._still >= _STUCK_STEPS:
            self._still = 0
            if self._stages:
                del self._stages[0]
            elif self._is_worth_trying(goal, arm, measured):
                self._stages = [*_DRAWS, None]
        if not self._stages:
            return
        if self._sign * arm[_ROLL] < _OUT + _FAR:
            del self._stages[:-1]
        draw = self._stages[0]
        via = goal[self._motors] if draw is None else arm + np.eye(4)[_PITCH] * self._sign * draw
        via[_ROLL], via[_YAW] = self._sign * _OUT, 0
        goal[self._motors] = via.clip(digit.MOTOR_LOW[self._motors], digit.MOTOR_HIGH[self._motors])

    def _is_worth_trying(self, goal: np.ndarray, arm: np.ndarray, measured: np.ndarray) -> bool:
        """Once for each target, and only for one that is clear."""
        wanted = goal[self._motors]
        if min(np.abs(wanted - arm).max(), np.abs(wanted - self._tried).max()) < _FAR:
            return False
        self._tried, gaps = wanted, hull.Gaps(goal[None], measured[None])
        return not gaps.slopes(0, (gaps.widths[0] < 0).nonzero()[0])[:, self._motors].any()
