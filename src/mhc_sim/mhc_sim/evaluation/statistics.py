"""Confidence intervals that hold for small counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

RISK = 0.05  # of an interval missing the truth


class Estimate(NamedTuple):
    """NaN stands for what the data cannot tell."""

    mean: float
    low: float
    high: float


def _normal_quantile(risk: float) -> float:
    return float(special.ndtri(1 - risk / 2))


def mean(values: ArrayLike, risk: float = RISK) -> Estimate:
    """Student's interval, over the values that are not NaN."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else np.nan, np.nan, np.nan)
    half = special.stdtrit(len(known) - 1, 1 - risk / 2) * known.std(ddof=1) / np.sqrt(len(known))
    return Estimate(float(known.mean()), float(known.mean() - half), float(known.mean() + half))


def percentage(events: int, count: int) -> Estimate:
    """Wilson's interval, which stays honest when nothing happened."""
    z = _normal_quantile(RISK)
    centre = (events + z**2 / 2) / (count + z**2)
    half = z * (events * (count - events) / count + z**2 / 4) ** 0.5 / (count + z**2)
    return Estimate(100 * events / count, 100 * max(centre - half, 0), 100 * min(centre + half, 1))


def percentage_difference(first_only: int, second_only: int, pairs: int) -> Estimate:
    """Bonett and Price's interval for pairs, from those in which only one side had the event."""
    first, second = (first_only + 1) / (pairs + 2), (second_only + 1) / (pairs + 2)
    half = _normal_quantile(RISK) * ((first + second - (first - second) ** 2) / (pairs + 2)) ** 0.5
    low, high = max(first - second - half, -1), min(first - second + half, 1)
    return Estimate(100 * (first_only - second_only) / pairs, 100 * low, 100 * high)


def lopsided(first_only: int, second_only: int, risk: float) -> bool:
    """Whether such a split is too uneven for chance, by the exact sign test."""
    return bool(
        2 * special.bdtr(min(first_only, second_only), first_only + second_only, 0.5) < risk
    )
