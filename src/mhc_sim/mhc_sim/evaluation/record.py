"""An evaluation as plain data, for `--json`. What is not known is null."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mhc_sim.evaluation import tables
from mhc_sim.evaluation.comparison import Comparison
from mhc_sim.evaluation.episode import Result
from mhc_sim.evaluation.statistics import Estimate


def _known(values: Mapping[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in values.items()}


def _estimates(figures: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: _known(estimate._asdict()) for name, estimate in figures.items()}


def _rows(groups: tables.Groups, comparison: Comparison | None) -> dict[str, Any]:
    rows: dict[str, dict[str, Any]] = {
        label: {"episodes": len(group), "figures": _estimates(tables.summary(group))}
        for label, group in groups.items()
    }
    for label, part in (comparison.within(groups) if comparison else {}).items():
        rows[label] |= {
            "against": _estimates(tables.summary(part.others)),
            "difference": _estimates(part.differences()),
            "verdict": part.verdict,
        }
    return rows


def _episode(result: Result) -> dict[str, Any]:
    return {
        "name": result.episode.name,
        "clip": result.episode.clip and str(result.episode.clip),
        "seconds": result.seconds,
        "fell": result.fell,
        "failed": result.failed,
        "figures": _known(result.figures),
    }


def record(results: Sequence[Result], comparison: Comparison | None = None) -> dict[str, Any]:
    trials: dict[str, dict[str, Any]] = {
        name: {
            "cases": _rows(tables.by_case(group), comparison),
            "clips": _rows(tables.by_clip(group), comparison),
            "episodes": list(map(_episode, group)),
        }
        for name, group in tables.by_trial(results).items()
    }
    if (shove := tables.shove_survived(results)) is not None:
        trials["push"]["shove_survived"] = shove
    return ({"verdict": comparison.verdict} if comparison else {}) | {"trials": trials}
