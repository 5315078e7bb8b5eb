"""Landmarks from ROS messages, live or in a bag: tf frames and `PoseStamped` topics."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_core.rotations import quaternion_matrix

MAX_GAP = 0.3  # seconds of lost tracking that are bridged
_DEEPEST_TREE = 64


def _point(vector: Any) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


class Tracks:
    """A name that starts with a slash is a topic, and any other a tf frame."""

    def __init__(self, names: Mapping[str, str], most_rows: int | None = None) -> None:
        if not names:
            raise MhcError("motion capture needs a joint map, to say which pose is which landmark")
        self._names = names
        self._transforms: dict[str, Any] = {}  # the latest for each child frame
        self._rows: dict[str, deque[tuple[float, ...]]] = {
            k: deque(maxlen=most_rows) for k in names
        }

    @property
    def topics(self) -> set[str]:
        return {name for name in self._names.values() if name.startswith("/")}

    def _add(self, name: str, header: Any, arrival: float, position: np.ndarray) -> None:
        time = header.stamp.sec + 1e-9 * header.stamp.nanosec or arrival
        if not (position.any() and np.isfinite(position).all()):
            return  # how capture systems say that they lost it
        for landmark, rows in self._rows.items():
            if self._names[landmark] == name:
                if rows and time < rows[-1][0] - MAX_GAP:  # a bag has looped
                    self.forget_before(np.inf)
                if not rows or (time > rows[-1][0] and rows[-1][1:] != tuple(position)):
                    rows.append((time, *position))

    def add_pose(self, topic: str, message: Any, arrival: float) -> None:
        self._add(topic, message.header, arrival, _point(message.pose.position))

    def add_transforms(self, message: Any, arrival: float) -> None:
        self._transforms |= {one.child_frame_id: one for one in message.transforms}
        moved = {one.child_frame_id: one.header for one in message.transforms}
        for frame in set(self._names.values()):
            position, header, name = np.zeros(3), None, frame
            for _ in range(_DEEPEST_TREE):
                if not (link := self._transforms.get(name)):
                    break
                turn, header = link.transform.rotation, header or moved.get(name)
                position = quaternion_matrix((turn.w, turn.x, turn.y, turn.z)) @ position
                position, name = position + _point(link.transform.translation), link.header.frame_id
            if header:
                self._add(frame, header, arrival, position)

    def forget_before(self, time: float) -> None:
        for rows in self._rows.values():
            while rows and rows[0][0] < time:
                rows.popleft()

    @property
    def missing(self) -> list[str]:
        """The names that have given no usable pose."""
        return [self._names[landmark] for landmark, rows in self._rows.items() if not rows]

    @property
    def span(self) -> tuple[float, float]:
        """The times between which every landmark has been seen."""
        tracks = self._rows.values()
        return max(rows[0][0] for rows in tracks), min(rows[-1][0] for rows in tracks)

    def positions(self, start: float, end: float) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Even times from 0, and where each landmark is at them."""
        times, positions = np.arange(start, end + DT / 10, DT), {}
        for landmark, rows in self._rows.items():
            seen, *coordinates = np.array(rows).T
            lost = (np.diff(seen) > MAX_GAP) & (seen[1:] > start) & (seen[:-1] < end)
            if lost.any():
                when = max(seen[lost.argmax()] - start, 0)
                raise MhcError(f"{self._names[landmark]} was lost or frozen at {when:.1f} s")
            positions[landmark] = np.column_stack([np.interp(times, seen, c) for c in coordinates])
        return times - start, positions
