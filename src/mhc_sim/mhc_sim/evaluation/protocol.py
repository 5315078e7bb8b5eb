"""Which episodes a policy is measured in, and running them on every core."""

import math
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from mhc_core import pose
from mhc_core.clip import find_clip, gather_clips
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_sim.evaluation.episode import LONGEST, SHORTEST, Episode, Result
from mhc_sim.evaluation.running import SIDE_BY_SIDE, run
from mhc_sim.evaluation.trials import TRIALS
from mhc_sim.models.variant import Variant

_MOST_REPEATS = 1000


@dataclass(frozen=True)
class Protocol:
    """The fields are the flags of `mhc eval`."""

    trials: Sequence[str] = ("track",)
    clips: Sequence[Path | str] = ("setA",)
    only: str = ""
    episodes: int = 1
    seconds: float | None = None
    randomize: bool = False
    live: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.trials or not set(self.trials) <= set(TRIALS):
            raise MhcError(f"--trials {' '.join(self.trials)}; valid: all, {', '.join(TRIALS)}")
        if not 0 < self.episodes <= _MOST_REPEATS:
            raise MhcError(f"--episodes {self.episodes}; valid: 1 to {_MOST_REPEATS}")
        if self.seconds is not None and not SHORTEST <= self.seconds <= LONGEST:
            raise MhcError(f"--seconds {self.seconds:g}; valid: {SHORTEST} to {LONGEST}")
        if self.seed < 0:
            raise MhcError(f"--seed {self.seed}; valid: 0 or more")
        if not self.clips:
            raise MhcError("--clips needs at least one clip, folder or shipped set")

    def clip_files(self) -> list[Path]:
        """Each is read once here, so that a bad one is found before the work."""
        if not any(TRIALS[trial].with_clips for trial in self.trials):
            return []
        return list(gather_clips(_find(str(name)) for name in self.clips))

    def list_episodes(self) -> list[Episode]:
        files, episodes = self.clip_files(), []
        for name in dict.fromkeys(self.trials):
            trial = TRIALS[name]
            steps = round((self.seconds or trial.seconds) * pose.RATE_HZ)
            clips: Sequence[Path | None] = files if trial.with_clips else [None]
            episodes += [
                Episode(name, case, steps, self.seed, index, self.randomize, self.live, clip)
                for case in trial.cases
                if self.only in case
                for clip in clips
                for index in range(self.episodes * trial.tries)
            ]
        if not episodes:
            cases = "; ".join(case for name in self.trials for case in TRIALS[name].cases)
            raise MhcError(f"--only {self.only!r} is in none of the cases: {cases}")
        return episodes


def _find(name: str) -> Path:
    shipped = SHIPPED_CLIPS / name
    return shipped if name and shipped.exists() and not Path(name).exists() else find_clip(name)


def _measure(episodes: list[Episode], policy: Path, variant: Variant) -> list[Result]:
    return [finished.result for finished in run(episodes, Policy(policy), variant)]


def evaluate(
    policy: Path | str,
    protocol: Protocol,
    workers: int | None = None,
    variant: Variant | None = None,
) -> list[Result]:
    """On the robot that the policy was trained for, unless a `variant` is given.

    The results do not depend on the number of `workers`, which is that of the cores by default.
    """
    loaded, episodes = Policy(policy), protocol.list_episodes()
    variant = variant or Variant.of(loaded)
    workers = min(workers or cpu_count(), len(episodes))
    # Dealt out like cards, so that each batch has as many long episodes and each worker as much.
    count = workers * math.ceil(len(episodes) / workers / SIDE_BY_SIDE)
    results: dict[Episode, Result] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        tqdm(total=len(episodes), unit="episode", leave=False, disable=None) as progress,
    ):
        # A run that is still training replaces its policy every so often.
        fixed = Path(shutil.copy(loaded.path, folder))
        jobs = (delayed(_measure)(episodes[first::count], fixed, variant) for first in range(count))
        for batch in Parallel(workers, return_as="generator")(jobs):
            results |= {result.episode: result for result in batch}
            progress.update(len(batch))
    return [results[episode] for episode in episodes]
