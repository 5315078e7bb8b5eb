"""The bridge's fast loop, in a process that ROS and the garbage collector never run in.

It outlives its parent for as long as it takes to hand the robot back.
"""

import gc
import os
import pickle
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np

from mhc_core.control.safety import SetpointLimits
from mhc_core.errors import MhcError
from mhc_core.pacing import Pacer
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Command, Report
from mhc_digit.bridge.json_api import LOW_LEVEL, JsonApi
from mhc_digit.bridge.llapi import Endpoint, FallbackMode, LowLevelApi
from mhc_digit.bridge.pilot import Pilot

LOOP_HZ = 1000
_CONNECT_SECONDS, _FAREWELL_SECONDS = 15.0, 1.0


def _put(channel: socket.socket, item: object) -> None:
    """Drops the item rather than wait."""
    with suppress(OSError):
        channel.send(pickle.dumps(item), socket.MSG_DONTWAIT)


def _take(channel: socket.socket, flags: int = 0) -> Any:
    """None if nothing is waiting; `EOFError` once the other end has gone."""
    try:
        return pickle.loads(channel.recv(1 << 16, flags))
    except BlockingIOError:
        return None
    except ConnectionError:
        raise EOFError from None


def connect(endpoint: Endpoint) -> tuple[LowLevelApi, JsonApi, dict[str, np.ndarray]]:
    """Both links and the robot's limits. Nothing moves."""
    api, json_api = LowLevelApi(endpoint), JsonApi(endpoint.address, endpoint.json_port)
    deadline = time.monotonic() + _CONNECT_SECONDS
    while time.monotonic() < deadline:
        if json_api.mode == LOW_LEVEL:
            raise MhcError(f"another program is driving the robot at {endpoint.address}")
        if json_api.mode:
            api.send(FallbackMode.LOCOMOTION)
        time.sleep(0.01)
        if api.poll() and (limits := api.limits()):
            return api, json_api, limits
    missing = "observations and limits" if json_api.mode else "answer on the websocket"
    raise MhcError(f"no {missing} from {endpoint.address} in {_CONNECT_SECONDS:g} s")


def _serve(pilot: Pilot, stream: socket.socket, calls: socket.socket, now: float) -> None:
    while command := _take(stream, socket.MSG_DONTWAIT):
        pilot.supervisor.accept(command, now)
    if verb := _take(calls, socket.MSG_DONTWAIT):
        try:
            pilot.request(verb, now)
            _put(calls, "")
        except MhcError as error:
            _put(calls, str(error))


def _run(stream: socket.socket, calls: socket.socket) -> None:
    endpoint, setpoint_limits = _take(calls)
    api, json_api, limits = connect(endpoint)
    pilot = Pilot(api, json_api, limits, setpoint_limits)
    gc.disable()
    sys.setswitchinterval(2e-4)  # the websocket's threads give way at once
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
    beats, reports = Pacer(1 / LOOP_HZ, catch_up=0), Pacer(1 / RATE_HZ, catch_up=0)
    leave_by = np.inf
    while (now := time.monotonic()) < leave_by and (pilot.holding or leave_by == np.inf):
        try:
            _serve(pilot, stream, calls, now)
        except EOFError:
            leave_by = min(leave_by, now + _FAREWELL_SECONDS)
            pilot.supervisor.hand_back("the bridge node ended", now)
        pilot.beat(now)
        if not reports.remaining():
            reports.advance()
            _put(stream, pilot.report(now))
        beats.advance()
        time.sleep(beats.remaining())
    json_api.close()
    api.close()


class FastLoop:
    """The parent's end. The channels are private socket pairs, so pickles are safe on them."""

    def __init__(self, endpoint: Endpoint, limits: SetpointLimits) -> None:
        endpoint.check()
        pairs = [socket.socketpair(type=socket.SOCK_SEQPACKET) for _ in range(2)]
        (self._stream, self._calls), theirs = zip(*pairs, strict=True)
        descriptors = [channel.fileno() for channel in theirs]
        command = [sys.executable, "-m", __name__, *map(str, descriptors)]
        self.process = subprocess.Popen(command, pass_fds=descriptors, start_new_session=True)
        for channel in theirs:
            channel.close()
        _put(self._calls, (endpoint, limits))

    def next_report(self) -> Report:
        """Waits for it. Raises `MhcError` when the loop has ended."""
        try:
            report: Report | MhcError = _take(self._stream)
        except EOFError:
            raise MhcError("the bridge's fast loop ended") from None
        if isinstance(report, MhcError):
            raise report
        return report

    def accept(self, command: Command) -> None:
        _put(self._stream, command)

    def request(self, verb: str) -> None:
        _put(self._calls, verb)
        try:
            refusal = _take(self._calls)
        except EOFError:
            refusal = "the bridge's fast loop ended"
        if refusal:
            raise MhcError(refusal)

    def close(self) -> None:
        self._calls.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3 * _FAREWELL_SECONDS)
        self.process.kill()


if __name__ == "__main__":
    _stream, _calls = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    try:
        _run(_stream, _calls)
    except MhcError as _error:
        _put(_stream, _error)
