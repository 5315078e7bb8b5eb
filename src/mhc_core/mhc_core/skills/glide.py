"""Smooth moves whose goal may change on the way."""

import math

import numpy as np

_SLOWEST = 0.01


def _longest(vectors: np.ndarray) -> float:
    return math.sqrt((vectors**2).sum(axis=-1).max())


class Glide:
    """Vectors that go straight to their goals and arrive together, at a bounded acceleration."""

    def __init__(self, value: np.ndarray) -> None:
        self.value, self.goal, self.velocity = value, value, np.zeros_like(value)
        self._speed = self._acceleration = _SLOWEST

    @property
    def distance(self) -> float:
        return _longest(self.goal - self.value)

    def pace(self, seconds: float, ramp: float) -> None:
        """Take `seconds` at full speed, and `ramp` seconds to speed up or to brake."""
        self._speed = max(self.distance / seconds, _longest(self.velocity), _SLOWEST)
        self._acceleration = self._speed / ramp

    def step(self, seconds: float) -> None:
        distance, most = self.distance, self._acceleration * seconds
        if distance < 3 * most * seconds:
            self.value, self.velocity = self.goal, 0 * self.velocity
            return
        speed = min(self._speed, math.sqrt(2 * self._acceleration * distance) - most)
        change = (self.goal - self.value) * speed / distance - self.velocity
        self.velocity = self.velocity + change * most / max(_longest(change), most)
        self.value = self.value + self.velocity * seconds
