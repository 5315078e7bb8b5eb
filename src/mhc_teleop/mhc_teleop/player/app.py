"""Serves the player: each page has a take of its own, simulated while it is being watched."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
from websockets.sync.server import ServerConnection

from mhc_core.errors import MhcError
from mhc_sim.video import encoder
from mhc_teleop.player import readout
from mhc_teleop.player.programme import Programme
from mhc_teleop.player.take import Take
from mhc_teleop.web.library import Library, mask_of_parts
from mhc_teleop.web.server import PageServer, heard_within
from mhc_teleop.web.stage import Stage

_OWN = "own"  # the key of the clip that the command named
_REPORT_SECONDS, _IDLE_SECONDS = 0.25, 0.1


class _Reel:
    """A video in the making, from the stills that a page sends."""

    def __init__(self, fps: float) -> None:
        self._stack = ExitStack()
        self._path = Path(self._stack.enter_context(tempfile.TemporaryDirectory())) / "take.mp4"
        self._writer = self._stack.enter_context(encoder(self._path, fps))

    def add(self, still: bytes) -> None:
        self._writer.append_data(iio.imread(still, extension=".jpeg"))

    def finish(self) -> bytes:
        self._writer.close()
        return self._path.read_bytes()

    def close(self) -> None:
        self._stack.close()


class _Viewing:
    """One page's session. It takes turns between simulating and answering the page."""

    def __init__(self, player: "Player", connection: ServerConnection) -> None:
        self._player, self._connection = player, connection
        self._take: Take | None = None
        self._steps: Iterator[None] = iter(())
        self._bones: np.ndarray | None = None
        self._reported = 0
        self._reel: _Reel | None = None

    def _send(self, **message: object) -> None:
        self._connection.send(json.dumps(message))

    def run(self) -> None:
        self._send(stage=self._player.furniture)
        try:
            while True:
                if (take := self._take) and self._reported < take.steps:
                    self._simulate(take)
                else:
                    self._answer(_IDLE_SECONDS)
        finally:
            self._discard_reel()

    def _simulate(self, take: Take) -> None:
        deadline = time.monotonic() + _REPORT_SECONDS
        for _ in self._steps:
            self._answer(0)
            if self._take is not take:
                return
            if time.monotonic() > deadline:
                break
        self._send(progress=readout.progress(take, self._reported, take.ready))
        self._reported = take.ready

    def _answer(self, seconds: float) -> None:
        for message in heard_within(self._connection, seconds):
            try:
                self._obey(message)
            except MhcError as error:
                self._send(notice=f"Not done: {error}")

    def _obey(self, message: Any) -> None:
        match message:
            case {"do": "take", "clip": key, "parts": parts}:
                self._begin(key, parts)
            case {"do": "show", "step": step, "filmed": filmed} if self._take:
                if step < self._reported:  # or else it is of the take before
                    self._send(frame={"step": step, "filmed": filmed, "picture": self._show(step)})
            case {"do": "film", "fps": fps}:
                self._discard_reel()
                self._reel = _Reel(fps)
            case bytes() if self._reel:
                self._reel.add(message)
            case {"do": "wrap"} if self._reel:
                self._connection.send(self._reel.finish())
                self._discard_reel()

    def _discard_reel(self) -> None:
        if self._reel:
            self._reel.close()
        self._reel = None

    def _begin(self, key: str, parts: list[str]) -> None:
        programme = self._player.programme
        other = None if key == _OWN else self._player.library.load(key)
        self._take, self._steps = programme.begin(other, mask_of_parts(parts))
        self._bones, self._reported = self._take.bones(), 0
        self._send(take=readout.heading(self._take, programme.policy))

    def _show(self, step: int) -> dict[str, Any]:
        take = self._take
        assert take
        return self._player.stage.picture(
            take.body(step).frames(),
            take.ground_near(step),
            None if take.scenery is None else take.scenery[step],
            (take.trace.target[step], take.trace.mask[step]),
            None if self._bones is None else self._bones[step],
        )


class Player:
    def __init__(self, programme: Programme, port: int) -> None:
        first, _ = programme.begin()  # so that a fault in it is told at the command line
        self.programme, self.library = programme, Library()
        self.stage = Stage(programme.scene.compile() if programme.scene else None)
        offer = self.library.offer()
        offer["clips"].insert(0, {"key": _OWN, "name": first.name, "group": "opened"})
        self.furniture = self.stage.furniture | offer | {"fixed": bool(programme.episode)}
        self.server = PageServer("player.html", lambda page: _Viewing(self, page).run(), port)
