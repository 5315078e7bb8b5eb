"""Asks the robot to engage, disengage, stop or reset, and reports how that went.

An answer can take seconds, so each request has a thread of its own and none waits for another.
"""

import threading
import time
from collections.abc import Callable

from mhc_core.client import Client
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, State

_STOP_ATTEMPTS, _RETRY_SECONDS = 10, 0.5


class Requests:
    def __init__(self, client: Client, notify: Callable[[str], None]) -> None:
        self._client, self._notify = client, notify
        self.alarm = ""  # while an emergency stop stands unconfirmed

    def call(self, what: str, action: Callable[[], object]) -> None:
        def run() -> None:
            try:
                action()
            except MhcError as error:
                self._notify(f"Could not {what}: {error}")

        threading.Thread(target=run, daemon=True).start()

    def request(self, verb: str) -> None:
        self.call(verb, self._stop if verb == "stop" else lambda: self._request(verb))

    def _request(self, verb: str) -> None:
        self._client.request(verb)
        self.alarm = ""

    def _stop(self) -> None:
        for _ in range(_STOP_ATTEMPTS):
            try:
                self._request("stop")
                self._notify("The robot confirmed the emergency stop.")
                return
            except MhcError as error:
                self.alarm = f"The emergency stop is NOT confirmed: {error}"
            time.sleep(_RETRY_SECONDS)
            if not self.alarm:
                return

    def watch(self, state: State) -> None:
        if state.mode == Mode.STOPPED and not state.alarm:
            self.alarm = ""
