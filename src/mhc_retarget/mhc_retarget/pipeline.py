"""From a source file, or a human's motion, to a clip."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np

from mhc_core.clip import Clip, Origin, Skeleton
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.rotations import Z, spin
from mhc_retarget.human import BONES, Human
from mhc_retarget.ik.configuration import ATTITUDE, POSITION
from mhc_retarget.ik.follow import follow, poses_of
from mhc_retarget.ik.solvers import SOLVERS
from mhc_retarget.manifest import excerpt_of
from mhc_retarget.options import Options
from mhc_retarget.planning.goals import Goals
from mhc_retarget.planning.imitate import imitate
from mhc_retarget.planning.keyframes import read_keyframes
from mhc_retarget.planning.trajectory import optimise
from mhc_retarget.readers import read_human
from mhc_retarget.readers.files import NotMotion, format_of
from mhc_retarget.readers.joints import read_joint_map
from mhc_retarget.report import Report, assess, source_remarks

KEYFRAMES = ".toml"
_DEFAULTS = Options()
_SLACK_FRAMES = 3  # editions of one take differ this much in length


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (MhcError, OSError) as error:
        named = isinstance(error, OSError) and error.filename == str(path)
        cause = error.strerror if isinstance(error, OSError) and named else str(error)
        kind = NotMotion if isinstance(error, NotMotion) else MhcError
        raise kind(f"{path}: {' '.join(str(cause).split())}") from None


def _beside(human: Human, first: np.ndarray) -> Skeleton:
    """In the frame of a clip that starts in this configuration."""
    origin = first[POSITION] * (1, 1, 0)
    return Skeleton((human.points - origin) @ spin(Z, first[ATTITUDE][2]), BONES)


def _solve(goals: Goals, human: Human | None, options: Options) -> tuple[Clip, Report]:
    path, solved = follow(goals, SOLVERS[options.solver])
    report = assess(goals, path, solved, source_remarks(human) if human else ())
    clip = Clip.of(poses_of(path), human.mask if human else True)
    skeleton = _beside(human, path[0]) if human else None
    return replace(clip, origin=Origin(warnings=report.remarks), skeleton=skeleton), report


def _sha256(source: Path) -> str:
    if source.is_dir():
        return ""
    with source.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def retarget_human(human: Human, options: Options = _DEFAULTS) -> tuple[Clip, Report]:
    return _solve(imitate(human), human, options)


def retarget_file(source: Path, options: Options = _DEFAULTS) -> tuple[Clip, Report]:
    joint_map = read_joint_map(options.joint_map)
    with _naming(source):
        if format_of(source) == KEYFRAMES:
            keyframes = read_keyframes(source)
            options.refuse(options.given.keys() - {"solver"}, "keyframes")
            clip, report = _solve(optimise(keyframes), None, options)
        else:
            clip, report = retarget_human(read_human(source, options, joint_map), options)
        # The map itself is kept, since its file may be edited or lost.
        given = options.given | ({"joint_map": joint_map} if options.joint_map else {})
        origin = Origin(str(source.resolve()), _sha256(source), given, report.remarks)
    return replace(clip, origin=origin), report


def _skeleton(source: Path, options: Options, joint_map: Mapping[str, str]) -> Skeleton:
    with _naming(source):
        human = read_human(source, options, joint_map)
        return _beside(human, follow(imitate(human), frames=50)[0][0])


def human_skeleton(source: Path, options: Options = _DEFAULTS) -> Skeleton:
    """The source's (frames, joints, 3) positions, and its bones as pairs of joints.

    They are at the clip's rate and scale, in the frame of the clip's `pose.root_path`.
    """
    return _skeleton(source, options, read_joint_map(options.joint_map))


def skeleton_for(clip: Clip, source: Path) -> Skeleton:
    """As `human_skeleton`, read as it was for `clip`, and so frame for frame with it."""
    given: dict[str, Any] = dict(
        clip.origin.options if clip.origin else excerpt_of(clip.name, source)
    )
    joint_map = given.pop("joint_map", {})
    known = {field.name for field in fields(Options)}  # a later release may record more
    points, bones = _skeleton(source, Options(**{k: given[k] for k in known & {*given}}), joint_map)
    if abs(len(points) - len(clip.pose)) > _SLACK_FRAMES:
        raise MhcError(
            f"{source}: gives {len(points) * DT:.2f} s, but the clip lasts {clip.seconds:.2f} s; "
            "it is another take, or the clip does not record how it was cut: retarget it again"
        )
    return Skeleton(points[np.arange(len(clip.pose)).clip(max=len(points) - 1)], bones)
