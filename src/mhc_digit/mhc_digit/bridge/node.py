"""The bridge node: a real Digit, on the same topics as the simulator node."""

import threading
import time
from contextlib import ExitStack

from rclpy.task import Future

from mhc_core.control.safety import DISENGAGE_TIMEOUT, SetpointLimits
from mhc_core.errors import MhcError
from mhc_core.robot import Command, State
from mhc_digit.bridge.llapi import Endpoint
from mhc_digit.bridge.loop import FastLoop
from mhc_digit.emulator.process import Emulator
from mhc_ros import topics
from mhc_ros.node import serve
from mhc_ros.priority import CONTROL_LOOP, take_priority
from mhc_ros.robot_node import RobotNode

_ENDING_SECONDS = DISENGAGE_TIMEOUT + 1
_WATCHDOG = "a robot that it was driving is left to its watchdog: standing if upright, else damped"


class BridgeNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("bridge", ("engage", "disengage", "stop"))
        self._children, self._emulator = ExitStack(), None
        endpoint = self.settings(Endpoint)
        limits = self.settings(SetpointLimits, lambda limits: self._loop.set_limits(limits))
        if self.parameter("emulator", False, "Start an emulated Digit, and connect to that"):
            self._emulator = Emulator(endpoint)
            self._children.callback(self._emulator.close)
            endpoint = self._emulator.endpoint
            self.get_logger().info(f"the emulator's websocket: ws://127.0.0.1:{endpoint.json_port}")
        self._loop: FastLoop = FastLoop(endpoint, limits, self._on_notice)
        self._children.callback(self._loop.close)
        self._state: State | None = None
        self._failure = ""
        self.every(0.25, self._watch)

    def _on_notice(self, text: str) -> None:
        self.get_logger().warning(f"from the robot: {text}", throttle_duration_sec=0.1)

    def _intruder(self) -> str:
        for topic, who in ((topics.COMMAND, "two controllers"), (topics.STATE, "two robots")):
            if self.count_publishers(self.resolve_topic_name(topic)) > 1:
                return f"{who} publish {topic}: is a simulator or a bag running?"
        return ""

    def _watch(self) -> None:
        if self._state and self._state.mode.driven and (intruder := self._intruder()):
            self._loop.hand_back(intruder)
        if self._emulator and self._emulator.process.poll() is not None:
            self.stopping.request()

    def accept(self, command: Command) -> None:
        self._loop.accept(command)

    def _send(self, verb: str) -> Future:
        outcome = Future()

        def answer(failure: str) -> None:
            outcome.set_result(failure)
            self.spinner.wake()

        self._loop.request(verb, answer)
        return outcome

    async def request(self, verb: str) -> None:
        if self._failure:
            raise MhcError(self._failure)
        if not self._state and verb == "stop":
            self._send(verb)
            raise MhcError("the stop waits until the robot is connected: use the hardware stop")
        if not self._state:
            raise MhcError("the robot is not connected yet")
        if verb == "engage" and (intruder := self._intruder()):
            raise MhcError(intruder)
        if verb == "engage" and self.stopping.requested:
            raise MhcError("the bridge is shutting down")
        if failure := await self._send(verb):
            raise MhcError(failure)

    def _relay(self) -> None:
        try:
            while True:
                report = self._loop.next_report()
                self._state = report.state
                self.publish_state(report)
                self.publish_extras(report)
        except MhcError as error:
            self._failure = f"{error}; {_WATCHDOG}" if self._state else str(error)
            self.stopping.request()

    def _leave_the_robot(self) -> None:
        """Brings it to a stand and hands it back. Raises `MhcError` unless that is confirmed."""
        if self._state and not self._failure:
            outcome, deadline = self._send("disengage"), time.monotonic() + _ENDING_SECONDS
            while not outcome.done() and time.monotonic() < deadline:
                self.spinner.spin_once(0.02)
            if not outcome.done():
                raise MhcError(f"the bridge could not confirm the hand-back; {_WATCHDOG}")
            if outcome.result():
                raise MhcError(self._failure or outcome.result())
            mode, reason = self._state.mode.name.lower(), self._state.alarm or self._state.reason
            self.get_logger().info(f"leaving the robot {mode}: {reason}")
        if self._failure:
            raise MhcError(self._failure)

    def run(self) -> int:
        take_priority(CONTROL_LOOP)
        relay = threading.Thread(target=self._relay, daemon=True)
        relay.start()
        try:
            with self._children:
                super().run()
                self._leave_the_robot()
        finally:
            relay.join()
        return 0


def main() -> None:
    serve(BridgeNode)
