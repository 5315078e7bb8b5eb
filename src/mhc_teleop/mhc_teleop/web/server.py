"""Serves one of the pages, and a WebSocket that only that page may open."""

import json
import logging
import secrets
import socket
import ssl
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from mhc_core.errors import MhcError

USUAL_PORT = 8090

_FILES = {path.name: path for path in Path(__file__).with_name("page").iterdir()}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_LOOPBACK = ("127.0.0.1", "localhost")
_SPARE_PORTS = 20
_LARGEST_MESSAGE = 16 << 20  # a frame of a video

# Browsers open connections that they never use, and leave without a word.
_ROUTINE = ("opening handshake failed", "keepalive ping failed", "unexpected internal error")
_LOG = logging.getLogger(__name__)
_LOG.addFilter(lambda record: record.msg not in _ROUTINE)


def _listen(host: str, port: int) -> socket.socket:
    """The usual port gives way to the next free one, so that a player can run beside a console."""
    *preferred, last = range(port, port + (_SPARE_PORTS if port == USUAL_PORT else 1))
    for number in preferred:
        with suppress(OSError):
            return socket.create_server((host, number))
    try:
        return socket.create_server((host, last))
    except (OSError, OverflowError) as error:
        raise MhcError(f"cannot serve on {host}, port {port}: {error}") from None


def _tls(certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate)
    except OSError as error:
        raise MhcError(f"{certificate}: not a PEM certificate with its key: {error}") from None
    return context


class PageServer:
    """`session` runs in a thread for each page. Off loopback it takes HTTPS and a token."""

    def __init__(
        self,
        page: str,
        session: Callable[[ServerConnection], None],
        port: int,
        host: str = _LOOPBACK[0],
        certificate: str = "",
    ) -> None:
        self._page, self._session = page, session
        self._token = "" if host in _LOOPBACK else secrets.token_urlsafe(12)
        if self._token and not certificate:
            raise MhcError(f"serving on {host} needs a certificate, for HTTPS")
        self._scheme = "https" if certificate else "http"
        self._connections: set[ServerConnection] = set()
        self._server = serve(
            self._run,
            ssl=_tls(certificate) if certificate else None,
            sock=_listen(host, port),
            process_request=self._admit,
            compression=None,
            max_size=_LARGEST_MESSAGE,
            ping_interval=2,
            ping_timeout=4,
            close_timeout=1,
            logger=_LOG,
        )
        query = f"?token={self._token}" * bool(self._token)
        self.address = f"{self._scheme}://{host}:{self._server.socket.getsockname()[1]}/{query}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        own, asked = f"{self._scheme}://{request.headers.get('Host')}", urlsplit(request.path)
        token = parse_qs(asked.query).get("token", [""])[0]
        known = secrets.compare_digest(token.encode(), self._token.encode())
        if not known or not (self._token or urlsplit(own).hostname in _LOOPBACK):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that MHC printed.\n")
        if "Upgrade" in request.headers:
            if request.headers.get("Origin") == own:
                return None
            return connection.respond(HTTPStatus.FORBIDDEN, "Only MHC's own page may connect.\n")
        file = _FILES.get(asked.path.removeprefix("/") or self._page)
        if not file or (file.suffix == ".html" and file.name != self._page):
            return connection.respond(HTTPStatus.NOT_FOUND, "No such page.\n")
        response = connection.respond(HTTPStatus.OK, file.read_text("utf-8"))
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = f"{_TYPES[file.suffix]}; charset=utf-8"
        response.headers.update({"X-Frame-Options": "DENY", "Cache-Control": "no-store"})
        return response

    def _run(self, connection: ServerConnection) -> None:
        self._connections.add(connection)
        try:
            with suppress(ConnectionClosed):
                self._session(connection)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            _LOG.warning("a page was dropped for what it sent: %r", error)
            connection.close(1007, "That was not a message from the page.")
        finally:
            self._connections.discard(connection)

    def announce(self, what: str, open_browser: bool) -> None:
        print(f"The {what} is at {self.address}", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(self.address,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        for connection in list(self._connections):
            with suppress(OSError):  # no goodbye, which a stalled page would never take
                connection.socket.shutdown(socket.SHUT_RDWR)


def heard_within(connection: ServerConnection, seconds: float) -> Iterator[Any]:
    """What the page has sent, or sends in the next `seconds`: decoded JSON, or bytes."""
    deadline = time.monotonic() + seconds
    with suppress(TimeoutError):
        while True:
            message = connection.recv(max(deadline - time.monotonic(), 0))
            yield message if isinstance(message, bytes) else json.loads(message)
