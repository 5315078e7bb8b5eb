"""`ros2 bag play` publishes a recording's states and statuses on the live robot's topics."""

import math

SILENT_SECONDS = 0.5
_LONGEST_GAP = 1000  # steps; each run's sequence numbers start at random


class OneRobot:
    """Keeps to the run that was heard first, until that one goes silent."""

    def __init__(self) -> None:
        self._sequence, self._heard = 0, -math.inf

    def admits(self, sequence: int, now: float) -> bool:
        """Whether the state with this number, heard at `now`, is the one to follow."""
        follows = 0 < sequence - self._sequence < _LONGEST_GAP
        if not follows and now - self._heard < SILENT_SECONDS:
            return False
        self._sequence, self._heard = sequence, now
        return True
