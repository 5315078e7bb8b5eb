"""The emulator's process: the robot in real time, behind a UDP port and a websocket on loopback.

It prints a line once it serves, and ends soon after its input is closed.
"""

import gc
import os
import select
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from mhc_core.pacing import Pacer
from mhc_digit.bridge.json_api import LOW_LEVEL
from mhc_digit.bridge.llapi import COMMAND
from mhc_digit.bridge.websocket import PROTOCOL
from mhc_digit.emulator.json_rules import Client, JsonRules
from mhc_digit.emulator.process import FELL
from mhc_digit.emulator.robot import PACKET_HZ, EmulatedRobot
from mhc_digit.signals import ignore_signals
from mhc_ros.priority import EMULATOR, take_priority

_LOOPBACK = "127.0.0.1"
_LINGER_SECONDS = 0.3  # for the bridge to hear that it has been relieved


class PacketPort:
    def __init__(self, robot: EmulatedRobot, port: int) -> None:
        self._robot, self._host = robot, None
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((_LOOPBACK, port))
        self.socket.setblocking(False)

    def receive(self, now: float) -> None:
        with suppress(BlockingIOError):
            while True:
                packet, sender = self.socket.recvfrom(1024)
                if len(packet) == COMMAND.itemsize:
                    self._host = sender  # observations start with the first command
                    self._robot.receive(packet, now)

    def send(self) -> None:
        if self._host and (observation := self._robot.packet()):
            self.socket.sendto(observation, self._host)


class _JsonPort:
    """Its threads only fill a queue, so the robot and its rules live on one thread."""

    def __init__(self, rules: JsonRules, port: int) -> None:
        self._rules = rules
        self._inbox: deque[tuple[Client, str | bytes | None]] = deque()
        server = serve(
            self._session,
            _LOOPBACK,
            port,
            subprotocols=[PROTOCOL],
            origins=[None],  # no web page
            ping_interval=0.5,
            ping_timeout=2,
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _session(self, connection: ServerConnection) -> None:
        def client(text: str) -> None:
            with suppress(ConnectionClosed):
                connection.send(text)

        with suppress(ConnectionClosed):
            for text in connection:
                self._inbox.append((client, text))
        self._inbox.append((client, None))

    def receive(self, now: float) -> None:
        while self._inbox:
            client, text = self._inbox.popleft()
            if text is None:
                self._rules.leave(client)
            else:
                self._rules.receive(client, text, now)


def _run(packet_port: int, json_port: int) -> int:
    robot = EmulatedRobot()
    rules = JsonRules(robot)
    try:
        packets, messages = PacketPort(robot, packet_port), _JsonPort(rules, json_port)
    except OSError as error:
        sys.exit(f"mhc: the emulator's ports {packet_port} and {json_port}: {error.strerror}")
    gc.freeze()
    sys.setswitchinterval(2e-4)
    if len(os.sched_getaffinity(0)) > 1:  # a real robot has a computer of its own
        take_priority(EMULATOR)
    print(flush=True)
    # Catching up on more would run the physics on a torque that the bridge had no time to renew.
    pacer, needed = Pacer(1 / PACKET_HZ, catch_up=0.004), time.monotonic()
    while (now := time.monotonic()) < needed + _LINGER_SECONDS:
        if robot.mode == LOW_LEVEL or not select.select([sys.stdin], [], [], 0)[0]:
            needed = now
        packets.receive(now)
        messages.receive(now)
        rules.advance(now)
        robot.watch(now)
        robot.move(now)
        packets.send()
        pacer.advance()
        time.sleep(pacer.remaining())
    return FELL if robot.has_fallen else 0


if __name__ == "__main__":
    ignore_signals()
    with suppress(BrokenPipeError):
        sys.exit(_run(*map(int, sys.argv[1:])))
