"""Finds the landmarks in a rig.

Exporters disagree on what "shoulder", "arm" and "leg" mean, but hardly on hands and feet. So only
those are found by name, and the rest by walking up the tree from them. Where the names say too
little, the skeleton's shape decides.
"""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.files import require_file
from mhc_retarget.human import LANDMARKS
from mhc_retarget.readers.files import read_toml
from mhc_retarget.readers.rig import Rig
from mhc_retarget.readers.shape import limbs_by_shape
from mhc_retarget.signals import unit

_LIMBS = {"hand|wrist": ("wrist", "elbow", "shoulder"), "foot|ankle": ("ankle", "knee", "hip")}
_SIDE = {"left": "(?:left|lf|lt|l)", "right": "(?:right|rt|r)"}
# Joints that bend nothing: controls, twist bones, and further segments of one bone.
_HELPER = re.compile(r"twist|roll|share|\b(ik|pole|target|assimp)\b|^$")
_SEGMENT = re.compile(r"\.?\d\d\d$")


def read_joint_map(path: Path | None) -> dict[str, str]:
    if path:
        require_file(path)
    try:
        names = read_toml(path) if path else {}
    except MhcError as error:
        raise MhcError(f"{path}: {error}") from None
    if unknown := names.keys() - LANDMARKS:
        raise MhcError(f"{path}: unknown landmark {min(unknown)!r}; use {', '.join(LANDMARKS)}")
    if odd := [part for part, name in names.items() if not isinstance(name, str)]:
        raise MhcError(f"{path}: {odd[0]} must be a joint's name, in quotes")
    return names


def _words(name: str) -> str:
    """`mixamorig:LeftHand` gives "left hand", and `IK_hand.L` "ik hand l"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name.split(":")[-1])).lower()


def _side_of(rig: Rig, joint: int) -> str | None:
    words = _words(rig.names[joint])
    return next((side for side in SIDES if re.search(rf"\b{_SIDE[side]}\b", words)), None)


def _limb_end(rig: Rig, side: str, kinds: str) -> int | None:
    sided = _SIDE[side]
    pattern = re.compile(
        rf"\b{sided}\b.*\b({kinds})|\b{sided}({kinds})|\b({kinds})(.*\b)?{sided}\b"
    )
    words = list(map(_words, rig.names))
    found = [i for i, name in enumerate(words) if pattern.search(name) and not _HELPER.search(name)]
    # Fingers are named after the hand too, and controls hang near the root.
    firsts = [joint for joint in found if not set(found) & set(rig.ancestors(joint))]
    return max(firsts, key=lambda joint: len(rig.ancestors(joint)), default=None)


def _is_helper(rig: Rig, joint: int) -> bool:
    name, parent = rig.names[joint], rig.names[rig.parents[joint]]
    segment = _SEGMENT.search(name) and _SEGMENT.sub("", name) == _SEGMENT.sub("", parent)
    return bool(segment or (name.isascii() and _HELPER.search(_words(name))))


def _next_up(rig: Rig, joint: int) -> int | None:
    """The joint at the near end of the bone that ends at `joint`."""
    above = [other for other in rig.ancestors(joint) if not _is_helper(rig, other)][:3]
    distances = [np.median(rig.distance(other, joint)) for other in above]
    apart = (j for j, gap in zip(above, distances, strict=True) if not gap < 0.1 * max(distances))
    return next(apart, None)


def _toe(rig: Rig, ankle: int) -> int | None:
    below = [joint for joint in range(len(rig.names)) if ankle in rig.ancestors(joint)]
    below.sort(key=lambda joint: ("heel" in rig.names[joint].lower(), len(rig.ancestors(joint))))
    return next((j for j in below if np.median(rig.distance(j, ankle)) > 1e-7), None)


def _implied_toe(found: Mapping[str, np.ndarray], side: str, foot_axes: np.ndarray) -> np.ndarray:
    """For a rig that ends at the ankle: the point of the foot that is, on average, ahead of it."""
    ankle = found[f"{side}_ankle"]
    leg = np.nanmean(found[f"{side}_hip"] - ankle, axis=0)
    toe = 0.16 * np.cross(unit(found["left_hip"] - found["right_hip"]), leg) - 0.05 * leg
    return ankle + foot_axes @ np.nanmean(toe[:, None] @ foot_axes, axis=0)[0]


def _by_name(rig: Rig, known: Mapping[str, int]) -> dict[str, int]:
    """The joints of the limbs, up to the first that cannot be found."""
    joints: dict[str, int] = {}
    for side in SIDES:
        for kinds, parts in _LIMBS.items():
            joint = _limb_end(rig, side, kinds)
            for part in parts:
                joint = known.get(name := f"{side}_{part}", joint)
                # A foot that hangs from the root, as a control, leads both legs to one joint.
                if joint is None or (joint in joints.values() and name not in known):
                    return joints
                joints[name], joint = joint, _next_up(rig, joint)
    return joints


def find_landmarks(
    rig: Rig, joint_map: Mapping[str, str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """World positions by landmark, and remarks. `joint_map` names joints for any of them."""
    if absent := [name for name in joint_map.values() if name not in rig.names]:
        raise MhcError(f"it has no joint {absent[0]!r}, which the joint map names")
    known = rig.landmarks | {part: rig.names.index(name) for part, name in joint_map.items()}
    joints, remarks = _by_name(rig, known) | known, []
    limbs = [f"{side}_{part}" for side in SIDES for parts in _LIMBS.values() for part in parts]
    if missing := [name for name in limbs if name not in joints]:
        if not (shaped := limbs_by_shape(rig, partial(_side_of, rig))):
            advice = "if it is one, name the joint in a --joint-map file"
            raise MhcError(f"not a human skeleton: found no {missing[0]}; {advice}")
        joints = shaped | known
        ends = (f"left {part} {rig.names[joints[f'left_{part}']]!r}" for part in ("wrist", "ankle"))
        remarks = [f"its joints were found by the skeleton's shape: {', '.join(ends)}"]
    for side in SIDES:
        if (toe := _toe(rig, joints[f"{side}_ankle"])) is not None:
            joints.setdefault(f"{side}_toe", toe)
    found = {landmark: rig.position(joint) for landmark, joint in joints.items()}
    toes = {f"{s}_toe": _implied_toe(found, s, rig.axes(joints[f"{s}_ankle"])) for s in SIDES}
    return toes | found, remarks
