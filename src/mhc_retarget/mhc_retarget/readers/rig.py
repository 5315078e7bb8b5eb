"""An animated tree of named joints: what BVH, FBX, glTF and SMPL files all hold."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from mhc_core.errors import MhcError
from mhc_retarget.limits import check_duration

# A joint's offset (frames, 3), and its rotation and scale (frames, 3, 3), in its parent's frame.
Transform = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Rig:
    names: list[str]
    parents: list[int]  # -1 for a root
    times: np.ndarray
    local: Callable[[int], Transform]  # called only for the joints that matter
    _world: dict[int, Transform] = field(default_factory=dict)

    def ancestors(self, joint: int) -> list[int]:
        """The nearest first."""
        return [] if (parent := self.parents[joint]) < 0 else [parent, *self.ancestors(parent)]

    def _transform(self, joint: int) -> Transform:
        if joint < 0:
            return np.zeros((len(self.times), 3)), np.eye(3)
        if joint not in self._world:
            (origin, axes), (offset, turn) = self._transform(self.parents[joint]), self.local(joint)
            self._world[joint] = origin + (axes @ offset[..., None])[..., 0], axes @ turn
        return self._world[joint]

    def position(self, joint: int) -> np.ndarray:
        """(frames, 3) in the world."""
        return self._transform(joint)[0]

    def axes(self, joint: int) -> np.ndarray:
        """(frames, 3, 3) in the world, each of unit length."""
        axes = np.broadcast_to(self._transform(joint)[1], (len(self.times), 3, 3))
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def transform_of(offset: np.ndarray, quaternion: np.ndarray, scale: np.ndarray) -> Transform:
    """The quaternion is x, y, z, w."""
    if not np.isfinite(quaternion).all():
        raise MhcError("NaN or infinity in a joint's rotation")
    return offset, Rotation.from_quat(quaternion).as_matrix() * scale[..., None, :]


def sample_times(start: float, end: float, rate: float) -> np.ndarray:
    check_duration(end - start)
    return np.linspace(start, end, round((end - start) * rate) + 1)


def choose_animation(seconds: Mapping[str, float], wanted: str | None) -> str:
    """The animation that the user named, or else the longest."""
    if not seconds:
        raise MhcError("it holds no animation, or is truncated")
    if wanted and wanted not in seconds:
        raise MhcError(f"no animation {wanted!r}; it has {', '.join(map(repr, seconds))}")
    name = wanted or max(seconds, key=seconds.__getitem__)
    if not wanted and len(seconds) > 1:
        advice = f"--animation picks from {', '.join(map(repr, seconds))}"
        warnings.warn(f"took the longest animation, {name!r}; {advice}", stacklevel=1)
    return name
