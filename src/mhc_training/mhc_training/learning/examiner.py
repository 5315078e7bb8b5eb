"""Decides when the robots have learned a stage well enough to move on."""

from collections import Counter

from mhc_training.config import Stage
from mhc_training.learning.tally import summarise

_SAMPLES = 500_000  # in one examination: enough that luck does not pass it


class Examiner:
    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._totals: Counter[str] = Counter()

    def passes(self, stage: Stage, totals: dict[str, float]) -> bool:
        """Takes each rollout's counts, summed over the workers so that all of them agree."""
        if stage != self._stage or self._totals["samples"] >= _SAMPLES:
            self._stage, self._totals = stage, Counter()
        self._totals.update(totals)
        if not stage.pass_marks or self._totals["samples"] < _SAMPLES:
            return False
        figures, (falls, error) = summarise(dict(self._totals)), stage.pass_marks
        steady = figures["commanded/falls_per_minute"] <= falls
        return steady and figures["commanded/velocity_m_s"] <= error
