"""A path for the centre of mass that keeps the zero-moment point well inside the soles."""

import clarabel
import numpy as np
from scipy import sparse

from mhc_core.digit import GRAVITY
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_retarget.feet import Feet
from mhc_retarget.signals import smooth

_HEEL_TO_TOE = 0.05  # m that the point may be from the middle of a sole, along it
_CENTRING, _STEADINESS = 1.0, 3.0  # weights, against 1 for keeping to the wanted path


def _difference(frames: int) -> sparse.dia_array:
    return sparse.eye_array(frames - 1, frames, k=1) - sparse.eye_array(frames - 1, frames)


def plan_centre(wanted: np.ndarray, height: np.ndarray, feet: Feet) -> np.ndarray:
    """The balanced path nearest to `wanted`, both as x + iy, for a mass at `height`.

    One sparse quadratic program over the whole take. Each frame has four unknowns: the centre's x
    and y, the left foot's share of the weight, and how far towards the toes that weight bears.
    """
    frames = len(wanted)
    x, y, share, toeward = (sparse.eye_array(frames, 4 * frames, k=i * frames) for i in range(4))
    left, right = feet.place.T
    forward = (np.exp(1j * feet.yaw) * feet.stance).sum(axis=1) / feet.stance.sum(axis=1)
    centre = x + 1j * y
    point = sparse.diags_array(left - right) @ share + sparse.diags_array(forward) @ toeward

    acceleration = _difference(frames - 1) @ _difference(frames) / DT**2
    support = (GRAVITY + smooth(acceleration @ height, 0.04)).clip(GRAVITY / 2)
    pendulum = sparse.diags_array(height[1:-1] / support) @ acceleration
    dynamics = (centre - point).tocsr()[1:-1] - pendulum @ centre

    costs = [
        (centre, wanted),
        (_CENTRING * toeward, np.zeros(frames)),
        (_CENTRING * 0.1 * share, np.full(frames, _CENTRING * 0.05)),
        (_STEADINESS * _difference(frames) @ point, -_STEADINESS * np.diff(right)),
    ]
    matrix, target = sparse.vstack([c[0] for c in costs]), np.concatenate([c[1] for c in costs])
    least, most = 1.0 - feet.stance[:, 1], 1.0 * feet.stance[:, 0]
    reach = np.full(frames, _HEEL_TO_TOE)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    solution = clarabel.DefaultSolver(
        sparse.triu((matrix.conj().T @ matrix).real, format="csc"),
        -(matrix.conj().T @ target).real,
        sparse.vstack([dynamics.real, dynamics.imag, share, -share, toeward, -toeward], "csc"),
        np.concatenate(
            [right[1:-1].real, right[1:-1].imag, most + 1e-4, 1e-4 - least, reach, reach]
        ),
        [clarabel.ZeroConeT(2 * frames - 4), clarabel.NonnegativeConeT(4 * frames)],
        settings,
    ).solve()
    if "Solved" not in str(solution.status):
        raise MhcError(f"found no way to balance this motion ({solution.status})")
    return centre @ np.array(solution.x)
