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
_DAMPING = 0.01 * np.eye(SIZE)  # more for each attempt, against a step that goes to and fro


def gauss_newton(
    problem: Problem, guess: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray | None:
    """Quadratic programs on Drake's Jacobians, until the step is small: one or two, as a rule."""
    configuration = guess
    for attempt in range(_MAX_STEPS):
        costs, rows, least, most = problem(configuration)
        values = np.concatenate([configuration, rows[:, 0]])
        lower, upper = np.concatenate([low, least]) - values, np.concatenate([high, most]) - values
        normal = costs.T @ costs
        hessian = normal[1:, 1:] + attempt * _DAMPING
        step, _, status, _ = daqp.solve(hessian, normal[0, 1:], rows[:, 1:].copy(), upper, lower)
        if status < 1:
            return None
        size = np.abs(step)
        if (size < _SETTLED).all():
            return configuration + step
        configuration = configuration + step * min(1, _TRUST / size.max())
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
    constraints = differentiable(lambda terms: terms.constraints)
    program.AddConstraint(constraints, first.low, first.high, variables)
    program.AddLinearConstraint(basis, low - guess, high - guess, variables)
    program.SetSolverOption(SnoptSolver.id(), "Major optimality tolerance", 1e-4)
    program.SetSolverOption(SnoptSolver.id(), "Major iterations limit", 200)
    result = SnoptSolver().Solve(program, np.zeros(SIZE))
    # Distances have kinks, at which SNOPT may stop short of proving that it is done.
    found = result.GetSolution(variables)
    feasible = program.CheckSatisfied(program.GetAllConstraints(), found, 1e-4)
    return guess + basis @ found if feasible else None


SOLVERS: dict[str, Solver] = {"qp": gauss_newton, "snopt": snopt}
