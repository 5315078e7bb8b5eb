"""Video of one person, through MediaPipe's pretrained 3D pose model."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation
from scipy.special import softmax
from uv import find_uv_bin

from mhc_core import pose
from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_retarget.human import LANDMARKS, PARTS, Human
from mhc_retarget.limits import MAX_SECONDS
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.signals import fill, smooth

# MediaPipe's number for the left one. The right one is the next.
_LEFT = {"shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23, "knee": 25, "ankle": 27, "toe": 31}
MODEL_ORDER = [_LEFT[part] + side for part in PARTS for side in range(2)]
_FROM_CAMERA = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # there, y is down and z is away
_BLINK = 25  # frames: whatever is hidden or shown for under half of this is a flicker
_JITTER_SECONDS = 0.05


def _run_model(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if not path.stat().st_size:
        raise MhcError("the file is empty")
    script = Path(__file__).with_name("pose_model.py")
    with TemporaryDirectory() as folder:
        out = Path(folder) / "landmarks.npz"
        command = [find_uv_bin(), "run", "--quiet", "--script", script, path.resolve(), out]
        run = subprocess.run([*command, str(MAX_SECONDS)], capture_output=True, text=True)
        if run.returncode:
            raise MhcError(f"the pose model failed: {run.stderr.strip().rpartition(chr(10))[2]}")
        with np.load(out) as arrays:
            return arrays["times"], arrays["landmarks"]


def _grounded(human: Human) -> np.ndarray:
    """The model sees from the hips and through a tilted camera. Level that, and let it travel."""
    feet = (human["ankle"] + human["toe"]) / 2
    tilt = Rotation.identity()
    for _ in range(3):  # on average, the mass is right above the foot that bears it
        level = feet @ tilt.as_matrix().T
        load = softmax(-level[..., 2] / 0.02, axis=1)[..., None]
        plumb = (human.centre - (load * feet).sum(axis=1)).mean(axis=0)
        tilt = Rotation.align_vectors([0, 0, 1], plumb)[0]
    slip = (np.diff(level, axis=0, prepend=level[:1]) * load).sum(axis=1)
    root = -np.cumsum(slip, axis=0)
    root[:, 2] = -(level * load).sum(axis=1)[:, 2]
    return human.points @ tilt.as_matrix().T + root[:, None]


def human_from_landmarks(times: np.ndarray, landmarks: np.ndarray, options: Options) -> Human:
    """From the model's (frames, 33, 4) output: x, y, z and the chance of being in view."""
    found = landmarks.any(axis=(1, 2))
    if found.sum() < 5:
        raise MhcError("found nobody in this video")
    ticks = np.arange(times[0], times[-1] + DT / 10, DT)
    points = fill(landmarks[:, MODEL_ORDER, :3] @ _FROM_CAMERA, found)
    points = np.apply_along_axis(lambda row: np.interp(ticks, times, row), 0, points)
    points = smooth(median_filter(points, 5, axes=0), _JITTER_SECONDS)
    chance = landmarks[np.searchsorted(times, ticks).clip(max=len(times) - 1)][:, MODEL_ORDER, 3]
    in_view = dict(zip(LANDMARKS, median_filter(chance, _BLINK, axes=0).T > 0.5, strict=True))

    mask = np.zeros((len(ticks), pose.SIZE), bool)
    for side in SIDES:
        arm = in_view[f"{side}_shoulder"] & in_view[f"{side}_elbow"] & in_view[f"{side}_wrist"]
        mask |= np.outer(arm, pose.LIMBS[f"{side}_arm"])
    # From the side, the near leg hides the far one for much of each step.
    legs = in_view["left_ankle"] | in_view["right_ankle"]
    names = LANDMARKS[: LANDMARKS.index("left_knee")]
    if legs.sum() > len(legs) * found.mean() / 2:
        mask |= np.outer(legs, ~pose.ARMS)
        names, points = LANDMARKS, _grounded(Human(points, mask))
    if not mask.any():
        raise MhcError("found nobody with a whole arm or leg in view")
    positions = dict(zip(names, points.swapaxes(0, 1), strict=False))
    return human_from_positions(ticks, positions, "z", mask, (options.start, options.end))


def read_video(path: Path, options: Options) -> Human:
    return human_from_landmarks(*_run_model(path), options)
