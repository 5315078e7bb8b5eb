"""Starts and ends the emulator, and builds the library that leads the bridge to it."""

import hashlib
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from mhc_core.errors import MhcError
from mhc_core.files import atomic
from mhc_digit.bridge.llapi import Endpoint

FELL = 3  # the emulator's exit status

_SOURCE = Path(__file__).with_name("emulated.c")
_ANYWHERE = Endpoint()
_PORTS = {
    "send_port": socket.SOCK_DGRAM,
    "listen_port": socket.SOCK_DGRAM,
    "json_port": socket.SOCK_STREAM,
}


def _library() -> Path:
    version = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    library = user_cache_path("mhc") / f"llapi-emulated-{version}.so"
    if not library.exists():
        if not shutil.which("cc"):
            raise MhcError("the emulator needs a C compiler, and `cc` is not on the path")
        with atomic(library) as scratch:
            command = ["cc", "-shared", "-fPIC", "-O2", str(_SOURCE), "-o", str(scratch)]
            if subprocess.run(command).returncode:
                raise MhcError(f"`cc` could not build {_SOURCE}")
    return library


def _free_port(kind: socket.SocketKind) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def emulated_endpoint(wish: Endpoint = _ANYWHERE) -> Endpoint:
    """A port that was left at the real robot's default becomes a free one."""
    if wish.address or wish.library:
        raise MhcError("the emulator takes no address and no library")
    unset = [name for name in _PORTS if getattr(wish, name) == getattr(Endpoint, name)]
    ports: dict[str, Any] = {name: _free_port(_PORTS[name]) for name in unset}
    return replace(wish, address="127.0.0.1", library=str(_library()), **ports)


class Emulator:
    """It is serving once this is made. It ends with this process, however that ends."""

    def __init__(self, wish: Endpoint = _ANYWHERE) -> None:
        self.endpoint = emulated_endpoint(wish)
        ports = map(str, (self.endpoint.send_port, self.endpoint.json_port))
        self.process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.server", *ports],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdout
        if not self.process.stdout.readline():
            raise MhcError("the emulator did not start")

    def close(self) -> None:
        """Raises `MhcError` if the robot fell while it was meant to stand."""
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=3)
        self.process.kill()
        if status := self.process.wait():
            raise MhcError(
                "the robot fell" if status == FELL else f"the emulator ended with status {status}"
            )
