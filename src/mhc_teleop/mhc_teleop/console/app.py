"""Serves the console and keeps it up to date."""

import re
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any
from unittest.mock import patch

import viser
import websockets.asyncio.server

from mhc_core.client import Client, Motion
from mhc_core.robot import Mode, Status
from mhc_teleop.console.buttons import on_click
from mhc_teleop.console.player import Player
from mhc_teleop.console.stage import Stage
from mhc_teleop.console.steering import Steering
from mhc_teleop.console.tour import tour
from mhc_teleop.player.showing import Showing

_PUSH = 50.0  # N s
_PUSHES = {"Ahead": (_PUSH, 0), "Back": (-_PUSH, 0), "Left": (0, _PUSH), "Right": (0, -_PUSH)}
_STEPS_PER_FRAME, _STEPS_PER_DIRECTIVE = 2, 5


def _start_server(port: int) -> viser.ViserServer:
    """On loopback, and closed to every other site that the user's browser has open.

    viser has no setting for origins, so the one call that takes them is given them here.
    """
    serve = websockets.asyncio.server.serve

    def guarded(handler: object, host: str, port: int, **options: object) -> object:
        own_page = re.compile(rf"http://(localhost|127\.0\.0\.1):{port}")
        return serve(handler, host, port, origins=[own_page], **options)  # type: ignore[arg-type]

    with patch.object(websockets.asyncio.server, "serve", guarded), redirect_stdout(None):
        return viser.ViserServer("127.0.0.1", port, label="MHC", verbose=False)


class Console:
    def __init__(
        self, client: Client, port: int, with_tour: bool = False, featured: Showing | None = None
    ) -> None:
        self._client, self._server = client, _start_server(port)
        self.address = f"http://127.0.0.1:{self._server.get_port()}"
        gui, simulated = self._server.gui, not client.status.state.hardware
        gui.configure_theme(show_logo=False, show_share_button=False)
        self._mode: Any = gui.add_text("Robot", "", disabled=True)
        self._sources: Any = gui.add_text("Doing", "", disabled=True)
        on_click(gui.add_button("Emergency stop", color="red"), lambda _: client.request("stop"))
        verbs = gui.add_button_group("Control", ("Engage", "Disengage", *["Reset"] * simulated))
        on_click(verbs, lambda _: client.request(verbs.value.lower()))
        if simulated:
            pushes = gui.add_button_group("Push", tuple(_PUSHES))
            on_click(pushes, lambda _: client.push(*_PUSHES[pushes.value]))
        self._steering, self._player = Steering(gui), Player(gui, client, featured)
        self._stage = Stage(self._server)
        self._tour: Iterator[tuple[str, Motion]] = (
            tour(client) if with_tour and simulated else iter(())
        )
        self._act: tuple[str, Motion] | None = None
        self._autoplay, self._steered, self._steps = featured is not None, False, 0

    def _guide(self, interrupted: bool) -> None:
        """The tour gives way as soon as anyone else has a say."""
        if self._act and interrupted:
            self._act[1].cancel()
            self._tour, self._act = iter(()), None
        elif not interrupted and (not self._act or self._act[1].done):
            self._act = next(self._tour, None)

    def _steer(self, status: Status, watched: bool) -> None:
        live = watched and status.state.mode == Mode.ENGAGED
        if not live:  # so that nothing moves with no one looking, or springs back on engaging
            self._steering.reset()
            self._player.end()
        elif self._autoplay:
            self._autoplay = False
            self._player.play()
        directive = self._steering.directive()
        if directive.names or self._steered:
            self._client.send(directive)
        self._steered = bool(directive.names)
        self._guide(interrupted=not live or self._steered or self._player.playing)
        self._mode.value = status.state.reason
        self._sources.value = self._act[0] if self._act else ", ".join(status.sources) or "nothing"

    def update(self, status: Status) -> None:
        self._steps += 1
        watched = bool(self._server.get_clients())
        if self._steps % _STEPS_PER_DIRECTIVE == 0:
            self._steer(status, watched)
        if watched and self._steps % _STEPS_PER_FRAME == 0:
            with self._server.atomic():
                self._stage.show(status, self._player.ghost.value, self._player.bones())

    def close(self) -> None:
        with redirect_stdout(None):
            self._server.stop()

    def announce(self, open_browser: bool) -> None:
        print(f"The console is at {self.address}", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(self.address,), daemon=True).start()
