"""The teleop node: `joy` and `cmd_vel` become directives."""

import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.subscription import Subscription
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_msgs.msg import MotionDirective
from mhc_ros import messages, topics
from mhc_ros.node import RELIABLE, STREAM, MhcNode, serve
from mhc_teleop.gamepad.joystick import Joystick, load_layout

_CMD_VEL_PRIORITY = 100
_LIVE_SECONDS = 0.5
_TWISTS = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}


class TeleopNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("teleop")
        self._joystick = Joystick(load_layout(self.parameter("layout", "game_controller")))
        self._directives = self.create_publisher(MotionDirective, topics.DIRECTIVE, RELIABLE)
        self._triggers = {v: self.create_client(Trigger, n) for v, n in topics.TRIGGERS.items()}
        self.create_subscription(Joy, "joy", self._on_joy, STREAM)
        self._twists: Subscription | None = None
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.1, self._watch, clock=steady)

    def _send(self, directive: Directive | None) -> None:
        if directive:
            self._directives.publish(messages.from_directive(directive))

    def _on_joy(self, message: Joy) -> None:
        directive, verb = self._joystick.read(message.axes, message.buttons, time.monotonic())
        self._send(directive)
        if self._joystick.complaint:
            self.warn(self._joystick.complaint)
        live = abs(time.time() - messages.seconds(message.header.stamp)) < _LIVE_SECONDS
        if verb == "engage" and not live:
            self.get_logger().warning("ignored an engage button with an old stamp, as from a bag")
        elif verb:
            self._triggers[verb].call_async(Trigger.Request())

    def _on_twist(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        fields = {"vx": twist.linear.x, "vy": twist.linear.y, "turn_rate": twist.angular.z}
        try:
            self._send(Directive.holding(fields, "cmd_vel", _CMD_VEL_PRIORITY))
        except MhcError as error:
            self.warn(f"cmd_vel: {error}")

    def _watch(self) -> None:
        self._send(self._joystick.watch(time.monotonic()))
        # A node can subscribe to a topic with one type only, so follow what is published.
        publishers = self.get_publishers_info_by_topic(self.resolve_topic_name("cmd_vel"))
        kinds = {_TWISTS[info.topic_type] for info in publishers if info.topic_type in _TWISTS}
        if not self._twists:  # a tick later, when the old type has been let go of
            kind = kinds.pop() if kinds else Twist
            self._twists = self.create_subscription(kind, "cmd_vel", self._on_twist, STREAM)
        elif kinds and self._twists.msg_type not in kinds:
            self.destroy_subscription(self._twists)
            self._twists = None


def main() -> None:
    serve(TeleopNode)


if __name__ == "__main__":
    main()
