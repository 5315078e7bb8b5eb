"""Results in groups, each summed up with its 95% confidence intervals."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mhc_core.clip import clip_name
from mhc_sim.evaluation import statistics
from mhc_sim.evaluation.episode import Episode, Result
from mhc_sim.evaluation.figures import FAILURES
from mhc_sim.evaluation.statistics import Estimate
from mhc_sim.evaluation.trials import PUSH_STEP, TRIALS

ALL = "all"

Groups = dict[str, list[Result]]
Table = list[list[str]]


def grouped(results: Sequence[Result], key: Callable[[Episode], str]) -> Groups:
    groups: Groups = {}
    for result in results:
        groups.setdefault(key(result.episode), []).append(result)
    return groups


def by_trial(results: Sequence[Result]) -> Groups:
    return grouped(results, lambda episode: episode.trial)


def by_case(results: Sequence[Result]) -> Groups:
    """Of one trial, and then all of them together."""
    return grouped(results, lambda episode: episode.case) | {ALL: list(results)}


def by_clip(results: Sequence[Result]) -> Groups:
    """Under the clips' names, or their paths where two share a name."""
    groups = grouped([r for r in results if r.episode.clip], lambda episode: str(episode.clip))
    names = [clip_name(clip) for group in groups.values() if (clip := group[0].episode.clip)]
    return (
        dict(zip(names, groups.values(), strict=True)) if len(set(names)) == len(names) else groups
    )


def summary(results: Sequence[Result]) -> dict[str, Estimate]:
    """Of one trial."""
    failures = statistics.percentage(sum(result.failed for result in results), len(results))
    return {FAILURES: failures} | {
        name: statistics.mean([result.figures[name] for result in results])
        for name in results[0].figures
    }


def shove_survived(results: Sequence[Result]) -> float | None:
    """N s: the area under the curve of survival against impulse, if `push` was run whole."""
    cases = grouped([r for r in results if r.episode.trial == "push"], lambda episode: episode.case)
    if len(cases) < len(TRIALS["push"].cases):
        return None
    return float(PUSH_STEP * sum(np.mean([not r.failed for r in case]) for case in cases.values()))


def cell(name: str, estimate: Estimate, sign: str = "") -> str:
    mean, low, high = estimate
    if name == FAILURES:
        return f"{mean:{sign}.1f} ({low:{sign}.1f}{' to ' if sign else '-'}{high:{sign}.1f})"
    digits = 3 if name.endswith(("_m", "_rad")) else 1
    spread = "" if np.isnan(high) else f" ±{high - mean:.{digits}f}"
    return "-" if np.isnan(mean) else f"{mean:{sign}.{digits}f}{spread}"


def table(groups: Mapping[str, Sequence[Result]]) -> Table:
    summaries = {label: summary(group) for label, group in groups.items()}
    return [["", "episodes", *next(iter(summaries.values()))]] + [
        [label, str(len(groups[label])), *(cell(*figure) for figure in figures.items())]
        for label, figures in summaries.items()
    ]


def as_text(rows: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def text(results: Sequence[Result]) -> str:
    """A table for each trial."""
    trials, parts = by_trial(results), []
    for name, group in trials.items():
        heading = f"{name}: {TRIALS[name].about}\n" * (len(trials) > 1)
        shove = shove_survived(group)
        ending = "" if shove is None else f"\nshove survived: {shove:.0f} N s"
        parts.append(heading + as_text(table(by_case(group))) + ending)
    return "\n\n".join(parts)
