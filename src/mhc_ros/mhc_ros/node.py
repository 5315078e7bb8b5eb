"""What every node shares: start-up, parameters, quality of service and a quiet exit."""

import gc
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from mhc_core.errors import MhcError
from mhc_core.settings import Setting
from mhc_core.stopping import Stop
from mhc_ros import topics
from mhc_ros.parameters import Parameters
from mhc_ros.priority import give_way
from mhc_ros.transport import udp_only

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
STREAM = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears any publisher
RELIABLE = QoSProfile(depth=64)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MhcNode(Node):
    def __init__(self, name: str, namespace: str = "") -> None:
        topics.check_namespace(namespace)
        with udp_only():
            super().__init__(name, namespace=namespace)
        self.stopping, self._declared = Stop(), Parameters(self)
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)

    def parameter[T: Any](
        self,
        name: str,
        default: T,
        description: str = "",
        within: tuple[float, float] | None = None,
        on_change: Callable[[T], object] | None = None,
    ) -> T:
        """Its value at the start. With `on_change`, which may raise `MhcError`, it can be set."""
        changed = (lambda values: on_change(values[name])) if on_change else None
        settings = {name: Setting(default, description, within)}
        return self._declared.declare(settings, changed)[name]

    def settings[T: Any](self, kind: type[T], on_change: Callable[[T], object] | None = None) -> T:
        """The same for a dataclass, with a parameter for each of its fields."""
        changed = (lambda values: on_change(kind(**values))) if on_change else None
        settings = {field.name: Setting.of(field) for field in fields(kind)}
        return kind(**self._declared.declare(settings, changed))

    def every(self, seconds: float, callback: Callable[[], object]) -> None:
        """On the steady clock, so that it goes on when simulated time stands still."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def warn(self, text: str) -> None:
        self.get_logger().warning(text, throttle_duration_sec=2.0)

    def run(self) -> int:
        """Until `stopping` is requested. Returns the exit status."""
        while not self.stopping.requested:
            self.spinner.spin_once(0.1)
        return 0


def serve(make_node: Callable[[], MhcNode]) -> None:
    """A node's whole life."""
    interrupted = Stop.on_signals()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # from rcl, about the arguments
        sys.exit(f"mhc: {error}")
    try:
        node = make_node()
        node.stopping = interrupted
        gc.freeze()  # keeps a full collection far shorter than a control step
        status = node.run()
        give_way()  # exiting is a burst of work, just when the robot is being brought to a stand
        node.destroy_node()
    except (MhcError, OSError) as error:
        print(f"mhc: {error}", file=sys.stderr)
        status = 1
    rclpy.shutdown()
    sys.exit(status)
