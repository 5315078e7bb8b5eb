"""The teleop node: `joy` and `cmd_vel` become directives."""

import threading
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import Subscription
from sensor_msgs.msg import Joy

from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_ros import messages
from mhc_ros.node import STREAM, serve
from mhc_ros.transport import udp_only
from mhc_teleop.gamepad.joystick import Joystick, Sticks, load_layout
from mhc_teleop.input_node import InputNode

_CMD_VEL_PRIORITY = 100
_LIVE_SECONDS = 0.5
_LOST_PAD = (
    "the gamepad went silent. ROS's joy drivers miss a pad that comes back under another number "
    "unless they are given its device_name; `mhc up --gamepad` follows it by itself"
)


class _StampedListener:
    """A ROS context can know a topic by one type only, so `TwistStamped` gets one of its own."""

    def __init__(self, owner: "TeleopNode", topic: str) -> None:
        self._context, self._closed = rclpy.Context(), False
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        with udp_only():
            self._node = rclpy.create_node(
                f"_{owner.get_name()}_stamped",  # hidden
                namespace=owner.get_namespace(),
                context=self._context,
                start_parameter_services=False,
            )
        self._node.create_subscription(TwistStamped, topic, owner.follow, STREAM)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor(context=self._context)
        executor.add_node(self._node)
        while not self._closed:
            executor.spin_once(0.05)
        self._node.destroy_node()
        self._context.shutdown()

    def close(self) -> None:
        self._closed = True
        self._thread.join()


class TeleopNode(InputNode):
    def __init__(self) -> None:
        super().__init__("teleop")
        layout = self.parameter(
            "layout",
            "game_controller",
            "Where the controls are in a Joy message: game_controller, xbox, or a TOML file",
            on_change=lambda name: self._joystick.set_layout(load_layout(name)),
        )
        sticks = self.settings(Sticks, on_change=lambda new: self._joystick.set_sticks(new))
        self._joystick: Joystick = Joystick(load_layout(layout), sticks)
        self._has_pad = False
        self.create_subscription(Joy, "joy", self._on_joy, STREAM)
        self._plain: Subscription | None = None
        self._stamped: _StampedListener | None = None
        self.every(0.05, self._watch_pad)
        self.every(0.1, self._watch_publishers)

    def _on_joy(self, message: Joy) -> None:
        reading = message.axes, message.buttons, time.monotonic(), message.header.frame_id
        directive, verb = self._joystick.read(*reading)
        self.send(directive)
        if not self._has_pad:
            self._has_pad = True
            self.get_logger().info("a gamepad is connected", throttle_duration_sec=2.0)
        if self._joystick.complaint:
            self.warn(self._joystick.complaint)
        stamp, ros_time = messages.seconds(message.header.stamp), self.get_clock().now().nanoseconds
        age = min(abs(now - stamp) for now in (time.time(), ros_time / 1e9))
        if verb == "engage" and age > _LIVE_SECONDS:
            self.get_logger().warning("ignored an engage button with an old stamp, as from a bag")
        elif verb:
            self.request(verb)

    def _watch_pad(self) -> None:
        now = time.monotonic()
        self.send(self._joystick.watch(now))
        if self._has_pad and self._joystick.silent(now):
            self._has_pad = False
            self.warn(_LOST_PAD)

    def follow(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        fields = {"vx": twist.linear.x, "vy": twist.linear.y, "turn_rate": twist.angular.z}
        try:
            self.send(Directive.holding(fields, "cmd_vel", _CMD_VEL_PRIORITY))
        except MhcError as error:
            self.warn(f"cmd_vel: {error}")

    def _watch_publishers(self) -> None:
        """Only the types that are published: ROS's tools refuse a topic that has two."""
        topic = self.resolve_topic_name("cmd_vel")
        kinds = {info.topic_type for info in self.get_publishers_info_by_topic(topic)}
        stamped = "geometry_msgs/msg/TwistStamped" in kinds
        plain = "geometry_msgs/msg/Twist" in kinds or not stamped
        if plain and not self._plain:
            self._plain = self.create_subscription(Twist, "cmd_vel", self.follow, STREAM)
        elif self._plain and not plain:
            self.destroy_subscription(self._plain)
            self._plain = None
        if stamped and not self._stamped:
            self._stamped = _StampedListener(self, topic)
        elif self._stamped and not stamped:
            self._stamped.close()
            self._stamped = None

    def run(self) -> int:
        status = super().run()
        if self._stamped:
            self._stamped.close()
        return status


def main() -> None:
    serve(TeleopNode)
