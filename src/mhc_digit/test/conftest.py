import json

import pytest
from websockets.sync.client import connect

from mhc_digit.bridge.json_api import PROTOCOL
from mhc_digit.emulator.endpoint import emulated_endpoint, emulator_command


class Emulator:
    """A running emulator, and a websocket of our own to it."""

    def __init__(self, spawn, eventually):
        self.endpoint = emulated_endpoint()
        self.process = spawn(*emulator_command(self.endpoint))
        self.socket = eventually(self._connect)

    def _connect(self):
        try:
            address = f"ws://127.0.0.1:{self.endpoint.json_port}"
            return connect(address, subprotocols=[PROTOCOL], proxy=None)
        except OSError:
            return None

    def tell(self, kind, **fields):
        self.socket.send(json.dumps([kind, fields]))

    def ask(self, kind, **fields):
        self.tell(kind, **fields)
        return json.loads(self.socket.recv(5))[1]

    def log(self):
        return self.ask("emulator-get-log")

    def modes(self):
        return [(mode, cause) for _, mode, cause in self.log()["changes"]]


@pytest.fixture
def emulator(spawn, eventually):
    emulator = Emulator(spawn, eventually)
    yield emulator
    emulator.socket.close()
