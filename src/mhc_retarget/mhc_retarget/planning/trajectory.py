"""Goals from keyframes, by trajectory optimisation in Drake."""

# Drake's stubs misdeclare NumPy arrays.
# mypy: disable-error-code="arg-type, call-overload"

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from pydrake.solvers import ClarabelSolver, MathematicalProgram
from scipy.interpolate import BPoly

from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.rotations import spin
from mhc_retarget.planning.feet import LEFTWARD, lay_feet
from mhc_retarget.planning.goals import UPPER_ARM_LENGTH, Goals, plan_goals
from mhc_retarget.planning.steps import PAUSE_FRAMES, SWING_FRAMES
from mhc_retarget.signals import length, planar, smooth, unit

_HIP_YAW = 0.6
_POINTS = 6  # of a quintic Bézier curve
_DIFFERENCES = [np.diff(np.eye(_POINTS), order, axis=0) for order in range(4)]
# Integrals of the products of the quadratic Bernstein polynomials, in which the jerk is written.
_GRAM = np.array([[6, 3, 1], [3, 4, 3], [1, 3, 6]]) / 30
_JERK = _DIFFERENCES[3].T @ _GRAM @ _DIFFERENCES[3]


def least_jerk(keys: np.ndarray, values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The smoothest path from rest to rest through `values` at `keys`, sampled at `times`.

    It flows through a keyframe where it can, but never overshoots, so a repeated value is a hold.
    """
    if not np.ptp(values):
        return np.full(len(times), values[0])
    program, durations = MathematicalProgram(), np.diff(keys)
    points = program.NewContinuousVariables(len(durations), _POINTS)
    for curve, seconds, (start, end) in zip(points, durations, pairwise(values), strict=True):
        program.AddQuadraticCost(_JERK / seconds**5, np.zeros(_POINTS), curve, is_convex=True)
        program.AddLinearEqualityConstraint(np.eye(_POINTS)[[0, -1]], [start, end], curve)
        program.AddBoundingBoxConstraint(min(start, end), max(start, end), curve)
    for order in (1, 2):  # speed and acceleration are continuous, and zero at both ends
        first, last = _DIFFERENCES[order][[0, -1]]
        program.AddLinearEqualityConstraint(first, 0, points[0])
        program.AddLinearEqualityConstraint(last, 0, points[-1])
        for curves, (before, after) in zip(pairwise(points), pairwise(durations), strict=True):
            row = np.concatenate([last / before**order, -first / after**order])
            program.AddLinearEqualityConstraint(row, 0, np.concatenate(curves))
    result = ClarabelSolver().Solve(program)
    if not result.is_success():
        raise MhcError("found no smooth path through the keyframes")
    return BPoly(result.GetSolution(points).reshape(points.shape).T, keys)(times)


def _refuse(frames: np.ndarray, fault: str) -> None:
    if frames.any():
        raise MhcError(f"at {frames.argmax() * DT:.1f} s, {fault}")


def _stance(keyframes: Mapping[str, np.ndarray], frames: int) -> np.ndarray:
    """A foot is planted except between keyframes that move it, turn it or have it in the air."""
    keys, stance = keyframes["time"], np.ones((frames, 2), bool)
    for foot, side in enumerate(SIDES):
        poses = np.column_stack([keyframes[f"{side}_foot"], keyframes[f"{side}_foot_yaw"]])
        for (start, end), (before, after) in zip(pairwise(keys), pairwise(poses), strict=True):
            if before[2] or (before != after).any():
                # Weight takes a moment to shift, before a foot lifts and after it lands.
                first = round(start / DT) + (0 if before[2] else PAUSE_FRAMES)
                last = round(end / DT) + (1 if after[2] else -PAUSE_FRAMES)
                if not (before[2] or after[2]) and last - first < SWING_FRAMES:
                    least = (SWING_FRAMES + 2 * PAUSE_FRAMES) * DT
                    raise MhcError(f"the step at {start:g} s is too quick: it needs {least:g} s")
                stance[first:last, foot] = False
    _refuse(~stance.any(axis=1), "both feet are off the ground")
    return stance


def _elbows(hands: np.ndarray) -> np.ndarray:
    """Where an elbow falls of its own accord: down, back and a little out."""
    hint = np.column_stack([[-0.5, -0.5], 0.4 * LEFTWARD, [-1, -1]])
    along = unit(hands)
    bulge = np.sqrt((UPPER_ARM_LENGTH**2 - length(hands) ** 2 / 4).clip(0))[..., None]
    return hands / 2 + bulge * unit(hint - along * (hint * along).sum(axis=-1, keepdims=True))


def optimise(keyframes: Mapping[str, np.ndarray]) -> Goals:
    keys = keyframes["time"]
    times = np.arange(0, keys[-1] + DT / 10, DT)
    stance = _stance(keyframes, len(times))

    def path(*names: str) -> np.ndarray:
        values = np.stack([keyframes[name] for name in names], axis=1)
        return np.apply_along_axis(lambda column: least_jerk(keys, column, times), 0, values)

    soles, yaws = path("left_foot", "right_foot"), path("left_foot_yaw", "right_foot_yaw")
    feet = lay_feet(planar(soles), yaws, soles[..., 2], stance)
    attitude, hands = path("roll", "pitch", "yaw"), path("left_hand", "right_hand")
    moved = (np.abs(feet.place - planar(soles)) > 0.03) & stance
    _refuse(moved.any(axis=1), "the feet are too far apart, too close or crossed")
    twisted = np.abs(yaws - attitude[:, 2:]) > _HIP_YAW
    _refuse(
        twisted.any(axis=1), f"the hips cannot turn over {_HIP_YAW} rad from the torso to a foot"
    )
    support = smooth((feet.place * stance).sum(axis=1) / stance.sum(axis=1), 0.25)
    to_world = spin(2, -attitude[:, 2])
    height = path("height")[:, 0]
    return plan_goals(feet, support, height, attitude, hands @ to_world, _elbows(hands) @ to_world)
