"""Decides whether a tracked point can be believed."""

import math

import numpy as np

LOST_SECONDS = 0.25
_FASTEST, _JITTER = 8.0, 0.05  # m/s and m: no hand moves further than this between two poses


class Tracker:
    """A placeholder, a frozen pose or a jump is not news; with no news for a while it is lost."""

    def __init__(self) -> None:
        self.position = np.zeros(3)
        self._updated = self._heard = -math.inf
        self.losses = 0  # goes up whenever the point is found anew, perhaps somewhere else

    def live(self, now: float) -> bool:
        return now - self._updated < LOST_SECONDS

    def update(self, position: np.ndarray, now: float) -> bool:
        """Whether the pose was taken."""
        allowed = _JITTER + _FASTEST * min(now - self._heard, 0.03)
        self._heard = now
        distance = float(np.linalg.norm(position - self.position))
        if not (position.any() and 0 < distance < math.inf):
            return False
        if self.live(now) and distance > allowed:
            return False
        self.losses += not self.live(now)
        self.position, self._updated = position, now
        return True
