"""The motion that training draws on: clips, their mirror images, and improvised arm motion."""

from collections.abc import Sequence

import numpy as np

from mhc_core import digit, pose
from mhc_core.clip import Clip, gather_clips
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.robot import arm_ik

# How often a clip of each shipped folder is drawn. The held-out folder is never trained on.
_ODDS = {"setA": 4, "setB": 2, "setC": 2, "authored": 8, "extra": 1, "video": 1, "rollouts": 1}
_IMPROVISED, _HOLDING = 200, 40
_ARM_LOW, _ARM_HIGH = np.array([-1.0, -2.2, -1.2, -1.3]), np.array([0.2, 1.7, 1.2, 1.3])
_HAND_LOW, _HAND_HIGH = (0.25, 0.05, -0.3), (0.58, 0.22, 0.6)  # m, where it presses on a box


def shipped_clips(sets: str) -> list[tuple[Clip, float]]:
    """Those of `all` folders or of some sets, such as `AB`, each with its odds."""
    folders = _ODDS if sets == "all" else {f"set{name}": 1 for name in sets}
    return [
        (clip, odds)
        for folder, odds in folders.items()
        for clip in gather_clips([SHIPPED_CLIPS / folder]).values()
    ]


def improvise(rng: np.random.Generator) -> Clip:
    """Arms that go from one random pose to the next, from held still to nearly top speed."""
    keys = int(rng.choice([2, 3, 5, 8, 12, 18]))
    arms = rng.uniform(_ARM_LOW, _ARM_HIGH, (keys, 2, 4))
    if rng.random() < 0.3:
        arms[:, 1] = arms[:, 0]
    reach = min(1, rng.uniform(0.3, 1.5), 8 / keys)
    return _eased(arms[0] + reach * (arms - arms[0]))


def hold_a_box(rng: np.random.Generator) -> Clip:
    """Both hands before the body, moving to another place and back."""
    arm, points = arm_ik.Arm("left"), rng.uniform(_HAND_LOW, _HAND_HIGH, (2, 3))
    keys = np.array([list(arm.reach(point, steps=20).values()) for point in points])
    return _eased(keys[[0, 1, 0], None].repeat(2, axis=1))


def _eased(arms: np.ndarray, frames: int = 8 * pose.RATE_HZ) -> Clip:
    """Through these (keys, 2, 4) angles, the right arm's mirrored."""
    keys = len(arms)
    progress = np.linspace(0, keys - 1, frames, endpoint=False)
    key, ease = progress.astype(int), (0.5 - 0.5 * np.cos(np.pi * (progress % 1)))[:, None, None]
    angles = ((1 - ease) * arms[key] + ease * arms[key + 1]) * [[1], [-1]]
    motors = np.tile(digit.STAND, (frames, 1))
    motors[:, pose.ARMS[pose.ANGLES]] = angles.reshape(frames, -1)
    poses = np.tile(pose.REST, (frames, 1))
    poses[:, pose.ANGLES], poses[:, pose.SPEEDS] = motors, np.gradient(motors, pose.DT, axis=0)
    return Clip.of(poses, pose.ARMS)


class Library:
    """All clips end to end in one array, so that a batch of frames is one look-up."""

    def __init__(
        self,
        shipped: Sequence[tuple[Clip, float]],
        own: Sequence[Clip],
        mirror: bool,
        rng: np.random.Generator,
    ) -> None:
        """The user's `own` clips together are as likely as all the `shipped` ones."""
        clips, odds = [*(clip for clip, _ in shipped), *own], [odds for _, odds in shipped]
        odds += [max(sum(odds), 1) / max(len(own), 1)] * len(own)
        self.odds = np.tile(odds, 1 + mirror)
        recorded = [*clips, *(clip.mirrored() for clip in clips if mirror)]
        everything = recorded + [improvise(rng) for _ in range(_IMPROVISED)]
        everything += [hold_a_box(rng) for _ in range(_HOLDING)]
        self._pose = np.concatenate([clip.pose for clip in everything])
        self._mask = np.concatenate([clip.mask for clip in everything])
        self.frames = np.array([len(clip.pose) for clip in everything])
        self._start = np.cumsum(self.frames) - self.frames
        made_up = np.arange(len(recorded), len(everything))
        self.improvised, self.holding = np.split(made_up, [_IMPROVISED])
        self.with_arms = np.flatnonzero([clip.mask[:, pose.ARMS].any() for clip in recorded])
        self.whole_body = np.flatnonzero([clip.mask[:, pose.LEGS].any() for clip in recorded])

    def at(self, clip: np.ndarray, frame: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        """Poses and masks at fractional frames of looping clips that play at `rate`."""
        last = self.frames[clip] - 1
        frame = frame % np.maximum(last, 1)
        before = self._start[clip] + frame.astype(int)
        first, second = self._pose[before], self._pose[before + (last > 0)]
        poses = first + (frame % 1).astype(np.float32)[:, None] * (second - first)
        poses[:, pose.SPEEDS.start : pose.TRAVEL.stop] *= rate[:, None]
        return poses, self._mask[before]
