"""The bridge node: a real Digit, on the same topics as the simulator node."""

import threading
import time

from rclpy.clock import Clock, ClockType

from mhc_core.control.safety import DISENGAGE_TIMEOUT, SetpointLimits
from mhc_core.errors import MhcError
from mhc_core.robot import Command, Mode
from mhc_digit.bridge.llapi import Endpoint
from mhc_digit.bridge.loop import FastLoop
from mhc_ros import topics
from mhc_ros.node import serve
from mhc_ros.robot_node import RobotNode


class BridgeNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("bridge", ("engage", "disengage", "stop"))
        self._loop = FastLoop(self.settings(Endpoint), self.settings(SetpointLimits))
        self._mode: Mode | None = None
        self._failure: MhcError | None = None
        self.create_timer(0.25, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _intruder(self) -> str:
        for topic, who in ((topics.COMMAND, "two controllers"), (topics.STATE, "two robots")):
            if self.count_publishers(self.resolve_topic_name(topic)) > 1:
                return f"{who} publish {topic}: is a simulator or a bag running?"
        return ""

    def _watch(self) -> None:
        if self._mode == Mode.ENGAGED and (intruder := self._intruder()):
            self.get_logger().error(intruder)
            self._loop.request("hand back")

    def accept(self, command: Command) -> None:
        self._loop.accept(command)

    def request(self, verb: str) -> None:
        if self._mode is None:
            raise MhcError("the robot is not connected yet")
        if verb == "engage" and (intruder := self._intruder()):
            raise MhcError(intruder)
        if verb == "engage" and self.stopping.requested:
            raise MhcError("the bridge is shutting down")
        self._loop.request(verb)

    def _relay(self) -> None:
        try:
            while True:
                report = self._loop.next_report()
                self._mode = report.state.mode
                self.publish_state(report)
                self.publish_extras(report)
        except MhcError as error:
            self._failure = error
            self.stopping.request()

    def run(self) -> int:
        relay = threading.Thread(target=self._relay, daemon=True)
        relay.start()
        super().run()
        if self._failure:
            raise self._failure
        if self._mode is not None:
            self._loop.request("disengage")
        deadline = time.monotonic() + DISENGAGE_TIMEOUT + 0.5
        while self._mode is not None and self._mode.driven and time.monotonic() < deadline:
            self.spinner.spin_once(0.02)
        self._loop.close()
        relay.join()
        return 0


def main() -> None:
    serve(BridgeNode)


if __name__ == "__main__":
    main()
