"""AMASS, SMPL, SMPL+H and SMPL-X `.npz`, on a skeleton of average build, with no body model."""

import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mhc_core.errors import MhcError
from mhc_retarget.limits import check_size
from mhc_retarget.options import Options
from mhc_retarget.readers.files import read_bytes
from mhc_retarget.readers.rig import Rig, Transform

# In SMPL's order: each joint's parent, and its rest offset in cm (x left, y up, z forward).
_JOINTS = {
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


def read_smpl(path: Path, options: Options) -> Rig:
    file = BytesIO(read_bytes(path))
    check_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
    file.seek(0)
    arrays = np.load(file, allow_pickle=False)

    def rows(*keys: str) -> np.ndarray | None:
        found = next((np.atleast_1d(arrays[key]) for key in keys if key in arrays), None)
        return None if found is None else found.astype(float).reshape(len(found), -1)

    poses = rows("poses", "fullpose")
    root, body = rows("root_orient", "global_orient"), rows("pose_body", "body_pose")
    if poses is None and root is not None and body is not None:
        poses = np.hstack([root, body])
    if poses is None or poses.shape[1] not in (66, 72, 156, 165):
        raise MhcError("not SMPL motion: it needs axis-angle `poses`, of 22, 24, 52 or 55 joints")
    travel, stated = rows("trans", "transl"), rows(*_RATES)
    rate = options.frame_rate(0 if stated is None else stated.item(0))
    parents, offsets = zip(*_JOINTS.values(), strict=True)

    def local(joint: int) -> Transform:
        turn = Rotation.from_rotvec(poses[:, 3 * joint : 3 * joint + 3]).as_matrix()
        return travel if travel is not None and not joint else np.array(offsets[joint]) / 100, turn

    return Rig(list(_JOINTS), list(parents), np.arange(len(poses)) / rate, local)
