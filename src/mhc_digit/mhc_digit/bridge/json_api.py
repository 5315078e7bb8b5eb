"""The robot's JSON websocket, which sets its operation mode. It runs on threads of its own."""

import json
import queue
import threading
import time
from contextlib import suppress
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.connection import Connection
from websockets.typing import Subprotocol

PROTOCOL = Subprotocol("json-v1-agility")
PRIVILEGE = "change-action-command"
LOCOMOTION, DAMPING, LOW_LEVEL = "locomotion", "damping", "low-level-api"
SILENCE_SECONDS = 0.3

_POLL_SECONDS, _RETRY_SECONDS = 0.05, 0.5


class JsonApi:
    """No method waits for the network."""

    def __init__(self, address: str, port: int) -> None:
        self._uri = f"ws://{address}:{port}"
        self._outbox: queue.SimpleQueue[list[Any] | None] = queue.SimpleQueue()
        self._mode, self._heard = "", 0.0
        self.refusal = ""  # of the latest request
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)
        self._closing = threading.Event()
        self._thread.start()

    @property
    def mode(self) -> str:
        """The robot's operation mode; empty while it is unknown."""
        return self._mode if time.monotonic() - self._heard < SILENCE_SECONDS else ""

    def ask_for(self, mode: str) -> None:
        self.refusal = ""
        self._outbox.put(["request-privilege", {"privilege": PRIVILEGE, "priority": 0}])
        self._outbox.put(["action-set-operation-mode", {"mode": mode}])

    def drop_privilege(self) -> None:
        self._outbox.put(["drop-privilege", {"privilege": PRIVILEGE}])

    def close(self) -> None:
        self._closing.set()
        self._outbox.put(None)
        self._thread.join(1.0)

    def _stay_connected(self) -> None:
        while not self._closing.is_set():
            with (
                suppress(OSError, WebSocketException),
                connect(self._uri, subprotocols=[PROTOCOL], proxy=None, open_timeout=2) as socket,
            ):
                self._outbox = queue.SimpleQueue()  # an old request must not switch the robot now
                threading.Thread(target=self._listen, args=(socket,), daemon=True).start()
                self._talk(socket)
            self._mode = ""
            self._closing.wait(_RETRY_SECONDS)

    def _talk(self, socket: Connection) -> None:
        while True:
            with suppress(queue.Empty):
                if (message := self._outbox.get(timeout=_POLL_SECONDS)) is None:
                    return
                socket.send(json.dumps(message))
            socket.send(json.dumps(["get-robot-status", {}]))

    def _listen(self, socket: Connection) -> None:
        with suppress(WebSocketException):
            for text in socket:
                kind, fields, *_ = json.loads(text)
                if kind == "robot-status":
                    self._mode, self._heard = fields["operation-mode"], time.monotonic()
                elif kind == "privileges" and not any(
                    entry["privilege"] == PRIVILEGE and entry["has"]
                    for entry in fields["privileges"]
                ):
                    self.refusal = "another client has the privilege"
                elif kind == "action-status-changed" and fields["status"] == "failure":
                    self.refusal = self.refusal or f"the robot refused: {fields.get('info')}"
        self._mode = ""
