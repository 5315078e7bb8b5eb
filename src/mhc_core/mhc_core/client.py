"""The Python API: send motions by name, and learn when they have finished.

`mhc_controller.ros.client.RosClient` talks to a running stack, and `mhc_sim.local.LocalClient`
simulates one in this process.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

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
from mhc_core.skills.body import Body
from mhc_core.skills.repertoire import Repertoire
from mhc_core.skills.skill import Skill

type Point = Sequence[float] | np.ndarray

_LARGEST = 1e6


class Client(ABC):
    """Motions run side by side; where two give the same field, the later one wins.

    Every motion ends by itself if this program dies.
    """

    status: Status  # the latest

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._motions: list[Motion] = []
        self._skills = Repertoire(self)
        self._body: Body | None = None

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
        """Withdraw every motion that is still running. This lets go of a carried box."""
        with self.lock:
            for motion in self._motions:
                motion.cancel()
            self._skills.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, status: Status) -> None:
        with self.lock:
            self._body = Body(status, self._body)
            self.status = replace(status, steady_orientation=self._body.orientation)
            self._motions = [motion for motion in self._motions if not motion.done]
            for motion in self._motions:
                motion.follow(status)
            self._skills.follow(self._body)

    def _start[M: Motion](self, motion: M) -> M:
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
        left: Point | None = None,
        right: Point | None = None,
        seconds: float = math.inf,
        frame: str = "base",
    ) -> Motion:
        """Hold hands at points, in metres. In the `base` frame they go as near as they can.

        In the `world` frame they stay put while the body moves, and it bends as they need.
        """
        given = {"left": left, "right": right}
        points = {side: _point(side, point) for side, point in given.items() if point is not None}
        if frame not in ("base", "world"):
            raise MhcError(f"frame={frame!r}; valid: 'base' or 'world'")
        if not points:
            raise MhcError("the motion gives no field: name a point for left, right or both")
        if not seconds >= 0:
            raise MhcError(f"seconds={seconds}; valid: 0 or more")
        if frame == "world":
            both = np.array([points.get(side, np.full(3, np.nan)) for side in given])
            with self.lock:
                return self._skills.reach(both, seconds)
        fields: dict[str, float] = {}
        for side, point in points.items():
            fields |= Arm(side).reach(point)
        return self._start(Reach(self, points, fields, seconds))

    def go_to(self, x: float, y: float, yaw: float) -> Skill:
        """Walk straight to a place and a heading in the world, and stand there."""
        with self.lock:
            return self._skills.go_to(_number("x", x), _number("y", y), _number("yaw", yaw))

    def pick(self, center: Point, size: Point, yaw: float) -> Skill:
        """Walk up to an upright box, facing along `yaw`, lift it and step back.

        `size` is its edges' lengths: along `yaw`, across it, and upwards.
        """
        with self.lock:
            edges = _point("size", size)
            return self._skills.pick(_point("center", center), edges, _number("yaw", yaw))

    def place(self, center: Point, yaw: float) -> Skill:
        """Carry the box there, facing along `yaw`, set it down and step back."""
        with self.lock:
            return self._skills.place(_point("center", center), _number("yaw", yaw))

    @property
    def carrying(self) -> np.ndarray | None:
        """The size of the box in the hands."""
        return self._skills.carried

    def play(
        self, clip: Clip | Path | str, only: np.ndarray | bool = True, loop: bool = False
    ) -> Play:
        """Play a clip, a clip file or a shipped clip by name, or `only` the fields of a mask."""
        clip = clip if isinstance(clip, Clip) else load_clip(find_clip(str(clip)))
        status = self.status
        present = np.where(status.mask, status.target, measured_pose(status.state.sensors))
        name = f"clip {clip.name}".strip()
        return self._start(Play(self, Playback(clip, only, loop, present), name))


def _numbers(name: str, value: Point | float, shape: tuple[int, ...], valid: str) -> np.ndarray:
    with suppress(TypeError, ValueError):
        numbers = np.array(value, float)
        if numbers.shape == shape and (np.abs(numbers) < _LARGEST).all():
            return numbers
    raise MhcError(f"{name}={value}; valid: {valid} within {_LARGEST:,.0f} of 0")


def _point(name: str, value: Point) -> np.ndarray:
    return _numbers(name, value, (3,), "three finite numbers, x, y and z,")


def _number(name: str, value: float) -> float:
    return float(_numbers(name, value, (), "a finite number"))
