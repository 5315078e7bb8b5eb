"""Retargets a live stream, a piece at a time.

Balance has to be planned from what comes next, so each piece is cut from the middle of a longer
window, and the robot runs about a second and a half behind the actor.
"""

from dataclasses import replace
from math import inf

from mhc_core.clip import Clip
from mhc_core.directive import Directive
from mhc_core.pose import RATE_HZ
from mhc_retarget.human.axes import Axis
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.pipeline import retarget_human
from mhc_retarget.readers.tracks import Tracks

SOURCE, PRIORITY = "mocap", 150
_BEFORE, _PIECE, _AFTER = 0.8, 0.6, 0.7  # seconds
_WINDOW = _BEFORE + _PIECE + _AFTER
_SPARE = 0.2  # sent beyond the piece, in case the next is late


class Live:
    def __init__(self, tracks: Tracks, up: Axis | None = None) -> None:
        self._tracks, self._up = tracks, up

    def next_piece(self) -> Directive | None:
        """None until enough has arrived. A window that cannot be used raises `MhcError`."""
        if self._tracks.missing:
            return None
        first, last = self._tracks.span
        if last - first < _WINDOW:
            return None
        try:
            seen = self._tracks.positions(last - _WINDOW, last)
        finally:
            self._tracks.forget_before(last - _WINDOW + _PIECE)
        human = human_from_positions(*seen, self._up, window=(0, inf), floor="calibrated")
        clip, _ = retarget_human(human)
        frames = slice(round(_BEFORE * RATE_HZ), round((_BEFORE + _PIECE + _SPARE) * RATE_HZ))
        piece = Directive.playing(Clip(clip.pose[frames], clip.mask[frames]), source=SOURCE)
        return replace(piece, priority=PRIORITY)
