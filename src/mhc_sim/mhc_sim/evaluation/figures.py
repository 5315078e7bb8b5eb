"""What is measured in an episode, and what each figure means."""

from collections.abc import Callable
from itertools import groupby

import numpy as np

from mhc_core import pose
from mhc_core.tracking import Trace

FAILURES = "fail_%"
MEANINGS = {
    FAILURES: "episodes that end in a fall or, on terrain, short of the far side",
    "mpjpe_m": "distance of hands, elbows, knees and feet from their targets, in the torso's frame",
    "angle_rad": "error of the motor angles",
    "drift_m": "miss in position after each second of commanded travel",
    "turn_rad": "miss in heading after each second",
    "tilt_rad": "error of roll and pitch",
    "height_m": "error of the base's height",
    "unlift_%": "time for which a foot that is asked to be over 4 cm up is on the ground",
    "stray_%": "time for which a foot that is asked to stay down is in the air",
    "jitter_nm": "root mean square of the second difference of the legs' setpoints, times kp",
    "lifted_s": "longest unbroken time in the air of the foot that is asked to be there",
    "steps": "touchdowns after at least 0.06 s in the air, from 2 s on",
    "moved_m": "farthest that the base gets from where it was at 2 s",
    "distance_%": "distance of the end from where the commands lead, as a share of the way",
}
HIGHER_IS_BETTER = {"lifted_s"}

_SETTLING = 2 * pose.RATE_HZ
_SHORTEST_STEP = 3  # control steps in the air
_LEG_MOTORS = pose.LEGS[pose.ANGLES]


def _spells(flags: np.ndarray) -> list[int]:
    """The lengths of the runs of true, in each column."""
    return [len(list(run)) for column in flags.T.tolist() for flag, run in groupby(column) if flag]


def _lifted(trace: Trace) -> float:
    asked, up = trace.feet()
    return max(_spells(asked & up), default=0) * pose.DT


def _steps(trace: Trace) -> float:
    return sum(spell >= _SHORTEST_STEP for spell in _spells(trace.feet()[1][_SETTLING:]))


def _moved(trace: Trace) -> float:
    path = trace.position[_SETTLING:, :2]
    return float(np.linalg.norm(path - path[:1], axis=1).max(initial=0))


def _distance(trace: Trace) -> float:
    goal = pose.root_path(trace.target)[0][-1]
    return float(100 * np.linalg.norm(trace.position[-1, :2] - goal) / np.linalg.norm(goal))


_OF_A_TRACE: dict[str, Callable[[Trace], float]] = {
    "lifted_s": _lifted,
    "steps": _steps,
    "moved_m": _moved,
    "distance_%": _distance,
}


def measure(names: tuple[str, ...], trace: Trace, springs: np.ndarray) -> dict[str, float]:
    """`springs` is each step's setpoints times kp. A figure that does not apply is NaN."""
    if len(springs) < 3:
        return dict.fromkeys(names, np.nan)
    shake = np.diff(springs[:, _LEG_MOTORS], 2, axis=0)
    known = trace.figures() | {"jitter_nm": np.sqrt(np.mean(shake**2))}
    return {
        name: float(known[name] if name in known else _OF_A_TRACE[name](trace)) for name in names
    }
