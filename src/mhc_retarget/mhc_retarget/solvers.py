"""Two ways to solve a frame's problem. Each returns None if it finds no feasible configuration."""

from collections.abc import Callable

import daqp
import numpy as np

from mhc_retarget.problem import SIZE, Problem

Solver = Callable[[Problem, np.ndarray, np.ndarray, np.ndarray], np.ndarray | None]

_TRUST = 0.25  # the most that one step changes a coordinate
_SETTLED = 0.02  # a step this small leaves errors of its square: a tenth of a millimetre
_MAX_STEPS = 30
_EQUALITY = 5


def gauss_newton(
    problem: Problem, guess: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray | None:
    """Quadratic programs on Drake's Jacobians, until the step is small: one or two, as a rule."""
    configuration = guess
    for attempt in range(_MAX_STEPS):
        terms = problem(configuration)
        rows = np.concatenate([terms.equalities, terms.inequalities])
        equalities = slice(SIZE, SIZE + len(terms.equalities))
        lower = np.concatenate([low - configuration, -rows[:, 0]])
        upper = np.concatenate([high - configuration, np.full(len(rows), 1e30)])
        upper[equalities] = lower[equalities]
        sense = np.zeros(len(lower), np.intc)
        sense[equalities] = _EQUALITY
        normal = terms.costs[:, 1:].T @ terms.costs
        hessian = normal[:, 1:] + np.eye(SIZE) * 0.01 * attempt  # damps a step that goes to and fro
        step, _, status, _ = daqp.solve(
            hessian, normal[:, 0].copy(), rows[:, 1:].copy(), upper, lower, sense
        )
        if status < 1:
            return None
        size = np.abs(step).max()
        configuration = configuration + step * min(1, _TRUST / max(size, 1e-9))
        if size < _SETTLED:
            return configuration
    return None
