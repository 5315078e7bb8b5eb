"""What the Python API's calls return: one source of directives, from its start to its end."""

import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.playback import PIECE_EVERY, Playback
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, Status, kinematics

if TYPE_CHECKING:
    from mhc_core.client import Client

REACH_TOLERANCE = 0.05  # m

_UNHEARD_STEPS = pose.RATE_HZ
_ENGAGE_STEPS = 15  # a reset or an engage that has been granted shows within these
_STALE_STEPS = 2  # statuses that may be older than such a request


class Motion(ABC):
    def __init__(self, client: "Client", name: str, steps: float) -> None:
        self._client, self._length = client, steps
        self.source = f"{name} #{secrets.token_hex(3)}"  # so that motions do not replace each other
        self._made = self._sent = self._heard = client.status.state.sequence
        self._started: int | None = None
        self._elapsed = 0
        self.done = False
        self.failure = ""  # why it did not meet its goal

    @property
    def steps(self) -> int:
        """Since it began."""
        return self._elapsed

    @abstractmethod
    def _directive(self, step: int) -> Directive:
        """What the controller should follow from that step on."""

    def _finish(self, status: Status) -> None:
        """Its time is up."""
        self._end()

    def send(self) -> None:
        self._sent = self._client.status.state.sequence
        try:
            self._client.send(self._directive(0 if self._started is None else self._elapsed + 1))
        except MhcError as error:
            self._end(f"the controller refused the directive: {error}")

    def follow(self, status: Status) -> None:
        now = status.state.sequence
        if status.state.mode != Mode.ENGAGED:
            self._await_engagement(status)
            return
        if self.source in status.sources:
            self._heard, self._started = now, self._started or now
        self._elapsed = now - (self._started or now)
        if reason := status.refused.get(self.source):
            self._end(f"the controller refused the directive: {reason}")
        elif self._started and self._elapsed + 1 >= self._length - 1e-6:
            self._finish(status)
        elif now - self._heard > _UNHEARD_STEPS:
            self._end("the controller dropped the directive")
        # Sources that the controller lost are sent again at once, so that they keep their order.
        elif now - self._sent >= PIECE_EVERY or (self._started and self._heard != now):
            self.send()

    def _await_engagement(self, status: Status) -> None:
        """A motion that is asked for while the robot is being engaged starts once it is."""
        state = status.state
        soon = state.mode == Mode.ENGAGING or 0 <= state.sequence - self._made <= _ENGAGE_STEPS
        if soon and self._elapsed < _STALE_STEPS:
            self._started, self._heard = None, state.sequence
            self._sent = state.sequence - PIECE_EVERY
        else:
            self._end(f"the robot is not engaged: {state.reason}")

    def _end(self, failure: str = "") -> None:
        self.failure, self.done = failure, True
        self._client.send(Directive.of(source=self.source))

    def cancel(self) -> None:
        with self._client.lock:
            if not self.done:
                self._end()

    def wait(self) -> None:
        """Until the end. Raises `MhcError` with the reason unless the goal was met."""
        while not self.done:
            self._client.next_status()
        if self.failure:
            raise MhcError(self.failure)


class Hold(Motion):
    def __init__(
        self, client: "Client", fields: dict[str, float], seconds: float, name: str = "hold"
    ) -> None:
        if not fields:
            raise MhcError("the motion gives no field")
        if not seconds >= 0:
            raise MhcError(f"seconds={seconds}; valid: 0 or more")
        super().__init__(client, name, seconds * pose.RATE_HZ)
        self._held = replace(Directive.holding(fields, self.source), loop=True)

    def _directive(self, step: int) -> Directive:
        return self._held


class Reach(Hold):
    """Its goal is met if each hand is at its point in the base frame when the time is up."""

    def __init__(
        self,
        client: "Client",
        points: Mapping[str, np.ndarray],
        fields: dict[str, float],
        seconds: float,
    ) -> None:
        super().__init__(client, fields, seconds, "reach")
        self._points = points

    def _finish(self, status: Status) -> None:
        angles = dict(zip(digit.MOTORS, status.state.sensors["motor_position"], strict=True))
        frames, misses = kinematics.link_frames(angles), []
        for side, point in self._points.items():
            miss = math.dist(kinematics.site_frame(frames, f"{side}_hand").position, point)
            if miss > REACH_TOLERANCE:
                guarded = (status.limited & pose.LIMBS[f"{side}_arm"]).any()
                cause = ", since the arm would hit the robot" if guarded else ""
                misses.append(f"the {side} hand is {miss:.2f} m from its point{cause}")
        self._end("; ".join(misses))


class Play(Motion):
    def __init__(self, client: "Client", playback: Playback, name: str) -> None:
        super().__init__(client, name, playback.steps)
        self._playback = playback
        if not playback.gives_fields:
            raise MhcError("the motion gives no field")

    @property
    def steps(self) -> int:
        """Since the clip's first frame."""
        return max(self._elapsed - self._playback.lead_steps, 0)

    @property
    def leading_in(self) -> bool:
        """Whether the robot is still on its way to the first frame."""
        return self._started is None or self._elapsed < self._playback.lead_steps

    def only(self, mask: np.ndarray | bool) -> None:
        """Follow these fields of the clip from now on."""
        with self._client.lock:
            self._playback.only = mask
            if not self.done:
                self.send()

    def _directive(self, step: int) -> Directive:
        return self._playback.piece(step, self.source)

    def _finish(self, status: Status) -> None:
        self.done = True  # the controller holds the last frame a moment, for the next motion
