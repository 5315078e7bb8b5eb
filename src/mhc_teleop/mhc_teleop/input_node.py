"""What the gamepad's node and the VR node share: sending directives, and asking for services."""

import time
from functools import partial

from rclpy.task import Future
from std_srvs.srv import Trigger

from mhc_core.directive import Directive
from mhc_msgs.msg import MotionDirective
from mhc_ros import messages, topics
from mhc_ros.node import RELIABLE, MhcNode

_STOP_RETRY_SECONDS, _STOP_INSIST_SECONDS = 0.6, 10.0


class InputNode(MhcNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._directives = self.create_publisher(MotionDirective, topics.DIRECTIVE, RELIABLE)
        self._triggers = {v: self.create_client(Trigger, n) for v, n in topics.TRIGGERS.items()}
        self._stop_asked: float | None = None  # while it stands unconfirmed
        self.every(_STOP_RETRY_SECONDS, self._insist)

    def send(self, directive: Directive | None) -> None:
        if directive:
            self._directives.publish(messages.from_directive(directive))

    def request(self, verb: str) -> None:
        """The outcome is logged, and a stop is asked for until it is confirmed."""
        self._stop_asked = time.monotonic() if verb == "stop" else None
        self._call(verb)

    def _call(self, verb: str) -> None:
        if not self._triggers[verb].service_is_ready():
            self.get_logger().error(f"could not {verb}: no robot offers {topics.TRIGGERS[verb]}")
            return
        answer = self._triggers[verb].call_async(Trigger.Request())
        answer.add_done_callback(partial(self._on_answer, verb))

    def _on_answer(self, verb: str, answer: Future) -> None:
        if not answer.result().success:
            self.get_logger().error(f"could not {verb}: {answer.result().message}")
        elif verb == "stop":
            self._stop_asked = None

    def _insist(self) -> None:
        waited = 0.0 if self._stop_asked is None else time.monotonic() - self._stop_asked
        if waited > _STOP_RETRY_SECONDS:
            self.get_logger().error("the emergency stop is NOT confirmed: use the hardware stop")
            self._call("stop")
        if waited > _STOP_INSIST_SECONDS:  # a robot that turns up later is not to be felled
            self._stop_asked = None
