"""Two policies in the same episodes: their differences, and a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from mhc_core.control.policy import Policy
from mhc_sim.evaluation import statistics, tables
from mhc_sim.evaluation.episode import Result
from mhc_sim.evaluation.figures import FAILURES, HIGHER_IS_BETTER
from mhc_sim.evaluation.protocol import Protocol, evaluate
from mhc_sim.evaluation.statistics import Estimate
from mhc_sim.evaluation.trials import TRIALS
from mhc_sim.models.variant import Variant

Verdict = Literal["better", "worse", "unclear"]

_WORTH_NOTING = 0.05  # of a figure


def _unanimous(verdicts: Iterable[Verdict]) -> Verdict:
    clear = set(verdicts) - {"unclear"}
    return clear.pop() if len(clear) == 1 else "unclear"


@dataclass(frozen=True)
class Comparison:
    """Every difference is the first policy's figure less the other's."""

    results: list[Result]
    others: list[Result]  # of the same episodes, in the same order

    def within(self, groups: tables.Groups) -> dict[str, "Comparison"]:
        """The comparison in each of these groups of `results`."""
        other = {result.episode: result for result in self.others}
        return {
            label: Comparison(group, [other[result.episode] for result in group])
            for label, group in groups.items()
        }

    @property
    def trials(self) -> dict[str, "Comparison"]:
        return self.within(tables.by_trial(self.results))

    def _pairs(self, figure: str) -> np.ndarray:
        """(2, episodes)"""
        return np.array([[r.figures[figure] for r in side] for side in (self.results, self.others)])

    def _lone_failures(self) -> tuple[int, int]:
        first, other = (np.array([r.failed for r in side]) for side in (self.results, self.others))
        return int((first & ~other).sum()), int((other & ~first).sum())

    def differences(self) -> dict[str, Estimate]:
        """Of one trial."""
        failures = statistics.percentage_difference(*self._lone_failures(), len(self.results))
        return {FAILURES: failures} | {
            name: statistics.mean(np.subtract(*self._pairs(name)))
            for name in self.results[0].figures
        }

    def _on_figure(self, name: str, risk: float) -> Verdict:
        first, other = self._pairs(name)
        change = statistics.mean(first - other, risk)
        size = statistics.mean((first + other) / 2).mean
        if not (change.low * change.high > 0 and abs(change.mean) > _WORTH_NOTING * size):
            return "unclear"
        return "better" if (change.mean > 0) == (name in HIGHER_IS_BETTER) else "worse"

    def _on_trial(self, risk: float) -> Verdict:
        """Failures rank above accuracy, which never carries a policy that failed more often."""
        first, other = self._lone_failures()
        by_failures: Verdict = (
            "better" if first < other else "worse" if first > other else "unclear"
        )
        if statistics.lopsided(first, other, risk):
            return by_failures
        names = TRIALS[self.results[0].episode.trial].deciding
        by_figures = _unanimous(self._on_figure(name, risk / len(names)) for name in names)
        return by_figures if by_failures in (by_figures, "unclear") else "unclear"

    @property
    def verdict(self) -> Verdict:
        """The risk of a false call is shared out among the trials, and among their figures."""
        trials = self.trials.values()
        return _unanimous(trial._on_trial(statistics.RISK / len(trials)) for trial in trials)

    def table(self, groups: tables.Groups) -> tables.Table:
        """Of one trial."""
        rows = [["", "episodes", FAILURES, *self.results[0].figures, "verdict"]]
        for label, part in self.within(groups).items():
            cells = (tables.cell(name, change, "+") for name, change in part.differences().items())
            rows.append([label, str(len(part.results)), *cells, part.verdict])
        return rows

    def text(self, names: Sequence[str] = ("the policy", "the other")) -> str:
        parts = []
        for trial, part in self.trials.items():
            both = tables.table({f"A: {names[0]}": part.results, f"B: {names[1]}": part.others})
            both[0][0] = trial
            changes = part.table(tables.by_clip(part.results))
            changes += part.table(tables.by_case(part.results))[1:]
            changes[0][0] = "A less B"
            parts += [tables.as_text(both), tables.as_text(changes)]
        return "\n\n".join([*parts, f"verdict: {self.verdict}"])


def compare(
    policy: Path | str,
    other: Path | str,
    protocol: Protocol,
    workers: int | None = None,
) -> Comparison:
    """Both drive the robot that the first was trained for."""
    variant, second = Variant.of(Policy(policy)), Policy(other).path
    return Comparison(*(evaluate(one, protocol, workers, variant) for one in (policy, second)))
