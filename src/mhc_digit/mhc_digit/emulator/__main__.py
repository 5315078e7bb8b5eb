"""Runs the emulator in real time: `python -m mhc_digit.emulator UDP_PORT WEBSOCKET_PORT`."""

import gc
import socket
import sys
import time
from contextlib import suppress

from mhc_core.pacing import Pacer
from mhc_core.stopping import Stop
from mhc_digit.bridge.llapi import COMMAND
from mhc_digit.emulator.json_server import JsonServer
from mhc_digit.emulator.robot import PACKET_HZ, EmulatedRobot


def main(packet_port: int, json_port: int) -> str | None:
    stopping = Stop.on_signals()
    robot, channel = EmulatedRobot(), socket.socket(type=socket.SOCK_DGRAM)
    channel.bind(("127.0.0.1", packet_port))
    channel.setblocking(False)
    JsonServer(robot, json_port)
    gc.freeze()
    sys.setswitchinterval(2e-4)
    # Catching up on more would run the physics on a torque that the bridge had no time to renew.
    host, pacer = None, Pacer(1 / PACKET_HZ, catch_up=0.004)
    while not stopping.requested:
        now = time.monotonic()
        with suppress(BlockingIOError):
            while True:
                packet, sender = channel.recvfrom(1024)
                if len(packet) == COMMAND.itemsize:
                    host = sender  # observations start with the first command
                    robot.receive(packet, now)
        robot.advance(now)
        if host and (observation := robot.packet()):
            channel.sendto(observation, host)
        pacer.advance()
        time.sleep(pacer.remaining())
    return "mhc: the robot fell" if robot.has_fallen else None


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
