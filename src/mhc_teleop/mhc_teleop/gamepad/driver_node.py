"""The gamepad node: publishes `joy` from whichever pad is plugged into this host."""

from sensor_msgs.msg import Joy
from std_msgs.msg import Header

from mhc_core.pose import DT
from mhc_ros.node import MhcNode, serve
from mhc_teleop.gamepad.driver import Pads


class GamepadNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("gamepad")
        self._pads, self._readings = Pads(), self.create_publisher(Joy, "joy", 10)
        self._plugged = True
        self.every(DT, self._publish)

    def _publish(self) -> None:
        if reading := self._pads.read():
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=reading.pad)
            self._readings.publish(Joy(header=header, axes=reading.axes, buttons=reading.buttons))
        elif self._plugged:
            self.get_logger().warning("no gamepad is plugged in; waiting for one")
        self._plugged = bool(reading)


def main() -> None:
    serve(GamepadNode)
