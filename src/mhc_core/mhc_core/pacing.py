"""Keeps a loop on a steady beat of the wall clock."""

import time


class Pacer:
    def __init__(self, period: float, catch_up: float = 0.1) -> None:
        """The loop makes up a delay of up to `catch_up` seconds, and writes off the rest."""
        self._period, self._catch_up, self._due = period, catch_up, time.monotonic()

    def remaining(self) -> float:
        """Seconds until the next beat."""
        return max(self._due - time.monotonic(), 0.0)

    def advance(self) -> None:
        self._due = max(self._due + self._period, time.monotonic() - self._catch_up)
