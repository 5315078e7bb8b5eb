"""What a user may say about a source, where the file cannot or is wrong."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from math import inf
from pathlib import Path
from typing import Any, Literal

from mhc_core.errors import MhcError
from mhc_retarget.human.axes import Axis


@dataclass(frozen=True)
class Options:
    fps: float | None = None
    """The true frame rate, whatever the file states."""
    joint_map: Path | None = None
    """A TOML file with lines such as left_wrist = "Bone12", for joints that are not found."""
    up: Axis | None = None
    """The axis that points up, for a take in which the actor hardly stands."""
    animation: str | None = None
    """Which animation of a file with several. The default is the longest."""
    start: float | None = None
    """Skip this many seconds of each take. The default skips an opening calibration pose."""
    end: float = inf
    """Stop at this time in each take."""
    solver: Literal["qp", "snopt"] = "qp"
    """How each frame is solved. Both give the same motion, and qp is far faster."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 1 <= self.fps <= 2000:
            raise MhcError(f"--fps is {self.fps:g}; it must be from 1 to 2000")
        if not 0 <= (start := self.start or 0) < self.end:
            raise MhcError(f"--start {start:g} must be 0 or more, and before --end {self.end:g}")

    @property
    def given(self) -> dict[str, Any]:
        """Those that are not at their default."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    def refuse(self, names: Collection[str], kind: str) -> None:
        """These options mean nothing to this kind of source."""
        if idle := [name for name in self.given if name in names]:
            raise MhcError(f"--{idle[0].replace('_', '-')} does not apply to {kind}")

    def frame_rate(self, stated: float) -> float:
        """The user's rate, or else the one that a file states."""
        if not (self.fps or 1 <= stated <= 2000):
            raise MhcError("it states no usable frame rate: give one with --fps")
        return self.fps or stated
