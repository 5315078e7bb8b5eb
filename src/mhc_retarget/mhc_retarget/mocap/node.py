"""The mocap node: live tf frames or poses, through the retargeter, to directives."""

import time
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from mhc_core.errors import MhcError
from mhc_msgs.msg import MotionDirective
from mhc_retarget.mocap.live import Live
from mhc_retarget.readers.joints import read_joint_map
from mhc_retarget.readers.tracks import Tracks
from mhc_ros import messages, topics
from mhc_ros.node import RELIABLE, MhcNode, serve

_MOST_ROWS = 10_000
# Poses queue up while a piece is being solved.
_BACKLOG = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MocapNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("mocap")
        names = self.parameter("names", "", "A TOML file: the tf frame or topic of each landmark")
        self._tracks = Tracks(read_joint_map(Path(names)), _MOST_ROWS)
        self._live = Live(self._tracks)
        self._directives = self.create_publisher(MotionDirective, topics.DIRECTIVE, RELIABLE)
        self.create_subscription(TFMessage, "/tf", self._on_transforms, _BACKLOG)
        self.create_subscription(TFMessage, "/tf_static", self._on_transforms, _LATCHED)
        for topic in self._tracks.topics:
            self.create_subscription(PoseStamped, topic, partial(self._on_pose, topic), _BACKLOG)
        self.every(10.0, self._name_the_missing)

    def _on_transforms(self, message: TFMessage) -> None:
        self._tracks.add_transforms(message, time.time())
        self._follow()

    def _on_pose(self, topic: str, message: PoseStamped) -> None:
        self._tracks.add_pose(topic, message, time.time())
        self._follow()

    def _follow(self) -> None:
        try:
            if piece := self._live.next_piece():
                self._directives.publish(messages.from_directive(piece))
        except MhcError as error:
            self.warn(str(error))

    def _name_the_missing(self) -> None:
        if missing := self._tracks.missing:
            self.warn(f"waiting for {', '.join(missing)}")


def main() -> None:
    serve(MocapNode)
