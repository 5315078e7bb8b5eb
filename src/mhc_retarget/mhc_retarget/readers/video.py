"""Video of one person, through MediaPipe's pretrained 3D pose model."""

from contextlib import closing, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
from scipy.ndimage import median_filter
from uv import find_uv_bin

from mhc_core import pose
from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_retarget.human import LANDMARKS, PARTS, Human
from mhc_retarget.limits import check_duration
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.readers.frames import decode
from mhc_retarget.signals import smooth, spans

# MediaPipe's number for the left one. The right one is the next.
_LEFT = {"shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23, "knee": 25, "ankle": 27, "toe": 31}
MODEL_ORDER = [_LEFT[part] + side for part in PARTS for side in range(2)]
_FROM_CAMERA = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # there, y is down and z is away
_BLINK = 25  # frames: whatever is hidden or shown for under half of this is a flicker
_SWAP_FRAMES = 45  # of the model's
_JITTER_SECONDS = 0.05


def _run_model(path: Path) -> tuple[float, float, np.ndarray]:
    """The video's frame rate, the rate at which it was looked at, and the model's output."""
    script = Path(__file__).with_name("pose_model.py")
    stated, rate, size, frames = decode(path)
    with TemporaryDirectory() as folder, TemporaryFile("w+") as chatter, closing(frames):
        out = Path(folder) / "landmarks.npy"
        command = [find_uv_bin(), "run", "--quiet", "--script", script, out, *size]
        model = Popen(list(map(str, command)), stdin=PIPE, stdout=chatter, stderr=chatter)
        with suppress(BrokenPipeError), model:
            assert model.stdin
            model.stdin.writelines(frames)
        if model.wait():
            chatter.seek(0)
            raise MhcError(f"the pose model did not run: {chatter.read()[-300:]}")
        return stated, rate, np.load(out)


def _swaps(across: np.ndarray) -> np.ndarray:
    """The brief runs of frames in which a right-to-left vector opposes its recent past."""
    swapped, recent = np.zeros(len(across), bool), across[0]
    for frame, now in enumerate(across):
        swapped[frame] = now @ recent < 0
        recent = recent + 0.2 * ((-now if swapped[frame] else now) - recent)
    swapped ^= swapped.mean() > 0.5
    for start, stop in spans(swapped):
        swapped[start:stop] = stop - start < _SWAP_FRAMES  # else the actor did turn round
    return swapped


def _unswapped(points: np.ndarray) -> np.ndarray:
    """The model may take a person's front for their back for a moment, and so swap their sides."""
    human = Human(points.copy(), np.empty(0))
    for parts in (PARTS[:3], PARTS[3:]):
        swapped = _swaps(human.across(parts[0]))
        for part in parts:
            human[part][swapped] = human[part][swapped, ::-1]
    # If it was wrong for most of a short take, the knees now bend backwards.
    if human.knee_bend.mean() < -0.1:
        return human.points[:, np.arange(len(LANDMARKS)) ^ 1]
    return human.points


def human_from_landmarks(times: np.ndarray, landmarks: np.ndarray, options: Options) -> Human:
    """From the model's (frames, 33, 4) output: x, y, z and the chance of being in view."""
    found = landmarks.any(axis=(1, 2))
    if found.sum() < 5:
        raise MhcError("found nobody in this video")
    ticks = np.arange(times[0], times[-1] + DT / 10, DT)
    points = _unswapped(landmarks[found][:, MODEL_ORDER, :3] @ _FROM_CAMERA)
    points = np.apply_along_axis(lambda row: np.interp(ticks, times[found], row), 0, points)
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
        names = LANDMARKS
    if not mask.any():
        raise MhcError("found nobody with a whole arm or leg in view")
    positions = dict(zip(names, points.swapaxes(0, 1), strict=False))
    window = options.start, options.end
    return human_from_positions(ticks, positions, "z", mask, window, floor="absent")


def read_video(path: Path, options: Options) -> Human:
    options.refuse(("joint_map", "up", "animation"), "video")
    stated, rate, landmarks = _run_model(path)
    times = np.arange(len(landmarks)) / rate * stated / (options.fps or stated)
    check_duration(times[-1])
    return human_from_landmarks(times, landmarks, options)
