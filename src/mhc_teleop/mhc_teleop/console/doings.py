"""Everything that the console has started, kept in one place so that one call ends it all."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mhc_core import digit, pose
from mhc_core.client import Client
from mhc_core.clip import Clip
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.motion import Motion, Play
from mhc_core.robot import Status
from mhc_core.skills.skill import Skill
from mhc_teleop.console import steering
from mhc_teleop.console.aim import Aim
from mhc_teleop.console.tour import Tour


class Doings:
    def __init__(self, client: Client, notify: Callable[[str], None]) -> None:
        self._client, self._notify = client, notify
        self._motions: dict[str, Motion] = {}  # by kind: clip, errand, reach or tour
        self._tour: Tour | None = None
        self._caption = self._refusal = ""
        self._steering = steering.directive({})
        self._targets: Mapping[str, Sequence[float]] = {}
        self.errand: Aim | None = None

    @property
    def busy(self) -> bool:
        return bool(self._motions or self._steering.names)

    def _start(self, kind: str, motion: Motion) -> None:
        self.end(kind)
        self._motions[kind] = motion

    def end(self, *kinds: str) -> None:
        for kind in kinds:
            if motion := self._motions.pop(kind, None):
                motion.cancel()
        if "tour" in kinds and self._tour:
            self._tour.close()
            self._tour = None
        if "errand" in kinds:
            self.errand = None

    def end_all(self) -> None:
        self.steer(steering.directive({}))
        self.end(*self._motions)
        self._targets = {}

    def steer(self, directive: Directive) -> None:
        """Call this again and again: the controller soon drops a source that is silent."""
        if (pose.mask_of(directive.names) & pose.ARMS).any():
            self._need_arms()
        if directive.names:
            self.end("tour", "errand")
        if directive.names or self._steering.names:
            self._client.send(directive)
        self._steering = directive

    def reach(self, targets: Mapping[str, Sequence[float]]) -> None:
        """Points in the world, by side."""
        if targets == self._targets:
            return
        self._targets = targets
        if not targets:
            self.end("reach")
            return
        self._need_arms()
        self.end("tour", "errand")
        left, right = map(targets.get, digit.SIDES)
        self._start("reach", self._client.reach(left, right, frame="world"))

    def _need_arms(self) -> None:
        if self._client.carrying is not None:
            raise MhcError("the arms are holding a box; set it down first")

    def play(self, clip: Clip, only: np.ndarray, loop: bool) -> None:
        if (only & pose.ARMS).any():
            self._need_arms()
        self.end("tour", "errand")
        self._start("clip", self._client.play(clip, only, loop))

    def follow(self, only: np.ndarray) -> None:
        if isinstance(motion := self._motions.get("clip"), Play):
            if (only & pose.ARMS).any():
                self._need_arms()
            motion.only(only)

    def run_errand(self, aim: Aim) -> None:
        self.end_all()
        self._start("errand", aim.start(self._client))
        self.errand = aim

    def begin_tour(self, tour: Tour) -> None:
        self._tour = tour
        self._next_act()

    def _next_act(self) -> None:
        try:
            if self._tour and (act := next(self._tour, None)):
                self._caption, self._motions["tour"] = act
        except MhcError as error:
            self._notify(f"The tour ended: {error}")

    def watch(self, status: Status) -> None:
        """Tells the user of whatever failed or was refused."""
        for kind, motion in list(self._motions.items()):
            if not motion.done:
                continue
            if motion.failure:
                self._notify(f"The {kind} ended: {motion.failure}")
            if kind == "tour" and not motion.failure:
                del self._motions[kind]
                self._next_act()
            else:
                self.end(kind)
        refusal = status.refused.get(steering.SOURCE, "")
        if refusal and refusal != self._refusal:
            self._notify(f"The controller refused the sliders: {refusal}")
        self._refusal = refusal

    def describe(self, status: Status) -> str:
        if self.errand and isinstance(motion := self._motions.get("errand"), Skill):
            words = f"{self.errand.words}: {motion.stage}, {motion.remaining:.1f} m to go"
        elif "tour" in self._motions:
            words = self._caption
        else:
            names = (re.sub(r" #[0-9a-f]+$", "", source) for source in status.sources)
            words = ", ".join(dict.fromkeys(names)) or "nothing asked"
        limited = [pose.FIELDS[index] for index in np.flatnonzero(status.limited)]
        return words + f" (held back: {', '.join(limited)})" * bool(limited)
