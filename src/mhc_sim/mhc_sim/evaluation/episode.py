"""What names an episode, and what comes of it. It depends on nothing else but the policy."""

import re
from dataclasses import dataclass
from pathlib import Path

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_sim.evaluation.trials import TRIALS

SHORTEST, LONGEST = 2, 600  # s

_NAME = re.compile(r"(.+?):(.+):(\d+(?:\.\d+)?)s:seed(\d+)\.(\d+)(:randomized)?(:live)?")


@dataclass(frozen=True)
class Episode:
    trial: str
    case: str
    steps: int
    seed: int
    index: int  # among the episodes of its case and clip
    randomize: bool
    live: bool  # the policy is shown no frames ahead
    clip: Path | None

    @property
    def name(self) -> str:
        options = ":randomized" * self.randomize + ":live" * self.live
        seconds = self.steps / pose.RATE_HZ
        return f"{self.trial}:{self.case}:{seconds:g}s:seed{self.seed}.{self.index}{options}"

    @classmethod
    def named(cls, name: str, clip: Path | None) -> "Episode":
        if not (parts := _NAME.fullmatch(name)):
            example = "track:whole body:50s:seed0.0"
            raise MhcError(
                f"{name!r} is no episode; `mhc eval --report` lists some, like {example!r}"
            )
        trial, case, seconds, seed, index, randomize, live = parts.groups()
        if trial not in TRIALS or case not in TRIALS[trial].cases:
            valid = TRIALS[trial].cases if trial in TRIALS else TRIALS
            raise MhcError(f"{name!r} is no episode; valid in its place: {'; '.join(valid)}")
        if not SHORTEST <= float(seconds) <= LONGEST:
            raise MhcError(f"{name!r}: an episode lasts {SHORTEST} to {LONGEST} s")
        if TRIALS[trial].with_clips != bool(clip):
            raise MhcError(f"the episode {name!r} {'takes no' if clip else 'needs its'} clip")
        steps = round(float(seconds) * pose.RATE_HZ)
        return cls(trial, case, steps, int(seed), int(index), bool(randomize), bool(live), clip)


@dataclass(frozen=True)
class Result:
    episode: Episode
    seconds: float  # on its feet
    fell: bool
    failed: bool  # it fell, or did not get as far as it had to
    figures: dict[str, float]
