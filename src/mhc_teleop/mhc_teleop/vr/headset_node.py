"""The headset node: serves the WebXR page and publishes what it sends."""

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Header

from mhc_ros import messages, topics
from mhc_ros.node import MhcNode, serve
from mhc_teleop.vr.webxr import PARTS, Listener, Reading, serve_headset


class HeadsetNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("headset")
        self._poses = {p: self.create_publisher(PoseStamped, topics.VR + p, 10) for p in PARTS}
        self._controls = self.create_publisher(Joy, topics.VR + "joy", 10)
        self._server = serve_headset(self.settings(Listener), self._publish)
        self._server.announce("headset page", open_browser=False)

    def _publish(self, reading: Reading) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id="vr_floor")
        for part, (position, orientation) in reading.poses.items():
            pose = messages.from_pose(position, orientation)
            self._poses[part].publish(PoseStamped(header=header, pose=pose))
        self._controls.publish(Joy(header=header, axes=reading.axes, buttons=reading.buttons))

    def run(self) -> int:
        status = super().run()
        self._server.close()
        return status


def main() -> None:
    serve(HeadsetNode)
