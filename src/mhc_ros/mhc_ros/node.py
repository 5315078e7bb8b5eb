"""What every node shares: start-up, parameters, quality of service and a quiet exit."""

import gc
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_ros.transport import udp_only

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
STREAM = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears any publisher
RELIABLE = QoSProfile(depth=64)

T = TypeVar("T", bound=Any)


class MhcNode(Node):
    def __init__(self, name: str) -> None:
        with udp_only():
            super().__init__(name)
        self.stopping = Stop()
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)

    def parameter(self, name: str, default: T) -> T:
        """Read once, at the start. An integer is as good as a float."""
        descriptor = ParameterDescriptor(read_only=True, dynamic_typing=True)
        value = self.declare_parameter(name, default, descriptor).value
        if not isinstance(value, int | float if isinstance(default, float) else type(default)):
            raise MhcError(f"parameter {name} is {value!r}; valid: a {type(default).__name__}")
        return type(default)(value)

    def settings(self, kind: type[T]) -> T:
        """A dataclass, with a parameter for each of its fields."""
        return kind(**{f.name: self.parameter(f.name, f.default) for f in fields(kind)})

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
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
        node.stopping = interrupted
        gc.freeze()  # keeps a full collection far shorter than a control step
        status = node.run()
        node.destroy_node()
    except (MhcError, OSError) as error:
        print(f"mhc: {error}", file=sys.stderr)
        status = 1
    rclpy.shutdown()
    sys.exit(status)
