"""Merges the directives of all sources, field by field, and forgets the sources that go silent."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from mhc_core import pose
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError

HOLD_SECONDS = 0.5
LOOP_SECONDS = 1.2  # long enough for a source that repeats itself once a second
MAX_SOURCES = 32

_CROWDED = f"{MAX_SOURCES} newer or higher sources are alive; cancel those that have served"


@dataclass(eq=False)
class _Source:
    directive: Directive
    columns: np.ndarray
    seniority: int
    started: float
    expires: float

    @property
    def rank(self) -> tuple[int, bool, int]:
        """Nobody ties with the joystick."""
        priority, name = self.directive.priority, self.directive.source
        return priority, priority == TOP_PRIORITY and name == JOYSTICK, self.seniority


@dataclass(frozen=True)
class _Refusal:
    reason: str
    seniority: int | None  # kept, so that a source which was pushed out never returns as the newest
    expires: float


class Mixer:
    """Its time is the robot's: it moves on by one control step at each `step`."""

    def __init__(self) -> None:
        self._sources: dict[str, _Source] = {}  # in the order they appeared
        self._ranked: list[_Source] = []
        self._refusals: dict[str, _Refusal] = {}  # the oldest first
        self._owners = np.zeros(pose.SIZE, int)  # each field's place in the ranking, or -1
        self._steps = self._appeared = 0

    @property
    def sources(self) -> list[str]:
        return list(self._sources)

    @property
    def refused(self) -> dict[str, str]:
        """The sources that were refused lately, each with the reason."""
        latest = islice(reversed(self._refusals.items()), MAX_SOURCES)
        return {name: refusal.reason for name, refusal in latest}

    def clear(self) -> None:
        self._sources.clear()
        self._ranked.clear()

    def refuse(self, source: str, reason: str, seniority: int | None = None) -> None:
        if (earlier := self._refusals.pop(source, None)) and seniority is None:
            seniority = earlier.seniority
        self._refusals[source] = _Refusal(reason, seniority, self._steps * pose.DT + LOOP_SECONDS)

    def offer(self, directive: Directive) -> None:
        """When there are too many sources, the one that matters least goes.

        That is never one above the newcomer. If it is the newcomer, this raises `MhcError`.
        """
        name, refusal = directive.source, self._refusals.pop(directive.source, None)
        if not directive.names:
            self._drop(name)
            return
        now, last = self._steps * pose.DT, self._sources.get(name)
        self._appeared += 1
        seniority = last.seniority if last else refusal and refusal.seniority
        started = now - (directive.resumes(last.directive, now - last.started) if last else 0)
        expires = (
            now + LOOP_SECONDS if directive.loop else started + directive.seconds + HOLD_SECONDS
        )
        columns = np.array(pose.indices(directive.names))
        source = _Source(directive, columns, seniority or self._appeared, started, expires)
        self._sources[name] = source
        self._ranked = sorted(self._sources.values(), key=lambda source: source.rank)
        if not last and len(self._sources) > MAX_SOURCES:
            self._make_room(source)

    def _make_room(self, newcomer: _Source) -> None:
        """The lowest source whose every field is overruled goes, or else the lowest of all."""
        given, spare = np.zeros(pose.SIZE, bool), self._ranked[0]
        for source in reversed(self._ranked):
            if source.rank < newcomer.rank and given[source.columns].all():
                spare = source
            given[source.columns] = True
        if spare is newcomer and newcomer.directive.stops:
            return
        self._drop(spare.directive.source)
        self.refuse(spare.directive.source, _CROWDED, spare.seniority)
        if spare is newcomer:
            raise MhcError(_CROWDED)

    def _drop(self, name: str) -> None:
        if source := self._sources.pop(name, None):
            self._ranked.remove(source)

    def _forget(self, now: float) -> None:
        for source in [source for source in self._ranked if now > source.expires + 1e-6]:
            self._drop(source.directive.source)
        while (name := next(iter(self._refusals), None)) is not None:
            if self._refusals[name].expires > now:
                break
            del self._refusals[name]

    def step(self) -> tuple[np.ndarray, np.ndarray]:
        """This step's target and mask. Between equal priorities the newer source wins."""
        now = self._steps * pose.DT
        self._steps += 1
        self._forget(now)
        target, owners = np.zeros(pose.SIZE), self._owners
        owners[:] = -1
        for place, source in enumerate(self._ranked):
            values, given = source.directive.at(now - source.started)
            columns = source.columns[given]
            if place and pose.TRAVEL_MASK[columns].any():
                owners[pose.LEGS] = -1  # a lower source's footwork was for other travel
            target[columns], owners[columns] = values[given], place
        mask = owners >= 0
        return target * mask, mask

    def ahead(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and masks so many steps after the last, as far as each field's source tells."""
        times = (self._steps - 1 + steps) * pose.DT
        target = np.zeros((len(steps), pose.SIZE))
        known = np.zeros(target.shape, bool)
        for place in set(self._owners.tolist()) - {-1}:
            source = self._ranked[place]
            if len(source.directive.values) > 1:
                values, given = source.directive.later(times - source.started)
                own = self._owners[source.columns] == place
                columns = source.columns[own]
                target[:, columns], known[:, columns] = values[:, own], given[:, own]
        return target, known
