"""An animated tree of named joints: what BVH, FBX, glTF and SMPL files all hold."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.rotations import quaternion_matrix
from mhc_retarget.limits import check_duration
from mhc_retarget.readers.files import NotMotion

# A joint's offset (frames, 3), and its rotation and scale (frames, 3, 3), in its parent's frame.
Transform = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Rig:
    names: list[str]
    parents: list[int]  # -1 for a root
    times: np.ndarray
    local: Callable[[int], Transform]  # called only for the joints that matter
    stated_rate: float = 0.0  # of the file's frames, if it has one
    remarks: Sequence[str] = ()
    landmarks: dict[str, int] = field(default_factory=dict)  # the joints that the file itself names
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

    def distance(self, one: int, other: int) -> np.ndarray:
        """In each frame, or 0 where that is not known."""
        return np.nan_to_num(np.linalg.norm(self.position(one) - self.position(other), axis=1))

    def axes(self, joint: int) -> np.ndarray:
        """(frames, 3, 3) in the world, each of unit length."""
        axes = np.broadcast_to(self._transform(joint)[1], (len(self.times), 3, 3))
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def transform_of(offset: np.ndarray, quaternion: np.ndarray, scale: np.ndarray) -> Transform:
    """The quaternion is x, y, z, w."""
    return offset, quaternion_matrix(np.roll(quaternion, 1, axis=-1)) * scale[..., None, :]


def sample_times(start: float, end: float, rate: float) -> np.ndarray:
    check_duration(end - start)
    return np.linspace(start, end, round((end - start) * rate) + 1)


def choose_animation(
    animations: Sequence[tuple[str, float]], wanted: str | None
) -> tuple[int, list[str]]:
    """Of these names and lengths, the one that the user named or else the longest; and remarks.

    Namesakes are told apart as NAME, NAME#2 and so on.
    """
    if not animations:
        raise NotMotion("it holds no animation, or is truncated")
    names, seen = [], Counter[str]()
    for name, _ in animations:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    listed = ", ".join(map(repr, names))
    if wanted is not None:
        if wanted not in names:
            raise MhcError(f"no animation {wanted!r}; it has {listed}")
        return names.index(wanted), []
    longest = int(np.argmax([seconds for _, seconds in animations]))
    remark = f"took the longest animation, {names[longest]!r}; --animation picks from {listed}"
    return longest, [remark] * (len(names) > 1)
