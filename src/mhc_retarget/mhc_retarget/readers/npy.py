"""The `.npy` files of text-to-motion models and their data sets, told apart by their shape."""

from dataclasses import replace
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.rotations import Y, spin
from mhc_retarget.limits import check_size
from mhc_retarget.options import Options
from mhc_retarget.readers.files import NotMotion, read_bytes
from mhc_retarget.readers.pickles import read_pickle
from mhc_retarget.readers.rig import Rig, Transform, choose_animation
from mhc_retarget.readers.smpl import JOINTS, smpl_rig

# These files state no frame rate, but each layout has its own. 0 is for a layout that has none.
_JOINT_RATES = {22: 20.0, 24: 0.0, 45: 0.0, 52: 30.0, 55: 0.0, 127: 0.0}
_FEATURE_RATES = {263: 20.0, 623: 30.0}  # HumanML3D's, and Motion-X's with fingers
_MOTION_X, _MOTION_X_RATE = 322, 30.0
_MOTION_X_TRAVEL = slice(309, 312)


def _load(data: bytes) -> tuple[np.ndarray, Any]:
    """The array and, if it is a batch of padded motions as MDM saves, their lengths."""
    file, npy = BytesIO(data), np.lib.format
    header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, _, dtype = header(file)
    check_size(prod(shape) * dtype.itemsize)
    if not dtype.hasobject:
        return np.load(BytesIO(data), allow_pickle=False), None
    saved = read_pickle(file.read())
    if not (isinstance(saved, dict) and "motion" in saved):
        raise NotMotion("it holds Python objects, and no `motion` among them")
    return np.asarray(saved["motion"], float), saved.get("lengths")


def _batch(array: np.ndarray) -> np.ndarray:
    """As (motions, frames, joints, 3) or (motions, frames, numbers)."""
    if array.dtype.kind == "f" and array.size:
        shape = array.shape
        if array.ndim in (3, 4) and shape[-1] == 3 and shape[-2] in _JOINT_RATES:
            return array.reshape(-1, *shape[-3:])
        if array.ndim in (3, 4) and shape[-2] == 3 and shape[-3] in _JOINT_RATES:
            return np.moveaxis(array.reshape(-1, *shape[-3:]), -1, 1)
        if array.ndim in (2, 3) and shape[-1] in (*_FEATURE_RATES, _MOTION_X):
            return array.reshape(-1, *shape[-2:])
    raise NotMotion(
        f"an array of shape {array.shape} is no motion that is read; those are (frames, 22, 3) "
        "joint positions, (frames, 263) HumanML3D features and (frames, 322) Motion-X parameters"
    )


def _joints_of(features: np.ndarray) -> np.ndarray:
    """Each row has the root's half turn, step and height, then the joints as the root sees them."""
    contacts = features[:, -4:]
    if np.median(np.abs(contacts - (contacts > 0.5))) > 0.25:
        raise MhcError("its features are normalised: multiply by Std.npy and add Mean.npy first")
    before = np.vstack([np.zeros(3), features[:-1, :3]])
    to_world = spin(Y, 2 * np.cumsum(before[:, 0]))  # for row vectors
    steps = np.insert(before[:, 1:], 1, 0, axis=1)[:, None] @ to_world
    pelvis = np.outer(features[:, 3], (0, 1, 0))
    local = np.hstack([pelvis, features[:, 4 : 1 + 3 * len(JOINTS)]]).reshape(len(features), -1, 3)
    return local @ to_world + np.cumsum(steps, axis=0)


def _rig_of(joints: np.ndarray, stated: float, options: Options) -> Rig:
    """From (frames, joints, 3) world positions, in SMPL's order."""
    if len(joints) < 2:
        raise NotMotion("it holds a single pose")
    names = list(JOINTS)

    def local(joint: int) -> Transform:
        return joints[:, joint], np.eye(3)

    # SMPL's "foot" is the toe. Every other landmark has its own name there.
    landmarks = {name.replace("foot", "toe"): joint for joint, name in enumerate(names)}
    times = np.arange(len(joints)) / options.frame_rate(stated)
    return Rig(names, [-1] * len(names), times, local, stated, landmarks=landmarks)


def read_npy(path: Path, options: Options) -> Rig:
    array, lengths = _load(read_bytes(path))
    motions = list(_batch(array))
    if lengths is not None:
        motions = [motion[:frames] for motion, frames in zip(motions, lengths, strict=True)]
    chosen, remarks = choose_animation(
        [(str(number), len(motion)) for number, motion in enumerate(motions)], options.animation
    )
    motion, options = motions[chosen].astype(float), replace(options, animation=None)
    if motion.ndim == 3:
        rig = _rig_of(motion, _JOINT_RATES[motion.shape[1]], options)
    elif motion.shape[1] == _MOTION_X:
        rig = smpl_rig(motion, motion[:, _MOTION_X_TRAVEL], _MOTION_X_RATE, options)
    else:
        rig = _rig_of(_joints_of(motion), _FEATURE_RATES[motion.shape[1]], options)
    if not options.fps:
        remarks.append(f"read at {rig.stated_rate:g} fps, as is usual for its shape; see --fps")
    return replace(rig, remarks=remarks)
