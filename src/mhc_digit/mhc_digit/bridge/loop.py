"""The bridge's fast loop, in a process that ROS and the garbage collector never run in.

No signal ends it. It ends when its node has gone and it has handed the robot back.
"""

import gc
import itertools
import math
import pickle
import select
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from mhc_core.control.safety import SetpointLimits
from mhc_core.errors import MhcError
from mhc_core.pacing import Pacer
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Command, Report
from mhc_digit.bridge.json_api import DOWN, LOW_LEVEL, JsonApi
from mhc_digit.bridge.llapi import Endpoint, LowLevelApi
from mhc_digit.bridge.pilot import Answer, Pilot
from mhc_digit.bridge.websocket import Websocket
from mhc_digit.signals import ignore_signals
from mhc_ros.priority import FAST_LOOP, take_priority

LOOP_HZ = 1000
_CONNECT_SECONDS, _FAREWELL_SECONDS, _FROZEN_SECONDS = 15.0, 1.0, 3.0


def _put(channel: socket.socket, item: object) -> None:
    """Drops the item rather than wait."""
    with suppress(OSError):
        channel.send(pickle.dumps(item), socket.MSG_DONTWAIT)


def _take(channel: socket.socket, flags: int = socket.MSG_DONTWAIT) -> Any:
    """None if nothing is waiting; `EOFError` once the other end has gone."""
    try:
        return pickle.loads(channel.recv(1 << 16, flags))
    except BlockingIOError:
        return None
    except ConnectionError:
        raise EOFError from None


def connect(
    endpoint: Endpoint, meanwhile: Callable[[], object] = lambda: None
) -> tuple[LowLevelApi, JsonApi, dict[str, np.ndarray]]:
    """Both links and the robot's limits. Nothing moves."""
    api, json_api = LowLevelApi(endpoint), JsonApi(Websocket(endpoint.address, endpoint.json_port))
    deadline = time.monotonic() + _CONNECT_SECONDS
    while (now := time.monotonic()) < deadline:
        meanwhile()
        json_api.update(now)
        if json_api.mode == LOW_LEVEL:
            raise MhcError(f"another program is driving the robot at {endpoint.address}")
        if json_api.mode:
            api.listen(standing=json_api.mode not in DOWN)
        time.sleep(0.01)
        if api.poll() and json_api.mode and (limits := api.limits()):
            return api, json_api, limits
    missing = "observations and limits" if json_api.mode else "answer on the websocket"
    raise MhcError(f"no {missing} from {endpoint.address} in {_CONNECT_SECONDS:g} s")


def _serve(
    pilot: Pilot, stream: socket.socket, calls: socket.socket, answers: list[object], now: float
) -> None:
    """Calls come first: a stop that the node sent with its last breath still counts."""
    while call := _take(calls):
        match call:
            case SetpointLimits():
                pilot.supervisor.limits = call
            case str():
                pilot.supervisor.hand_back(call, now)
            case (number, verb):
                pilot.request(verb, now, partial(lambda *pair: answers.append(pair), number))
    while command := _take(stream):
        pilot.supervisor.accept(command, now)


def _run(stream: socket.socket, calls: socket.socket) -> None:
    endpoint, setpoint_limits = _take(calls, 0)
    api, json_api, limits = connect(endpoint, partial(_take, stream))
    pilot = Pilot(api, json_api, limits, setpoint_limits, time.monotonic())
    gc.disable()
    sys.setswitchinterval(2e-4)  # the websocket's threads give way at once
    take_priority(FAST_LOOP)
    beats, reports = Pacer(1 / LOOP_HZ, catch_up=0), Pacer(1 / RATE_HZ, catch_up=0)
    leave_by, answers, held = math.inf, list[object](), list[object]()
    while (now := time.monotonic()) < leave_by and (pilot.busy or leave_by == math.inf):
        try:
            _serve(pilot, stream, calls, answers, now)
        except EOFError:
            leave_by = min(leave_by, now + _FAREWELL_SECONDS)
            pilot.supervisor.hand_back("the bridge node ended", now)
        pilot.beat(now)
        if not reports.remaining():
            reports.advance()
            _put(stream, pilot.report(now))
            # An answer waits a step, so that its caller has seen the state that it led to.
            for item in (*held, *json_api.notices):
                _put(stream, item)
            held = answers.copy()
            answers.clear()
            json_api.notices.clear()
        beats.advance()
        time.sleep(beats.remaining())
    json_api.close()
    api.close()


class FastLoop:
    """The node's end. The channels are private socket pairs, so pickles are safe on them."""

    def __init__(
        self, endpoint: Endpoint, limits: SetpointLimits, on_notice: Callable[[str], object]
    ) -> None:
        endpoint.check()
        pairs = [socket.socketpair(type=socket.SOCK_SEQPACKET) for _ in range(2)]
        (self._stream, self._calls), theirs = zip(*pairs, strict=True)
        descriptors = [channel.fileno() for channel in theirs]
        command = [sys.executable, "-m", __name__, *map(str, descriptors)]
        self.process = subprocess.Popen(command, pass_fds=descriptors, start_new_session=True)
        for channel in theirs:
            channel.close()
        _put(self._calls, (endpoint, limits))
        self._on_notice, self._numbers = on_notice, itertools.count()
        self._answers: dict[int, Answer] = {}
        self._patience: float | None = None  # none is needed until it has connected

    def next_report(self) -> Report:
        """Waits for it, and passes on answers and notices. Raises `MhcError` at the loop's end."""
        try:
            while not isinstance(item := self._next_item(), Report):
                match item:
                    case MhcError():
                        raise item
                    case str():
                        self._on_notice(item)
                    case (number, outcome):
                        self._answers.pop(number)(outcome)
        except MhcError as error:
            while self._answers:
                self._answers.popitem()[1](str(error))
            raise
        self._patience = _FROZEN_SECONDS
        return item

    def _next_item(self) -> Any:
        if not select.select([self._stream], [], [], self._patience)[0]:
            self.process.kill()
            raise MhcError("the bridge's fast loop froze")
        try:
            return _take(self._stream)
        except EOFError:
            raise MhcError("the bridge's fast loop ended") from None

    def accept(self, command: Command) -> None:
        _put(self._stream, command)

    def request(self, verb: str, answer: Answer) -> None:
        """`answer` is called from `next_report`."""
        self._answers[number := next(self._numbers)] = answer
        _put(self._calls, (number, verb))

    def hand_back(self, reason: str) -> None:
        _put(self._calls, reason)

    def set_limits(self, limits: SetpointLimits) -> None:
        _put(self._calls, limits)

    def close(self) -> None:
        for channel in (self._calls, self._stream):
            with suppress(OSError):
                channel.shutdown(socket.SHUT_WR)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3 * _FAREWELL_SECONDS)
        self.process.kill()


if __name__ == "__main__":
    ignore_signals()
    _stream, _calls = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    try:
        with suppress(EOFError):
            _run(_stream, _calls)
    except MhcError as _error:
        _put(_stream, _error)
