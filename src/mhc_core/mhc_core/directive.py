"""A masked directive: the parts of a motion that one source cares about."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.errors import MhcError

JOYSTICK, TOP_PRIORITY = "joystick", 255
MAX_FRAMES = 600 * pose.RATE_HZ  # reading a longer one would hold up the control loop
MAX_FRAME_RATE = 10_000.0

_LATEST_PIECE = 0.3  # s


@dataclass(frozen=True, eq=False)
class Directive:
    """Checked when made. With no names it withdraws its source."""

    names: tuple[str, ...]
    values: np.ndarray  # (frames, names) float32, zero where masked out
    mask: np.ndarray  # (frames, names) bool
    frame_rate: float
    loop: bool
    source: str
    priority: int

    @classmethod
    def of(
        cls,
        names: Sequence[str] = (),
        values: ArrayLike = (),
        mask: ArrayLike = (),
        frame_rate: float = 0,
        loop: bool = False,
        source: str = "",
        priority: int = 0,
    ) -> "Directive":
        """`values` and `mask` go row by row; a `frame_rate` of 0 means 50."""
        if len(set(pose.indices(names))) < len(names):
            raise MhcError(f"a field is named twice in {', '.join(names[: pose.SIZE])}")
        values, mask = np.asarray(values, np.float32).ravel(), np.asarray(mask, bool).ravel()
        frames, rest = divmod(values.size, len(names)) if names else (0, values.size)
        if rest or (names and not 0 < frames <= MAX_FRAMES):
            raise MhcError(
                f"{values.size} values for {len(names)} names; "
                f"valid: one value for each name in each of 1 to {MAX_FRAMES} frames"
            )
        if mask.size not in (0, values.size):
            raise MhcError(f"a mask of {mask.size}; valid: empty, or {values.size} like the values")
        mask = mask if mask.size else np.ones(values.size, bool)
        if (bad := mask & ~np.isfinite(values)).any():
            frame, column = divmod(int(bad.argmax()), len(names))
            raise MhcError(f"{names[column]} is not finite in frame {frame}; valid: finite numbers")
        lowest = frames / 3600  # a directive lasts an hour at most
        if frame_rate and not lowest <= frame_rate <= MAX_FRAME_RATE:
            raise MhcError(
                f"frame_rate {frame_rate}; valid: {lowest:.3g} to {MAX_FRAME_RATE:g}, or 0 for 50"
            )
        if not 0 <= priority <= TOP_PRIORITY:
            raise MhcError(f"priority {priority}; valid: 0 to {TOP_PRIORITY}")
        shape = (frames, len(names))
        values, rate = np.where(mask, values, 0).reshape(shape), frame_rate or pose.RATE_HZ
        return cls(tuple(names), values, mask.reshape(shape), float(rate), loop, source, priority)

    @classmethod
    def from_message(cls, message: Any) -> "Directive":
        """From a `MotionDirective`, as rclpy or a bag reader gives it."""
        return cls.of(**{field.name: getattr(message, field.name) for field in fields(cls)})

    @classmethod
    def holding(cls, values: dict[str, float], source: str = "", priority: int = 0) -> "Directive":
        """One frame."""
        return cls.of(list(values), list(values.values()), source=source, priority=priority)

    @classmethod
    def playing(
        cls, clip: Clip, only: np.ndarray | bool = True, source: str = "", loop: bool = False
    ) -> "Directive":
        """A clip, or `only` the fields of it that this mask selects."""
        used = np.flatnonzero((clip.mask & only).any(axis=0))
        names = [pose.FIELDS[index] for index in used]
        return cls.of(names, clip.pose[:, used], clip.mask[:, used], loop=loop, source=source)

    def resumes(self, other: "Directive", played: float) -> float:
        """How many seconds into this one to start, when it replaces `other` after `played` s.

        A loop that is repeated goes on. So does the next piece of a stream, which starts with
        frames that have just been played if it comes late.
        """
        if (self.names, self.frame_rate, self.loop) != (other.names, other.frame_rate, other.loop):
            return 0.0
        if self.loop:
            same = np.array_equal(self.values, other.values)
            return played if same and np.array_equal(self.mask, other.mask) else 0.0
        due = int(played * self.frame_rate + 1e-6)
        earliest = max(due - int(_LATEST_PIECE * self.frame_rate), 1)
        matches = (other.values[earliest : due + 1] == self.values[0]).all(axis=1)
        if not matches.any():
            return 0.0
        first = earliest + int(np.flatnonzero(matches)[-1])
        overlap = other.values[first : first + len(self.values)]
        goes_on = len(overlap) > 1 and np.array_equal(overlap, self.values[: len(overlap)])
        return max(played - first / self.frame_rate, 0.0) if goes_on else 0.0

    @property
    def stops(self) -> bool:
        """Whether it asks for no travel, and says so."""
        travel = [name in pose.FIELDS[pose.TRAVEL] for name in self.names]
        return bool(self.mask[:, travel].any() and not self.values[:, travel].any())

    @property
    def seconds(self) -> float:
        """From the first frame to the last."""
        return (len(self.values) - 1) / self.frame_rate

    def at(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """The named fields and their mask, so long after the start."""
        frame, last = seconds * self.frame_rate + 1e-6, len(self.values) - 1
        frame = frame % (last + 1) if self.loop else frame
        before = min(int(frame), last)
        values, mask = self.values[before], self.mask[before]
        if before < last and (share := frame - before) > 1e-4:
            values = values + share * self.mask[before + 1] * (self.values[before + 1] - values)
        return values, mask

    def later(self, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `at`, with a row for each time. What follows the last frame is not known."""
        frames, last = seconds * self.frame_rate + 1e-6, len(self.values) - 1
        frames = frames % (last + 1) if self.loop else frames
        whole = frames.astype(int)
        before, after = np.minimum(whole, last), np.minimum(whole + 1, last)
        values, share = self.values[before], (frames - whole)[:, None] * self.mask[after]
        known = self.mask[before] & (whole <= last)[:, None]
        return values + share * (self.values[after] - values), known
