"""The connection to the robot's websocket, kept up by threads so that its user never waits."""

import socket
import struct
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.connection import Connection
from websockets.typing import Subprotocol

PROTOCOL = Subprotocol("json-v1-agility")

_DEAD_SECONDS, _RETRY_SECONDS = 1.0, 0.25
_DISCARD_ON_CLOSE = struct.pack("ii", 1, 0)


class Websocket:
    """A text goes out now or never: an old request must not switch the robot later."""

    def __init__(self, address: str, port: int) -> None:
        self._uri = f"ws://{address}:{port}"
        self._outbox: SimpleQueue[str | None] | None = None
        self._inbox: deque[str | bytes | None] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)
        self._thread.start()

    def send(self, text: str) -> None:
        if outbox := self._outbox:
            outbox.put(text)

    def received(self) -> Iterator[str | bytes | None]:
        """None stands where a connection ended."""
        while self._inbox:
            yield self._inbox.popleft()

    def close(self) -> None:
        self._closing.set()
        if outbox := self._outbox:
            outbox.put(None)
        self._thread.join(0.5)

    def _stay_connected(self) -> None:
        while not self._closing.is_set():
            with (
                suppress(OSError, WebSocketException),
                connect(
                    self._uri,
                    subprotocols=[PROTOCOL],
                    proxy=None,
                    open_timeout=2,
                    close_timeout=0.1,
                ) as connection,
            ):
                connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _DISCARD_ON_CLOSE)
                self._listen(connection)
            self._closing.wait(_RETRY_SECONDS)

    def _listen(self, connection: Connection) -> None:
        outbox = self._outbox = SimpleQueue()
        threading.Thread(target=self._talk, args=(connection, outbox), daemon=True).start()
        try:
            while True:
                self._inbox.append(connection.recv(_DEAD_SECONDS))
        finally:
            self._outbox = None
            self._inbox.append(None)
            outbox.put(None)

    @staticmethod
    def _talk(connection: Connection, outbox: SimpleQueue[str | None]) -> None:
        with suppress(OSError, WebSocketException):
            while (text := outbox.get()) is not None:
                connection.send(text)
            connection.close()
