"""From a source file, or a human's motion, to a clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mhc_core.clip import Clip
from mhc_core.errors import MhcError
from mhc_core.rotations import spin
from mhc_retarget.human import BONES, Human
from mhc_retarget.ik.configuration import ATTITUDE, POSITION
from mhc_retarget.ik.follow import follow, poses_of
from mhc_retarget.ik.solvers import SOLVERS
from mhc_retarget.options import Options
from mhc_retarget.planning.goals import Goals
from mhc_retarget.planning.imitate import imitate
from mhc_retarget.planning.keyframes import read_keyframes
from mhc_retarget.planning.trajectory import optimise
from mhc_retarget.readers import read_human
from mhc_retarget.readers.files import format_of
from mhc_retarget.report import Report, assess, source_warnings

KEYFRAMES = ".toml"
_DEFAULTS = Options()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (MhcError, OSError) as error:
        named = isinstance(error, OSError) and error.filename == str(path)
        cause = error.strerror if isinstance(error, OSError) and named else str(error)
        raise MhcError(f"{path}: {' '.join(str(cause).split())}") from None


def _solve(
    goals: Goals, mask: np.ndarray | bool, warnings: list[str], options: Options
) -> tuple[Clip, Report]:
    path, solved = follow(goals, SOLVERS[options.solver])
    return Clip.of(poses_of(path), mask), assess(goals, path, solved, warnings)


def retarget_human(human: Human, options: Options = _DEFAULTS) -> tuple[Clip, Report]:
    return _solve(imitate(human), human.mask, source_warnings(human), options)


def retarget_file(source: Path, options: Options = _DEFAULTS) -> tuple[Clip, Report]:
    with _naming(source):
        if format_of(source) == KEYFRAMES:
            return _solve(optimise(read_keyframes(source)), True, [], options)
        human, remarks = read_human(source, options)
        return _solve(imitate(human), human.mask, remarks + source_warnings(human), options)


def human_skeleton(
    source: Path, options: Options = _DEFAULTS
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The source's (frames, joints, 3) positions, and its bones as pairs of joints.

    They are at the clip's rate and scale, in the frame of the clip's `pose.root_path`.
    """
    with _naming(source):
        human, _ = read_human(source, options)
        first = follow(imitate(human), frames=50)[0][0]
    origin = first[POSITION] * (1, 1, 0)
    return (human.points - origin) @ spin(2, first[ATTITUDE][2]), BONES
