"""A human's motion with no skeleton: where a few landmarks are, at the clip rate.

The modules here clean such a motion up, and `normalise` applies them in order.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mhc_core.clip import Remark
from mhc_core.digit import SIDES
from mhc_retarget.signals import length, planar, unit

PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
LANDMARKS = tuple(f"{side}_{part}" for part in PARTS for side in SIDES)
_BONES = ("shoulder elbow", "elbow wrist", "shoulder hip", "hip knee", "knee ankle", "ankle toe")
BONES = [
    *(
        (LANDMARKS.index(f"{side}_{start}"), LANDMARKS.index(f"{side}_{end}"))
        for side in SIDES
        for start, end in map(str.split, _BONES)
    ),
    *((LANDMARKS.index(f"left_{n}"), LANDMARKS.index(f"right_{n}")) for n in ("shoulder", "hip")),
]
LEG_LENGTH = 0.85  # hip to knee to ankle: every actor is scaled to this, which suits Digit's stride
ANKLE_HEIGHT = 0.07


@dataclass(frozen=True)
class Human:
    """In metres with z up, on a floor at z = 0, starting over the origin and facing +x."""

    points: np.ndarray  # (frames, landmarks, 3)
    mask: np.ndarray  # (frames, 46): the pose fields that the source can vouch for
    remarks: tuple[Remark, ...] = ()  # on how it was read and what was mended

    def moved(self, offset: np.ndarray) -> "Human":
        """By one vector, or by one for each frame."""
        return replace(self, points=self.points + offset[..., None, :])

    def remarking(self, *texts: str) -> "Human":
        return replace(self, remarks=(*self.remarks, *map(Remark, texts)))

    def __getitem__(self, part: str) -> np.ndarray:
        """(frames, 2, 3): the left and the right one."""
        first = 2 * PARTS.index(part)
        return self.points[:, first : first + 2]

    def middle(self, part: str) -> np.ndarray:
        return self[part].mean(axis=1)

    def across(self, part: str) -> np.ndarray:
        """From the right one to the left one."""
        return self[part][:, 0] - self[part][:, 1]

    def span(self, *parts: str) -> float:
        """The usual length of a chain of bones."""
        return sum(float(np.median(length(self[a] - self[b]))) for a, b in pairwise(parts))

    @property
    def heading(self) -> np.ndarray:
        """Of the pelvis, unwrapped."""
        return np.unwrap(np.angle(planar(self.across("hip")) / 1j))

    @property
    def centre(self) -> np.ndarray:
        """Of mass, roughly."""
        return 0.5 * self.middle("hip") + 0.3 * self.middle("shoulder") + 0.2 * self.middle("knee")

    @property
    def knee_bend(self) -> np.ndarray:
        """(frames, 2): the sine of each knee's angle, which is negative if it bends backwards."""
        thigh, shank = unit(self["knee"] - self["hip"]), unit(self["ankle"] - self["knee"])
        return (np.cross(thigh, shank) * unit(self.across("hip"))[:, None]).sum(axis=2)

    @property
    def soles(self) -> np.ndarray:
        """(frames, 4, 3): the ankles, and the toes raised to their level in a flat foot."""
        ankles, toes = self["ankle"], self["toe"]
        drop = np.median(ankles[..., 2].min(axis=1) - toes[..., 2].min(axis=1))
        return np.concatenate([ankles, toes + np.array([0, 0, drop])], axis=1)

    @property
    def foot_lift(self) -> np.ndarray:
        """(frames, 2): how far the lowest part of each foot is above where it usually rests."""
        heights = np.stack([self["ankle"][..., 2], self["toe"][..., 2]])
        return (heights - np.median(heights.min(axis=2), axis=1)[:, None, None]).min(axis=0)
