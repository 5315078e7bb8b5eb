"""An animated tree of named joints: what BVH, FBX, glTF and SMPL files all hold."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

# A joint's (frames, 3) offset and (frames, 3, 3) rotation and scale, in its parent's frame.
Transform = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Rig:
    names: list[str]
    parents: list[int]  # -1 for a root
    times: np.ndarray
    local: Callable[[int], Transform]  # called only for the joints that matter

    def positions(self, joints: Iterable[int]) -> np.ndarray:
        """(frames, joints, 3) in the world."""
        world = {-1: (np.zeros((len(self.times), 3)), np.eye(3))}

        def locate(joint: int) -> Transform:
            if joint not in world:
                (origin, axes), (offset, turn) = locate(self.parents[joint]), self.local(joint)
                world[joint] = origin + (axes @ offset[..., None])[..., 0], axes @ turn
            return world[joint]

        return np.stack([locate(joint)[0] for joint in joints], axis=1)
