"""A human's motion with no skeleton: where a few landmarks are, at the clip rate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from mhc_core.digit import SIDES
from mhc_core.kinematics import spin
from mhc_core.pose import DT
from mhc_retarget.signals import length, planar

PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
LANDMARKS = tuple(f"{side}_{part}" for part in PARTS for side in SIDES)
LEG_LENGTH = 0.85  # hip to knee to ankle: every actor is scaled to this, which suits Digit's stride
ANKLE_HEIGHT = 0.07


@dataclass(frozen=True)
class Human:
    """In metres with z up, on a floor at z = 0, starting over the origin and facing +x."""

    points: np.ndarray  # (frames, landmarks, 3)

    def __getitem__(self, part: str) -> np.ndarray:
        """(frames, 2, 3): the left and the right one."""
        first = 2 * PARTS.index(part)
        return self.points[:, first : first + 2]

    def middle(self, part: str) -> np.ndarray:
        return self[part].mean(axis=1)

    def across(self, part: str) -> np.ndarray:
        """From the right one to the left one."""
        return self[part][:, 0] - self[part][:, 1]

    def limb_length(self, root: str, middle: str, end: str) -> float:
        bones = length(self[middle] - self[root]) + length(self[end] - self[middle])
        return float(np.median(bones))

    @property
    def heading(self) -> np.ndarray:
        """Of the pelvis, unwrapped."""
        return np.unwrap(np.angle(planar(self.across("hip")) / 1j))

    @property
    def centre(self) -> np.ndarray:
        """Of mass, roughly."""
        return 0.5 * self.middle("hip") + 0.3 * self.middle("shoulder") + 0.2 * self.middle("knee")

    @property
    def foot_lift(self) -> np.ndarray:
        """(frames, 2): how far the lowest part of each foot is above where it usually rests."""
        heights = np.stack([self["ankle"][..., 2], self["toe"][..., 2]])
        return (heights - np.median(heights.min(axis=2), axis=1)[:, None, None]).min(axis=0)

    @classmethod
    def from_positions(cls, times: np.ndarray, positions: Mapping[str, np.ndarray]) -> "Human":
        points = np.stack([positions[name] for name in LANDMARKS], axis=1)
        ticks = np.arange(times[0], times[-1] + 1e-9, DT)
        raw = cls(make_interp_spline(times, points)(ticks))
        tall = (raw.middle("shoulder") - raw.middle("ankle")).mean(axis=0)
        axis = int(np.abs(tall).argmax())
        sign = np.sign(tall[axis])
        scale = LEG_LENGTH / raw.limb_length("hip", "knee", "ankle")
        upright = cls(np.roll(raw.points, 2 - axis, axis=-1) * (1, sign, sign) * scale)
        floor = np.median(upright["ankle"][..., 2].min(axis=1)) - ANKLE_HEIGHT
        origin = (*upright.middle("hip")[0, :2], floor)
        return cls((upright.points - origin) @ spin(2, upright.heading[0]))
