"""A client's connection to a stack that is already running."""

import math
import os
import threading
import time
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from mhc_core.client import Client
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Status
from mhc_msgs.msg import ControllerStatus, MotionDirective
from mhc_msgs.srv import Push
from mhc_ros import messages, topics
from mhc_ros.node import RELIABLE, STREAM
from mhc_ros.one_robot import OneRobot


class Connection(Client):
    """It has a ROS context and a thread of its own, and reaches as far as the environment says."""

    def __init__(
        self, namespace: str = "", timeout: float = 10.0, await_controller: bool = True
    ) -> None:
        super().__init__()
        topics.check_namespace(namespace)
        self._timeout, self._arrived = timeout, threading.Condition()
        self._robot, self._heard = OneRobot(), -math.inf
        self._context = rclpy.Context()
        rclpy.init(context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        node = self.node = rclpy.create_node(
            f"mhc_client_{os.urandom(4).hex()}",
            namespace=namespace,
            context=self._context,
            start_parameter_services=False,
        )
        self._directives = node.create_publisher(MotionDirective, topics.DIRECTIVE, RELIABLE)
        node.create_subscription(ControllerStatus, topics.STATUS, self._on_status, STREAM)
        self._services = {v: node.create_client(Trigger, n) for v, n in topics.TRIGGERS.items()}
        self._services["push"] = node.create_client(Push, topics.PUSH)
        self._executor, self._closed = SingleThreadedExecutor(context=self._context), False
        self._executor.add_node(node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        if await_controller:
            self.await_controller()

    def await_controller(self) -> None:
        """Until it speaks and listens. If it does not, the connection is closed."""
        try:
            while not (self.next_status() and self._directives.get_subscription_count()):
                pass
        except MhcError:
            self.close()
            raise

    def _spin(self) -> None:
        while not self._closed:
            with suppress(InvalidHandle):  # another thread destroyed something on the node
                self._executor.spin_once(0.1)

    def _on_status(self, message: ControllerStatus) -> None:
        if not self._robot.admits(message.state.sequence, time.monotonic()):
            return
        self._receive(Status.from_message(message))
        self._heard = time.monotonic()
        with self._arrived:
            self._arrived.notify_all()

    def silence(self) -> float:
        """Seconds since the last status."""
        return time.monotonic() - self._heard

    def send(self, directive: Directive) -> None:
        self._directives.publish(messages.from_directive(directive))

    def next_status(self) -> Status:
        with self._arrived:
            if not self._arrived.wait(self._timeout):
                raise MhcError(
                    f"nothing on {topics.STATUS} for {self._timeout:g} s: is `mhc up` on?"
                )
        return self.status

    def _call(self, verb: str, request: Any) -> None:
        service, answered = self._services.get(verb), threading.Event()
        if not (service and service.wait_for_service(min(self._timeout, 5))):
            raise MhcError(f"no robot offers {verb!r}: is `mhc up` on?")
        future = service.call_async(request)
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(self._timeout):
            raise MhcError(f"no answer to {verb!r} in {self._timeout:g} s")
        if not future.result().success:
            raise MhcError(future.result().message)

    def request(self, verb: str) -> None:
        self._call(verb, Trigger.Request())

    def push(self, forward: float, left: float) -> None:
        self._call("push", Push.Request(forward=float(forward), left=float(left)))

    def close(self) -> None:
        super().close()
        self._closed = True
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()
