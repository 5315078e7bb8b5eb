"""One part of a skill, and the reasons for which it can fail."""

from abc import ABC, abstractmethod

from mhc_core.errors import MhcError
from mhc_core.skills.body import Body
from mhc_core.skills.hands import Hands

OUT_OF_REACH, DROPPED, BLOCKED = "out of reach", "dropped", "blocked"
TIMED_OUT, CANCELLED = "timed out", "cancelled"


class SkillError(MhcError):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")


class Stage(ABC):
    name: str
    patience = 8.0  # s, after which it has timed out
    remaining = 0.0  # m that the body or the hands have to go
    travel = (0.0, 0.0, 0.0)  # vx, vy and turn rate

    @abstractmethod
    def begin(self, body: Body, hands: Hands) -> None: ...

    @abstractmethod
    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        """Whether it has met its goal, so long after it began. It fails by `SkillError`."""
