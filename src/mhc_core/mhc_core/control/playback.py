"""A clip as a stream of directives: a lead-in to its first frame, then overlapping pieces.

Pieces let a clip of any length play, and end it soon after its sender stops.
"""

import math
from collections.abc import Iterator

import numpy as np

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.control.blender import BLEND_STEP
from mhc_core.directive import Directive

PIECE_EVERY, PIECE_FRAMES = 10, 50

_FOOTWORK = pose.LEGS | pose.TRAVEL_MASK
_LONGEST_LEAD_IN = 3 * pose.RATE_HZ


def lead_in(first: np.ndarray, given: np.ndarray, present: np.ndarray) -> Clip:
    """The frames from `present` to just before `first`, as fast as the controller blends.

    The legs and the travel set out last and together, which makes a first step of them.
    """
    way = np.where(given, first - present, 0)
    needed = np.minimum(np.abs(way) / BLEND_STEP, _LONGEST_LEAD_IN)
    frames, footwork = (math.floor(steps.max()) for steps in (needed, needed[_FOOTWORK]))
    lengths, left = np.where(_FOOTWORK, footwork, frames), np.arange(frames, 0, -1)[:, None]
    step = way / np.maximum(lengths, 1)
    poses = first - step * left
    poses[:, pose.SPEEDS] = step[pose.ANGLES] / pose.DT
    return Clip.of(poses, given & (left <= lengths))


class Playback:
    """Steps count from the start of the lead-in. `only` may be changed while it plays."""

    def __init__(
        self,
        clip: Clip,
        only: np.ndarray | bool = True,
        loop: bool = False,
        present: np.ndarray = pose.REST,
    ) -> None:
        self.only, self._clip = only, clip
        self._used = clip.mask.any(axis=0)
        self._lead_in = lead_in(clip.pose[0], clip.mask[0] & only, present)
        self.lead_steps = len(self._lead_in.pose)
        self.steps = math.inf if loop else self.lead_steps + len(clip.pose)

    @property
    def gives_fields(self) -> bool:
        return bool((self._used & self.only).any())

    def piece(self, step: int, source: str) -> Directive:
        """It names every field that the clip ever gives, so its source lives through a gap."""
        end = int(min(step + PIECE_FRAMES, self.steps))
        frames = np.arange(min(step, end - 1), end) - self.lead_steps
        early, rest = frames[frames < 0], frames[frames >= 0] % len(self._clip.pose)
        poses = np.concatenate([self._lead_in.pose[early], self._clip.pose[rest]])
        mask = np.concatenate([self._lead_in.mask[early], self._clip.mask[rest]]) & self.only
        names = np.array(pose.FIELDS)[self._used].tolist()
        return Directive.of(names, poses[:, self._used], mask[:, self._used], source=source)

    def pieces(self, source: str) -> Iterator[tuple[int, Directive]]:
        """Each piece, and the step at which to send it."""
        step = 0
        while step < self.steps:
            yield step, self.piece(step, source)
            step += PIECE_EVERY
