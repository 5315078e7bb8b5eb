"""The Python API: send motions by name, and learn when they have finished.

`mhc_controller.ros.client.RosClient` talks to a running stack, and `mhc_sim.local.LocalClient`
simulates one in this process.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from mhc_core import pose
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_core.control.playback import Playback
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.motion import Hold, Motion, Play, Reach
from mhc_core.robot import Status
from mhc_core.robot.arm_ik import Arm
from mhc_core.robot.skeleton import measured_pose

M = TypeVar("M", bound=Motion)


class Client(ABC):
    """Motions run side by side; where two give the same field, the later one wins.

    Every motion ends by itself if this program dies.
    """

    status: Status  # the latest

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._motions: list[Motion] = []

    @abstractmethod
    def send(self, directive: Directive) -> None: ...

    @abstractmethod
    def next_status(self) -> Status:
        """Wait for one control step."""

    @abstractmethod
    def request(self, verb: str) -> None:
        """`engage`, `disengage`, `stop` or, in simulation, `reset`. A refusal raises `MhcError`."""

    @abstractmethod
    def push(self, forward: float, left: float) -> None:
        """Shove a simulated robot's torso, in N s."""

    def close(self) -> None:
        """Withdraw every motion that is still running."""
        for motion in self._motions:
            motion.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, status: Status) -> None:
        with self.lock:
            self.status = status
            self._motions = [motion for motion in self._motions if not motion.done]
            for motion in self._motions:
                motion.follow(status)

    def _start(self, motion: M) -> M:
        with self.lock:
            self._motions.append(motion)
            motion.send()
        return motion

    def sleep(self, seconds: float) -> None:
        """In the robot's time."""
        end = self.status.state.sequence + round(seconds * pose.RATE_HZ)
        while self.status.state.sequence < end:
            self.next_status()

    def hold(self, seconds: float = math.inf, **fields: float) -> Motion:
        """Follow pose fields, such as `vx=0.5`."""
        return self._start(Hold(self, fields, seconds))

    def reach(
        self,
        left: Sequence[float] | None = None,
        right: Sequence[float] | None = None,
        seconds: float = math.inf,
    ) -> Motion:
        """Hold hands at points in the base frame, in metres, or as near as they go."""
        points, fields = {}, {}
        for side, point in (("left", left), ("right", right)):
            if point is not None:
                if np.shape(point) != (3,) or not np.isfinite(point).all():
                    raise MhcError(f"{side}={point}; valid: three finite numbers, x, y and z")
                points[side] = np.array(point, float)
                fields |= Arm(side).reach(points[side])
        return self._start(Reach(self, points, fields, seconds))

    def play(
        self, clip: Clip | Path | str, only: np.ndarray | bool = True, loop: bool = False
    ) -> Play:
        """Play a clip, a clip file or a shipped clip by name, or `only` the fields of a mask."""
        clip = clip if isinstance(clip, Clip) else load_clip(find_clip(str(clip)))
        status = self.status
        present = np.where(status.mask, status.target, measured_pose(status.state.sensors))
        name = f"clip {clip.name}".strip()
        return self._start(Play(self, Playback(clip, only, loop, present), name))
