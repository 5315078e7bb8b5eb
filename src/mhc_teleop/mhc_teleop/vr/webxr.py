"""Serves the WebXR page, and turns what it sends into ROS axes."""

import json
import secrets
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from mhc_core import digit
from mhc_core.errors import MhcError

PARTS = ("head", "left_hand", "right_hand")

_PAGE = Path(__file__).with_name("page.html")
_LOOPBACK = ("127.0.0.1", "localhost")
_GRIP, _LOWER_BUTTON, _UPPER_BUTTON = 1, 4, 5  # of the xr-standard gamepad
_STICK = slice(2, 4)


@dataclass(frozen=True)
class Reading:
    poses: dict[str, tuple[np.ndarray, np.ndarray]]  # the tracked parts: position, and w x y z
    axes: list[float]
    buttons: list[int]


def parse(text: str | bytes) -> Reading:
    """WebXR has x right, y up and -z forward, and its sticks read +1 right and -1 forward."""
    message, poses = json.loads(text), {}
    for part in PARTS:
        if message.get(part):
            x, y, z, qx, qy, qz, qw = map(float, message[part])
            poses[part] = np.array([-z, -x, y]), np.array([qw, -qz, -qx, qy])
    pads = [message.get(f"{side}_pad") or {"axes": [], "buttons": []} for side in digit.SIDES]
    axes = [-float(value) for pad in pads for value in [*pad["axes"], 0, 0, 0, 0][_STICK]]
    held = [{index for index, down in enumerate(pad["buttons"]) if down} for pad in pads]
    either = held[0] | held[1]
    buttons = [_GRIP in held[0], _GRIP in held[1], _LOWER_BUTTON in either, _UPPER_BUTTON in either]
    return Reading(poses, axes, list(map(int, buttons)))


@dataclass(frozen=True)
class Listener:
    host: str = "127.0.0.1"
    port: int = 8091
    certificate: str = ""  # a PEM file with its key; WebXR needs HTTPS anywhere but on localhost


class PageServer:
    """One headset at a time, from this server's own page. Off loopback it asks for a token too."""

    def __init__(self, listener: Listener, on_reading: Callable[[Reading], None]) -> None:
        self._on_reading, self._in_use = on_reading, threading.Lock()
        self._token = "" if listener.host in _LOOPBACK else secrets.token_urlsafe(12)
        tls = None
        if listener.certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(listener.certificate)
        elif self._token:
            raise MhcError(f"serving on {listener.host} needs a certificate: WebXR runs on HTTPS")
        self._scheme = "https" if tls else "http"
        self._server = serve(
            self._session,
            listener.host,
            listener.port,
            ssl=tls,
            process_request=self._admit,
            max_size=8192,
            ping_interval=2,
            ping_timeout=2,
        )
        query = f"?token={self._token}" * bool(self._token)
        self.address = (
            f"{self._scheme}://{listener.host}:{self._server.socket.getsockname()[1]}/{query}"
        )
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        own = f"{self._scheme}://{request.headers.get('Host')}"
        token = parse_qs(urlsplit(request.path).query).get("token", [""])[0]
        known = secrets.compare_digest(token.encode(), self._token.encode())
        if not known or not (self._token or urlsplit(own).hostname in _LOOPBACK):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that MHC printed.\n")
        if "Upgrade" not in request.headers:
            page = connection.respond(HTTPStatus.OK, _PAGE.read_text("utf-8"))
            del page.headers["Content-Type"]
            page.headers.update(
                {"Content-Type": "text/html; charset=utf-8", "X-Frame-Options": "DENY"}
            )
            return page
        if request.headers.get("Origin") != own:
            return connection.respond(
                HTTPStatus.FORBIDDEN, "Only this server's page may connect.\n"
            )
        return None

    def _session(self, connection: ServerConnection) -> None:
        if not self._in_use.acquire(blocking=False):
            connection.close(1008, "Another headset is connected.")
            return
        try:
            with suppress(ConnectionClosed):
                for text in connection:
                    self._on_reading(parse(text))
        except (ValueError, TypeError, KeyError, AttributeError):
            connection.close(1007, "That was not a reading from the page.")
        finally:
            self._in_use.release()

    def close(self) -> None:
        self._server.shutdown()
