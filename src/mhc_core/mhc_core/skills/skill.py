"""A motion that is made of stages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mhc_core import pose
from mhc_core.directive import JOYSTICK, Directive
from mhc_core.errors import MhcError
from mhc_core.motion import Motion
from mhc_core.skills.body import Body
from mhc_core.skills.hands import Hands
from mhc_core.skills.stage import CANCELLED, TIMED_OUT, SkillError, Stage

if TYPE_CHECKING:
    from mhc_core.client import Client

_TRAVEL = pose.FIELDS[pose.TRAVEL]


class Skill(Motion):
    """Its own directive is the travel, if it `walks`. The arms and the posture are the hands'."""

    def __init__(
        self, client: "Client", name: str, stages: Sequence[Stage], walks: bool, handles: bool
    ) -> None:
        super().__init__(client, name, float("inf"))
        self.name, self.walks, self.handles = name, walks, handles
        self._stages, self._current = list(stages), stages[0]
        self._began: float | None = None

    @property
    def stage(self) -> str:
        """What it is doing, in a word or two."""
        return self._current.name

    @property
    def remaining(self) -> float:
        """How many metres the body or the hands have to go in this stage."""
        return float(self._current.remaining)

    def _directive(self, step: int) -> Directive:
        travel = dict(zip(_TRAVEL, self._current.travel, strict=True))
        return Directive.holding(travel if self.walks else {}, self.source)

    def advance(self, body: Body, hands: Hands, waiting: bool = False) -> None:
        """One control step. While it is `waiting` for another to end, the robot stands."""
        status = body.status
        if self.walks:
            self._sent = status.state.sequence  # it is sent below, at every step
            self.follow(status)
        elif body.engaged:
            self._elapsed += 1
        else:
            self._await_engagement(status)
        if self.done or not body.engaged:
            return
        try:
            if self.walks and JOYSTICK in status.sources:
                raise SkillError(CANCELLED, "the joystick took over")
            if not waiting:
                self._step(body, hands)
        except MhcError as error:
            self.fail(error)
        if self.walks and not self.done:
            self.send()

    def _step(self, body: Body, hands: Hands) -> None:
        stage = self._current = self._stages[0]
        if self._began is None:
            self._began = body.time
            stage.begin(body, hands)
        seconds = body.time - self._began
        if stage.step(body, hands, seconds):
            del self._stages[0]
            self._began = None
            if not self._stages:
                self._end()
        elif seconds > stage.patience:
            detail = f"still {stage.name} after {seconds:.0f} s, {stage.remaining:.2f} m short"
            raise SkillError(TIMED_OUT, detail)

    def fail(self, error: MhcError) -> None:
        if not self.done:
            self._end(str(error))

    def cancel(self) -> None:
        """The robot comes to a stand. A box that it has lifted stays in its hands."""
        with self._client.lock:
            self.fail(MhcError(CANCELLED))
