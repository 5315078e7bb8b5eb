"""Where the bridge finds the emulator: a library built from `emulated.c`, and free ports."""

import hashlib
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from mhc_core.errors import MhcError
from mhc_core.files import atomic
from mhc_digit.bridge.llapi import Endpoint

_SOURCE = Path(__file__).with_name("emulated.c")


def _library() -> Path:
    version = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    library = user_cache_path("mhc") / f"llapi-emulated-{version}.so"
    if not library.exists():
        if not shutil.which("cc"):
            raise MhcError("the emulator needs a C compiler, and `cc` is not on the path")
        with atomic(library) as scratch:
            subprocess.run(["cc", "-shared", "-fPIC", "-O2", _SOURCE, "-o", scratch], check=True)
    return library


def _free_port(kind: socket.SocketKind) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def emulated_endpoint() -> Endpoint:
    ports = map(_free_port, (socket.SOCK_DGRAM, socket.SOCK_DGRAM, socket.SOCK_STREAM))
    return Endpoint("127.0.0.1", str(_library()), *ports)


def emulator_command(endpoint: Endpoint) -> list[str]:
    ports = (endpoint.send_port, endpoint.json_port)
    return [sys.executable, "-m", "mhc_digit.emulator", *map(str, ports)]
