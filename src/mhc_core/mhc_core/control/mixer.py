"""Merges the directives of all sources, field by field, and forgets the sources that go silent."""

from dataclasses import dataclass

import numpy as np

from mhc_core import pose
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError

HOLD_SECONDS = 0.5
LOOP_SECONDS = 1.2  # long enough for a source that repeats itself once a second
MAX_SOURCES = 32


@dataclass
class _Source:
    directive: Directive
    columns: np.ndarray
    started: float
    expires: float

    @property
    def rank(self) -> float:
        """Nobody ties with the joystick."""
        priority = self.directive.priority
        return priority + (priority == TOP_PRIORITY and self.directive.source == JOYSTICK)


class Mixer:
    """Its time is the robot's: it moves on by one control step at each `step`."""

    def __init__(self) -> None:
        self._sources: dict[str, _Source] = {}  # in the order they appeared
        self._ranked: list[_Source] = []
        self._steps = 0

    @property
    def sources(self) -> list[str]:
        return list(self._sources)

    def clear(self) -> None:
        self._sources.clear()
        self._ranked.clear()

    def offer(self, directive: Directive) -> None:
        now, last = self._steps * pose.DT, self._sources.get(directive.source)
        if not directive.names:
            self._sources.pop(directive.source, None)
        elif last or len(self._sources) < MAX_SOURCES or directive.source == JOYSTICK:
            started = last.started if last and directive.repeats(last.directive) else now
            lasts = LOOP_SECONDS if directive.loop else directive.seconds + HOLD_SECONDS
            columns = np.array(pose.indices(directive.names))
            self._sources[directive.source] = _Source(directive, columns, started, now + lasts)
        else:
            raise MhcError(f"one source too many; valid: {MAX_SOURCES} at a time")
        self._ranked = sorted(self._sources.values(), key=lambda source: source.rank)

    def step(self) -> tuple[np.ndarray, np.ndarray]:
        """This step's target and mask. Between equal priorities the newer source wins."""
        now = self._steps * pose.DT
        self._steps += 1
        target, mask = np.zeros(pose.SIZE), np.zeros(pose.SIZE, bool)
        for source in self._ranked:
            if now > source.expires + 1e-6:
                self.offer(Directive.of(source=source.directive.source))
                continue
            values, given = source.directive.at(now - source.started)
            columns = source.columns[given]
            if source is not self._ranked[0] and _STEERS[columns].any():
                mask &= ~pose.LEGS  # a lower source's footwork was for other travel
            target[columns], mask[columns] = values[given], True
        return target * mask, mask


_STEERS = pose.mask_of(pose.FIELDS[pose.TRAVEL])
