"""Two ways to solve a frame's problem. Each returns None if it finds no feasible configuration."""

# Drake's stubs misdeclare NumPy arrays.
# mypy: disable-error-code="arg-type"

from collections.abc import Callable
from functools import lru_cache

import daqp
import numpy as np
from pydrake.autodiffutils import ExtractGradient, ExtractValue, InitializeAutoDiff
from pydrake.solvers import MathematicalProgram, SnoptSolver

from mhc_retarget.ik.configuration import ARMS, SIZE
from mhc_retarget.ik.problem import Problem, Terms

Solver = Callable[[Problem, np.ndarray, np.ndarray, np.ndarray], np.ndarray | None]

_TRUST = 0.25  # the most that one step changes a coordinate
# A step leaves errors of its square: these leave 0.3 mm at a sole and 2 mm at a hand.
_SETTLED = np.where(np.isin(np.arange(SIZE), ARMS), 0.07, 0.03)
_MAX_STEPS = 30
_EQUALITY = 5


def gauss_newton(
    problem: Problem, guess: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray | None:
    """Quadratic programs on Drake's Jacobians, until the step is small: one or two, as a rule."""
    configuration = guess
    for attempt in range(_MAX_STEPS):
        terms = problem(configuration)
        rows = terms.constraints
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
        if (np.abs(step) < _SETTLED).all():
            return configuration
    return None


def snopt(
    problem: Problem, guess: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray | None:
    """The nonlinear program, on variables whitened by the cost's curvature at the guess."""
    first = problem(guess)
    jacobian = first.costs[:, 1:]
    basis = np.linalg.inv(np.linalg.cholesky(jacobian.T @ jacobian)).T

    @lru_cache(maxsize=1)
    def terms(*whitened: float) -> Terms:
        return problem(guess + basis @ whitened)

    def differentiable(select: Callable[[Terms], np.ndarray]) -> Callable[..., np.ndarray]:
        def evaluate(variables: np.ndarray) -> np.ndarray:
            if variables.dtype != object:
                return select(terms(*variables))[:, 0]
            rows = select(terms(*ExtractValue(variables).ravel()))
            gradient = rows[:, 1:] @ basis @ ExtractGradient(variables)
            return InitializeAutoDiff(rows[:, :1], gradient).ravel()

        return evaluate

    def half_square(terms: Terms) -> np.ndarray:
        row = terms.costs[:, :1].T @ terms.costs
        row[0, 0] /= 2
        return row

    program = MathematicalProgram()
    variables = program.NewContinuousVariables(SIZE)
    cost = differentiable(half_square)
    program.AddCost(lambda values: cost(values)[0], variables)
    upper = np.repeat([0, np.inf], [len(first.equalities), len(first.inequalities)])
    constraints = differentiable(lambda terms: terms.constraints)
    program.AddConstraint(constraints, np.zeros(len(upper)), upper, variables)
    program.AddLinearConstraint(basis, low - guess, high - guess, variables)
    program.SetSolverOption(SnoptSolver.id(), "Major optimality tolerance", 1e-4)
    program.SetSolverOption(SnoptSolver.id(), "Major iterations limit", 200)
    result = SnoptSolver().Solve(program, np.zeros(SIZE))
    # Distances have kinks, at which SNOPT may stop short of proving that it is done.
    found = result.GetSolution(variables)
    feasible = program.CheckSatisfied(program.GetAllConstraints(), found, 1e-4)
    return guess + basis @ found if feasible else None


SOLVERS: dict[str, Solver] = {"qp": gauss_newton, "snopt": snopt}
