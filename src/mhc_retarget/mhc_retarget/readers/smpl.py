"""SMPL, SMPL+H and SMPL-X parameters, on a skeleton of average build, with no body model."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.rotations import quaternion_matrix, vector_quaternion
from mhc_retarget.options import Options
from mhc_retarget.readers.files import NotMotion, open_archive, read_bytes
from mhc_retarget.readers.pickles import read_torch
from mhc_retarget.readers.rig import Rig, Transform

# In SMPL's order: each joint's parent, and its rest offset in cm (x left, y up, z forward).
JOINTS = {
    "pelvis": (-1, (0, 0, 0)),
    "left_hip": (0, (7, -9, 0)),
    "right_hip": (0, (-7, -9, 0)),
    "spine1": (0, (0, 11, -3)),
    "left_knee": (1, (3, -38, 0)),
    "right_knee": (2, (-3, -38, 0)),
    "spine2": (3, (0, 14, 0)),
    "left_ankle": (4, (-1, -40, -4)),
    "right_ankle": (5, (1, -40, -4)),
    "spine3": (6, (0, 5, 3)),
    "left_foot": (7, (3, -6, 12)),
    "right_foot": (8, (-3, -6, 12)),
    "neck": (9, (0, 21, -4)),
    "left_collar": (9, (8, 12, -3)),
    "right_collar": (9, (-8, 12, -3)),
    "head": (12, (0, 7, 5)),
    "left_shoulder": (13, (9, 3, -1)),
    "right_shoulder": (14, (-9, 3, -1)),
    "left_elbow": (16, (26, -1, -3)),
    "right_elbow": (17, (-26, -1, -3)),
    "left_wrist": (18, (25, 1, 0)),
    "right_wrist": (19, (-25, 1, 0)),
}
_RATES = ("mocap_frame_rate", "mocap_framerate", "frame_rate", "framerate", "fps")
_GVHMR_RATE = 30.0  # its results state none


def smpl_rig(poses: np.ndarray, travel: np.ndarray | None, stated: float, options: Options) -> Rig:
    """From (frames, 66 or more) axis-angle `poses`."""
    options.refuse(["animation"], "SMPL parameters")
    if len(poses) < 2:
        raise NotMotion("it holds a single pose")
    if travel is not None and travel.shape not in ((len(poses), 3), (1, 3)):
        raise MhcError(f"it has {len(poses)} poses, but its translation has shape {travel.shape}")
    parents, offsets = zip(*JOINTS.values(), strict=True)

    def local(joint: int) -> Transform:
        turn = quaternion_matrix(vector_quaternion(poses[:, 3 * joint : 3 * joint + 3]))
        return travel if travel is not None and not joint else np.array(offsets[joint]) / 100, turn

    times = np.arange(len(poses)) / options.frame_rate(stated)
    return Rig(list(JOINTS), list(parents), times, local, stated)


def _named_rig(arrays: Mapping[str, Any], usual_rate: float, options: Options) -> Rig:
    def rows(*keys: str) -> np.ndarray | None:
        if (found := next((arrays[key] for key in keys if key in arrays), None)) is None:
            return None
        found = np.asarray(found, float)
        found = np.atleast_2d(found[0] if found.ndim > 2 and len(found) == 1 else found)
        return found.reshape(len(found), -1)

    poses = rows("poses", "fullpose", "smpl_poses")
    root, body = rows("root_orient", "global_orient"), rows("pose_body", "body_pose")
    if poses is None and root is not None and body is not None:
        poses = np.hstack([root, body])
    if poses is None:
        raise NotMotion("not SMPL motion: it has no `poses`, or `global_orient` and `body_pose`")
    if poses.shape[1] not in (66, 72, 156, 165):
        raise MhcError("not SMPL motion: it needs axis-angle `poses`, of 22, 24, 52 or 55 joints")
    stated = rows(*_RATES)
    travel = rows("trans", "transl", "smpl_trans")
    return smpl_rig(poses, travel, usual_rate if stated is None else stated.item(0), options)


def read_smpl(path: Path, options: Options) -> Rig:
    """An `.npz`, as AMASS has."""
    open_archive(data := read_bytes(path))
    return _named_rig(np.load(BytesIO(data), allow_pickle=False), 0, options)


def read_gvhmr(path: Path, options: Options) -> Rig:
    """A `.pt`: GVHMR's results, or a plain dictionary of SMPL parameters."""
    if not isinstance(saved := read_torch(read_bytes(path)), dict):
        raise NotMotion("not SMPL motion: it holds no dictionary of parameters")
    if "smpl_params_global" in saved:
        return _named_rig(saved["smpl_params_global"], _GVHMR_RATE, options)
    return _named_rig(saved, 0, options)
