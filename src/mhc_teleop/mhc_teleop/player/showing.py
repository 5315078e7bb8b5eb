"""A clip to look at, and the human motion it came from if that is at hand."""

from pathlib import Path

import numpy as np

from mhc_core import pose
from mhc_core.clip import load_clip
from mhc_core.robot import kinematics


class Showing:
    def __init__(self, clip: Path, source: Path | None = None) -> None:
        self.clip, self.source = clip, source
        self.content = load_clip(clip)
        self._bones = self._read_bones(source) if source else None

    def _read_bones(self, source: Path) -> np.ndarray:
        from mhc_retarget.pipeline import human_skeleton  # an optional extra

        joints, bones = human_skeleton(source)
        path, heading = pose.root_path(self.content.pose)
        frames = min(len(joints), len(path))
        relative = joints[:frames] - np.pad(path[:frames], ((0, 0), (0, 1)))[:, None]
        return np.asarray((relative @ kinematics.spin(2, heading[:frames]))[:, np.array(bones)])

    def bones_at(self, step: int) -> np.ndarray | None:
        """(bones, 2, 3) ends, in the heading frame on the ground under the robot."""
        if self._bones is None:
            return None
        return np.asarray(self._bones[min(step % len(self.content.pose), len(self._bones) - 1)])
