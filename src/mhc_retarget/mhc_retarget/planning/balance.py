"""A path for the centre of mass that keeps the zero-moment point well inside the soles."""

import clarabel
import numpy as np
from scipy import sparse

from mhc_core.digit import GRAVITY
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_retarget.planning.feet import Feet
from mhc_retarget.planning.steps import MAX_TRAIL
from mhc_retarget.signals import smooth

_HEEL_TO_TOE = 0.05  # m that the point may be from the middle of a sole, along it
# Weights, against 1 for keeping to the wanted path.
_CENTRING, _STEADINESS, _STRAIN, _ENDS = 1.0, 3.0, 10.0, 300.0

_Rows = tuple[sparse.sparray, np.ndarray]  # a linear function of the unknowns, and values for it


def _diagonal(values: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(values, format="csr")  # mixing formats costs a conversion each time


def _difference(frames: int) -> sparse.csr_array:
    return sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(frames - 1, frames), format="csr")


def _stacked(rows: list[_Rows]) -> _Rows:
    matrices, values = zip(*rows, strict=True)
    return sparse.vstack(matrices).tocsc(), np.concatenate(values)


def _least_squares(
    costs: list[_Rows], equalities: list[_Rows], ceilings: list[_Rows]
) -> np.ndarray:
    matrix, target = _stacked(costs)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.iterative_refinement_enable = False  # a third of the time, for under a micron
    cones = [
        clarabel.ZeroConeT(sum(len(values) for _, values in equalities)),
        clarabel.NonnegativeConeT(sum(len(values) for _, values in ceilings)),
    ]
    hessian = sparse.triu((matrix.conj().T @ matrix).real, format="csc")
    slope, constraints = -(matrix.conj().T @ target).real, _stacked(equalities + ceilings)
    solution = clarabel.DefaultSolver(hessian, slope, *constraints, cones, settings).solve()
    if "Solved" not in str(solution.status):
        raise MhcError(f"found no way to balance this motion ({solution.status})")
    return np.array(solution.x)


def plan_centre(wanted: np.ndarray, height: np.ndarray, feet: Feet) -> np.ndarray:
    """The balanced path nearest to `wanted`, both as x + iy, for a mass at `height`.

    One sparse quadratic program over the whole take. Each frame has five unknowns: the centre's x
    and y, the left foot's share of the weight, how far towards the toes that weight bears, and how
    far a planted foot trails beyond what its ankle allows.
    """
    frames, change = len(wanted), _difference(len(wanted))
    unknowns = (sparse.eye_array(frames, 5 * frames, k=i * frames, format="csr") for i in range(5))
    x, y, share, toeward, strain = unknowns
    left, right = feet.place.T
    forward = (np.exp(1j * feet.yaw) * feet.stance).sum(axis=1) / feet.stance.sum(axis=1)
    centre = x + 1j * y
    point = _diagonal(left - right) @ share + _diagonal(forward) @ toeward

    acceleration = _difference(frames - 1) @ change / DT**2
    support = (GRAVITY + smooth(acceleration @ height, 0.04)).clip(GRAVITY / 2)
    pendulum = _diagonal(height[1:-1] / support) @ acceleration
    dynamics = (centre - point)[1:-1] - pendulum @ centre

    costs = [
        (centre, wanted),
        # Nothing else stops it from starting or ending in a fall.
        (_ENDS * change[[0, -1]] @ centre, _ENDS * np.diff(wanted)[[0, -1]]),
        (_STRAIN * strain, np.zeros(frames)),
        (_CENTRING * toeward, np.zeros(frames)),
        (_CENTRING * 0.1 * share, np.full(frames, _CENTRING * 0.05)),
        (_STEADINESS * change @ point, -_STEADINESS * np.diff(right)),
    ]
    ceilings = [
        (share, feet.stance[:, 0] + 1e-4),
        (-share, feet.stance[:, 1] - 1 + 1e-4),
        *((sign * toeward, np.full(frames, _HEEL_TO_TOE)) for sign in (1, -1)),
    ]
    for place, yaw, planted in zip(feet.place.T, feet.yaw.T, feet.stance.T, strict=True):
        along = np.exp(-1j * yaw)
        ahead = (_diagonal(along) @ centre).real - strain
        ceilings.append((ahead[planted], MAX_TRAIL + (place * along).real[planted]))
    equalities = [(dynamics.real, right[1:-1].real), (dynamics.imag, right[1:-1].imag)]
    return centre @ _least_squares(costs, equalities, ceilings)
