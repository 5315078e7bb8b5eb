"""The emulator's websocket: Digit's privilege rules and actions, and two messages of its own.

`emulator-inject` takes a `fault`, and `emulator-get-log` tells what the robot went through.
"""

import json
import threading
import time
from contextlib import suppress
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from mhc_digit.bridge.json_api import PRIVILEGE, PROTOCOL
from mhc_digit.emulator.robot import FAULTS, EmulatedRobot

Message = tuple[str, dict[str, Any]]


def _privileges(has: bool) -> Message:
    return "privileges", {"privileges": [{"privilege": PRIVILEGE, "has": has}]}


class JsonServer:
    def __init__(self, robot: EmulatedRobot, port: int) -> None:
        self._robot, self._lock = robot, threading.RLock()
        self._holder: ServerConnection | None = None
        self._priority = 0
        self._cut_off = False
        server = serve(
            self._session,
            "127.0.0.1",
            port,
            subprotocols=[PROTOCOL],
            origins=[None],  # no web page
            ping_interval=0.5,
            ping_timeout=2,
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _session(self, client: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for text in client:
                kind, fields, *reference = json.loads(text)
                if self._cut_off and not kind.startswith("emulator-"):
                    break
                with self._lock:
                    reply = self._answer(client, kind, fields)
                if reply:
                    client.send(json.dumps([*reply, *reference]))
        with self._lock:
            self._holder = None if self._holder is client else self._holder

    def _grant(self, client: ServerConnection, priority: int) -> Message:
        if self._holder not in (None, client):
            if self._priority > priority:
                return _privileges(False)
            with suppress(ConnectionClosed):
                self._holder.send(json.dumps(_privileges(False)))  # type: ignore[union-attr]
        self._holder, self._priority = client, priority
        return _privileges(True)

    def _answer(
        self, client: ServerConnection, kind: str, fields: dict[str, Any]
    ) -> Message | None:
        robot, now = self._robot, time.monotonic()
        match kind:
            case "get-robot-status":
                return "robot-status", {"operation-mode": robot.mode}
            case "request-privilege":
                return self._grant(client, fields.get("priority", 0))
            case "drop-privilege":
                self._holder = None if self._holder is client else self._holder
                return None
            case "action-set-operation-mode" if self._holder is client:
                refusal = robot.switch(fields["mode"], now)
                status = "failure" if refusal else "success"
                return "action-status-changed", {"status": status, "info": refusal}
            case "action-set-operation-mode":
                return "error", {"info": f"the privilege {PRIVILEGE} is needed"}
            case "emulator-inject" if fields.get("fault") in (*FAULTS, "websocket"):
                robot.inject(fields["fault"], now)
                self._cut_off |= fields["fault"] == "websocket"
                return None
            case "emulator-get-log":
                return "emulator-log", robot.log()
        return "error", {"info": f"cannot do {kind} with {fields}"}
