"""Finds the floor from the feet: its tilt, and its height over time.

Motion estimated from video has both wrong. Captured motion has them right, and a small correction
would only add the estimate's error, so none is made unless the evidence is clear.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.ndimage import percentile_filter

from mhc_core import rotations
from mhc_core.pose import DT
from mhc_retarget.human import Human
from mhc_retarget.signals import length, smooth, unit

_UP = np.array([0.0, 0, 1])
# How far, in good motion, a contact is from the floor (m) and balance from the vertical (rad).
_CONTACT_ERROR, _BALANCE_ERROR = 0.015, 0.055
_USUAL_DRIFT, _STILL = 0.015, 0.15  # m/s
_CLEAR = 2.5  # standard errors
_DRIFT, _NOTABLE_DRIFT = 0.04, 0.08  # m
_HALF_WINDOW = 37  # frames: a window outlasts any jump


class _Slope(NamedTuple):
    """The floor's rise along x and y."""

    value: np.ndarray
    precision: np.ndarray  # (2, 2)

    @property
    def standard_errors(self) -> float:
        return float(np.sqrt(self.value @ self.precision @ self.value))


def _turned(human: Human, up: np.ndarray) -> Human:
    turn = rotations.quaternion_matrix(rotations.between(up, _UP))
    return replace(human, points=human.points @ turn.T)


def _speed(feet: np.ndarray) -> np.ndarray:
    return length(np.gradient(smooth(feet, 0.06), DT, axis=0))


def _feet(human: Human) -> tuple[np.ndarray, np.ndarray]:
    """Each foot's place, and whether it is low enough to be on a floor that may be tilted."""
    feet = (human["ankle"] + human["toe"]) / 2
    heights = human.soles[..., 2].reshape(-1, 2, 2)
    feet[..., 2] = heights.min(axis=1)
    above = feet[..., 2] - feet[..., 2].min(axis=1, keepdims=True)
    near = above < 0.05 + 0.2 * length(feet[:, :1, :2] - feet[:, 1:, :2])
    pointed = (np.ptp(heights, axis=1) > 0.03) & (above > 0.03)
    return feet, near & ~(pointed & (_speed(feet) < _STILL))  # a dancer's, held off the floor


def _slope_by_balance(human: Human) -> _Slope:
    """On average the mass is right above the feet, though anywhere between two that stay apart."""
    feet, low = _feet(human)
    mass = human.centre - (feet * low[..., None]).sum(axis=1) / low.sum(axis=1)[:, None]
    spine = unit(human.middle("shoulder") - human.middle("hip"))
    # One who hops, sits or bends far is no plumb line.
    standing = np.abs(np.gradient(feet[..., 2].min(axis=1), DT)) < 0.5
    standing &= (length(mass) > 0.72) & (unit(mass)[:, 2] > 0.7) & (spine[:, 2] > 0.5)
    if standing.mean() < 0.4:
        return _Slope(np.zeros(2), np.eye(2) / _BALANCE_ERROR**2)
    stance = ((feet[:, 0] - feet[:, 1]) * np.all(low, axis=1, keepdims=True))[standing, :2].mean(
        axis=0
    )
    covariance = _BALANCE_ERROR**2 * np.eye(2) + np.outer(stance, stance) / 9
    axis = mass[standing].mean(axis=0)
    return _Slope(-axis[:2] / axis[2], np.linalg.inv(covariance))


def _slope_by_contacts(human: Human, guess: _Slope) -> _Slope:
    """The plane through the contacts, drawn to `guess` where they are too close together to tell.

    The plane may rise with time, so that drift is not taken for a slope.
    """
    feet, low = _feet(human)
    speed = _speed(feet)
    down = low & (speed < _STILL + speed.min(axis=1, keepdims=True))
    down |= ~down.any(axis=1, keepdims=True) & low
    rows = np.insert(feet[down], 2, np.nonzero(down)[0] * DT, axis=1)
    prior = block_diag(guess.precision, _USUAL_DRIFT**-2)
    weights = np.ones(len(rows))
    for _ in range(4):  # jumps and raised feet count for less each time
        centred = (rows - np.average(rows, axis=0, weights=weights)) / _CONTACT_ERROR
        moments = (centred.T * weights) @ centred / weights.sum()
        covariance = np.linalg.inv(moments[:3, :3] + prior)
        fit = covariance @ (moments[:3, 3] + prior @ (*guess.value, 0))
        weights = 1 / (1 + (centred[:, 3] - centred[:, :3] @ fit) ** 2)
    return _Slope(fit[:2], np.linalg.inv(covariance[:2, :2]))


def _lean(human: Human) -> float:
    return float(length(unit((human.middle("shoulder") - human.middle("hip")).mean(axis=0))[:2]))


def _unevenness(human: Human) -> float:
    """Of the lower foot's height, apart from a steady drift."""
    lowest = human.soles[..., 2].min(axis=1)
    line = np.polynomial.Polynomial.fit(np.arange(len(lowest)), lowest, 1)
    return float((lowest - line(np.arange(len(lowest)))).std())


def levelled(human: Human, always: bool) -> Human:
    """With the floor's tilt taken out, if it clearly has one or else `always`."""
    before, up, level = _slope_by_balance(human), _UP, human
    after = before
    for _ in range(2):  # which feet are down is seen better once it is nearly level
        slope = _slope_by_contacts(level, after)
        up = unit(up - (*slope.value, 0))
        level = _turned(human, up)
        after = _slope_by_balance(level)
    rougher = _unevenness(level) / (_unevenness(human) + 0.002)
    believed = (
        _Slope(up[:2], slope.precision).standard_errors > _CLEAR
        # On a ramp or on stairs the contacts slope, but the actor was upright as it was.
        and before.value.any()
        and after.standard_errors < before.standard_errors + 0.3
        # A foot that is held just off the floor looks like a slope, too.
        and rougher < (1.1 if _lean(level) < _lean(human) else 0.6)
    )
    if not (always or believed):
        return human
    tilt = np.degrees(np.arccos(up[2]))
    return level.remarking(f"the floor was tilted by {tilt:.0f} degrees: levelled")


def _floor_under(lowest: np.ndarray) -> np.ndarray:
    """Follows the lowest point of the body, but for jumps."""
    pace = np.median(np.diff(lowest, axis=0))
    trend = pace * np.arange(len(lowest))  # taken out, so that the ends are followed too
    low = percentile_filter(lowest - trend, 30, 2 * _HALF_WINDOW + 1, mode="mirror")
    return smooth(low, 0.25) + trend


def grounded(human: Human) -> Human:
    """On a floor that stays at one height."""
    feet = human.soles[..., 2].min(axis=1)
    lowest = np.minimum(feet, human.points[:, :-2, 2].min(axis=1))  # the toes come last
    floor = _floor_under(lowest)
    hips = human.middle("hip")[:, 2]
    if lowest.std() > max(0.02, 3 * hips.std()):
        human = human.moved(-np.outer(smooth(lowest, 0.03), _UP))
        human = human.remarking("the hips stay at one height: it is taken from the feet instead")
    elif (drift := np.ptp(floor)) > _DRIFT:
        human = human.moved(-np.outer(floor, _UP))
        if drift > _NOTABLE_DRIFT:
            human = human.remarking(f"the floor drifts or climbs by {drift:.2f} m: held level")
    return human
