"""The dead man's handle: which page, if any, may move the robot now.

Each state that goes to a page carries the server's time, and the page's messages quote it. So the
age of a message covers both directions, and one that sat in a stalled connection counts for
nothing.
"""

import math

SILENCE_SECONDS = 0.3


class Handle:
    def __init__(self) -> None:
        self.holder: object | None = None
        self.grip = 0  # when it goes up, what a page had set is void
        self.since = self._stamp = -math.inf

    def squeeze(self, page: object, grip: int, stamp: float, now: float) -> str:
        """Why `page` does not hold the handle; nothing if it does."""
        if self.holder not in (None, page):
            return "another page is driving"
        if not 0 <= now - stamp <= SILENCE_SECONDS:
            return "it reached the server too late"
        if self.holder is None and grip == self.grip:
            self.holder, self.since = page, now
        self._stamp = max(self._stamp, stamp)
        return "" if grip == self.grip else "a stop came first"

    def lapsed(self, now: float) -> bool:
        return self.holder is not None and now - self._stamp > SILENCE_SECONDS

    def let_go(self) -> None:
        self.holder = None
        self.grip += 1
