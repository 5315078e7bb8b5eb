"""The Python API: send motions by name, and learn when they have finished.

`mhc_controller.ros.client.RosClient` talks to a running stack, and `mhc_sim.local.LocalClient`
simulates one in this process.
"""

import math
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from mhc_core import pose
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, Status
from mhc_core.robot.arm_ik import Arm

_REPEAT_SECONDS = 0.3
_UNHEARD_SECONDS = 1.0


class Motion:
    """One source of directives, from its start to its end."""

    def __init__(self, client: "Client", directive: Directive, seconds: float) -> None:
        self._client, self._directive, self._seconds = client, directive, seconds
        self._started: int | None = None
        self._sent = client.status.state.sequence
        self._waiting_since = self._sent
        self.steps = 0  # since it began
        self.done = False
        self.failure = ""  # why it ended early

    def _follow(self, status: Status) -> None:
        now, heard = status.state.sequence, self._directive.source in status.sources
        if heard and self._started is None:
            self._started = now
        self.steps = now - (self._started or now)
        if status.state.mode != Mode.ENGAGED:
            self._end(f"the robot is not engaged: {status.state.reason}")
        elif self._started and (self.steps + 1) * pose.DT >= self._seconds - 1e-9:
            self._end("", withdraw=self._directive.loop)
        elif not heard and (now - self._waiting_since) * pose.DT > _UNHEARD_SECONDS:
            self._end("the controller dropped the directive")
        elif self._directive.loop and (now - self._sent) * pose.DT > _REPEAT_SECONDS:
            self._sent = now
            self._client.send(self._directive)

    def _end(self, failure: str, withdraw: bool = True) -> None:
        self.failure, self.done = failure, True
        if withdraw:
            self._client.send(Directive.of(source=self._directive.source))

    def cancel(self) -> None:
        with self._client.lock:
            if not self.done:
                self._end("")

    def wait(self) -> None:
        """Until the end. Raises `MhcError` if the robot did not get there."""
        while not self.done:
            self._client.next_status()
        if self.failure:
            raise MhcError(self.failure)


class Client(ABC):
    """Motions run side by side; where two give the same field, the later one wins."""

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
                motion._follow(status)

    def _start(self, directive: Directive, seconds: float) -> Motion:
        """Its source is made unique, so that motions do not replace each other."""
        if not directive.names:
            raise MhcError("the motion gives no field")
        directive = replace(directive, source=f"{directive.source} #{secrets.token_hex(3)}")
        with self.lock:
            self._motions.append(motion := Motion(self, directive, seconds))
            self.send(directive)
        return motion

    def sleep(self, seconds: float) -> None:
        """In the robot's time."""
        end = self.status.state.sequence + round(seconds * pose.RATE_HZ)
        while self.status.state.sequence < end:
            self.next_status()

    def hold(self, seconds: float = math.inf, **fields: float) -> Motion:
        """Follow pose fields, such as `vx=0.5`. It ends by itself if this program dies."""
        return self._start(replace(Directive.holding(fields, "hold"), loop=True), seconds)

    def reach(
        self,
        left: Sequence[float] | None = None,
        right: Sequence[float] | None = None,
        seconds: float = math.inf,
    ) -> Motion:
        """Hold hands at points in the base frame, in metres, or as near as they go."""
        fields: dict[str, float] = {}
        for side, point in (("left", left), ("right", right)):
            if point is not None:
                if np.shape(point) != (3,) or not np.isfinite(point).all():
                    raise MhcError(f"{side}={point}; valid: three finite numbers, x, y and z")
                fields |= Arm(side).reach(np.array(point, float))
        return self.hold(seconds, **fields)

    def play(
        self, clip: Clip | Path | str, only: np.ndarray | bool = True, loop: bool = False
    ) -> Motion:
        """Play a clip, a clip file or a shipped clip by name, or `only` the fields of a mask."""
        clip = clip if isinstance(clip, Clip) else load_clip(find_clip(str(clip)))
        return self._start(
            Directive.playing(clip, only, "clip", loop), math.inf if loop else clip.seconds
        )
