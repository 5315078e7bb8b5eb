"""What a user may say about a source, where the file cannot."""

from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Literal

from mhc_core.errors import MhcError

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]


@dataclass(frozen=True)
class Options:
    fps: float | None = None
    """The frame rate of files that state none."""
    joint_map: Path | None = None
    """A TOML file with lines such as left_wrist = "Bone12", for names that are not recognised."""
    up: Axis | None = None
    """The axis that points up, for a take in which the actor hardly stands."""
    animation: str | None = None
    """Which animation of an FBX or glTF file. The default is the longest."""
    start: float = 0.0
    """Skip this many seconds of each take."""
    end: float = inf
    """Stop at this time in each take."""
    solver: Literal["qp", "snopt"] = "qp"
    """How each frame is solved. Both give the same motion, and qp is far faster."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 1 <= self.fps <= 2000:
            raise MhcError(f"--fps is {self.fps:g}; it must be from 1 to 2000")
        if not 0 <= self.start < self.end:
            raise MhcError(f"--start {self.start:g} must be 0 or more, and before --end")

    def frame_rate(self, stated: float) -> float:
        """The rate that a file states, or else the user's."""
        if rate := stated if 1 <= stated <= 2000 else self.fps:
            return rate
        raise MhcError("it states no usable frame rate: give one with --fps")
