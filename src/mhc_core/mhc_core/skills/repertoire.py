"""The skills of one client: which stages each has, which may run together, and what follows."""

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import arm_ik
from mhc_core.skills.body import Body
from mhc_core.skills.grip import SLACK
from mhc_core.skills.handling import Approach, Open, StepBack, Straighten, Withdraw
from mhc_core.skills.hands import Hands
from mhc_core.skills.picking import Lift, Squeeze, Surround
from mhc_core.skills.placing import Hover, Lower
from mhc_core.skills.reaching import Reach
from mhc_core.skills.skill import Skill
from mhc_core.skills.spot import Spot
from mhc_core.skills.stage import BLOCKED, CANCELLED, DROPPED, SkillError, Stage
from mhc_core.skills.walking import Walk

if TYPE_CHECKING:
    from mhc_core.client import Client

_SMALLEST, _LARGEST = 0.1, 0.7  # m, of a box's edges
_GRIP_PRIORITY = 1  # above the client's other motions: a clip must not open the hands


class Repertoire:
    def __init__(self, client: "Client") -> None:
        self._client, self.hands = client, Hands()
        self._source, self._sending = f"hands #{secrets.token_hex(3)}", False
        self._running: list[Skill] = []
        self._recovery: Skill | None = None  # from an unfinished pick or place to a stand

    @property
    def carried(self) -> np.ndarray | None:
        grip = self.hands.grip
        return grip.size.copy() if grip and grip.lifted else None

    def go_to(self, x: float, y: float, yaw: float) -> Skill:
        return self._start("go_to", [Walk(complex(x, y), yaw)], handles=False)

    def reach(self, points: np.ndarray, seconds: float) -> Skill:
        return self._start("reach", [Reach(points, seconds)], walks=False, refusal=self._full())

    def pick(self, centre: np.ndarray, size: np.ndarray, yaw: float) -> Skill:
        if not ((size >= _SMALLEST) & (size <= _LARGEST)).all():
            valid = f"edges of {_SMALLEST} to {_LARGEST} m"
            raise MhcError(f"size={size.tolist()}; valid: {valid}")
        spot = Spot(centre, size, yaw)
        taking = Surround(spot), Squeeze(spot), Lift(), Straighten()
        stages = [Approach(spot), *taking, StepBack(spot)]
        return self._start("pick", stages, refusal=self._full())

    def place(self, centre: np.ndarray, yaw: float) -> Skill:
        size = self.carried
        spot = Spot(centre, np.zeros(3) if size is None else size, yaw)
        stages = [Approach(spot), Hover(spot), Lower(spot), Open(), Withdraw(), StepBack(spot)]
        empty = SkillError(DROPPED, "there is no box in the hands")
        return self._start("place", stages, refusal=empty if size is None else None)

    def _full(self) -> SkillError | None:
        return SkillError(BLOCKED, "the hands hold a box") if self.hands.carrying else None

    def _start(
        self,
        name: str,
        stages: Sequence[Stage],
        walks: bool = True,
        handles: bool = True,
        refusal: SkillError | None = None,
    ) -> Skill:
        """It takes over from the skills that need the same legs or hands."""
        skill = Skill(self._client, name, stages, walks, handles)
        if refusal:
            skill.fail(refusal)
            return skill
        for other in self._running:
            if (walks and other.walks) or (handles and other.handles):
                other.fail(SkillError(CANCELLED, f"a new {name} took over"))
        self._running.append(skill)
        if walks:
            skill.send()
        return skill

    def close(self) -> None:
        for skill in self._running:
            skill.cancel()
        self._running, self._recovery = [], None
        self.hands.release()
        self._send({})

    def follow(self, body: Body) -> None:
        """One control step."""
        hands = self.hands
        if not body.engaged:
            self._recovery = None
            hands.release()
        self._check_grip(body)
        self._tidy()
        if self._recovery:
            self._recovery.advance(body, hands)
            if self._recovery.done:
                self._recovery = None
                self._rest()
        for skill in self._running:
            skill.advance(body, hands, waiting=self._recovery is not None)
        self._send(hands.fields(body) if hands.used.any() else {})

    def _check_grip(self, body: Body) -> None:
        grip = self.hands.grip
        if grip and grip.width and abs(self.hands.gap(body) - grip.width) > SLACK:
            self.hands.grip = None
            for skill in self._running:
                skill.fail(SkillError(DROPPED, "the box slipped from the hands"))
            self._recover()

    def _tidy(self) -> None:
        """See to the hands of the skills that have ended."""
        ended = [skill for skill in self._running if skill.done and skill.handles]
        self._running = [skill for skill in self._running if not skill.done]
        if not ended or self._recovery:
            return
        if self.hands.tip == arm_ik.KNUCKLE and self.hands.stance is not None:
            self._recover()
        elif not any(skill.handles for skill in self._running):
            self._rest()

    def _recover(self) -> None:
        keep = self.hands.carrying
        stages = [Straighten()] if keep else [Open(), Withdraw()]
        self._recovery = Skill(self._client, "recovery", stages, walks=False, handles=True)

    def _rest(self) -> None:
        if self.hands.carrying:
            self.hands.unbend()
        else:
            self.hands.release()

    def _send(self, fields: dict[str, float]) -> None:
        if fields or self._sending:
            priority = _GRIP_PRIORITY * (self.hands.grip is not None)
            try:
                self._client.send(Directive.holding(fields, self._source, priority))
            except MhcError as error:
                for skill in self._running:
                    skill.fail(error)
        self._sending = bool(fields)
