"""Replays a bag's input topics, and records a run."""

import math
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Joy
from tf2_msgs.msg import TFMessage

from mhc_core import digit
from mhc_core.errors import MhcError
from mhc_msgs.msg import ControllerStatus, MotionDirective
from mhc_ros import bag_storage, bags, topics
from mhc_ros.node import LATCHED, RELIABLE, STREAM, MhcNode

_CLASSES = {
    f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}": kind
    for kind in (MotionDirective, Joy, Twist, TwistStamped, PoseStamped, TFMessage)
}
_DISCOVERY_SECONDS, _FLUSH_SECONDS = 10.0, 0.4
_ROBOT_FRAMES = (*digit.LINKS, topics.BASE_FRAME, topics.FOOTPRINT_FRAME)


def _is_camera(transform: TransformStamped) -> bool:
    """One of the simulator's that Digit does not carry."""
    in_odom = transform.header.frame_id == topics.ODOM_FRAME
    return bool(in_odom and transform.child_frame_id.endswith("_optical_frame"))


class Replayer(MhcNode):
    def __init__(self, bag: Path, inputs: dict[str, str], loop: bool, namespace: str) -> None:
        super().__init__("replay", namespace)
        self._bag, self._loop = bag, loop
        self._outputs = {
            topic: self.create_publisher(
                _CLASSES[kind],
                self._placed(topic),
                LATCHED if topic.endswith("/tf_static") else RELIABLE,
            )
            for topic, kind in inputs.items()
        }
        self._robot_frames = set(_ROBOT_FRAMES)  # and whatever hangs from them
        self._static: dict[tuple[str, str], Any] = {}

    def _placed(self, topic: str) -> str:
        """Under our namespace. Frames are shared by all stacks, and stay where they are."""
        prefix = self.get_namespace().rstrip("/") + "/"
        stays = topic.startswith(prefix) or topic in ("/tf", "/tf_static")
        return topic if stays else prefix + topic.lstrip("/")

    def _await_listeners(self) -> None:
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while not any(output.get_subscription_count() for output in self._outputs.values()):
            if self.stopping.wait(0.05):
                return
            if time.monotonic() > deadline:
                names = ", ".join(map(self._placed, self._outputs))
                raise MhcError(f"nothing listens to {names}: is `mhc up` on?")
        self.stopping.wait(0.3)  # for the other listeners

    def _publish_transforms(self, topic: str, data: bytes) -> None:
        """Leaves out the recorded robot and cameras, whose frames would fight the live ones."""
        transforms, robot = deserialize_message(data, TFMessage).transforms, self._robot_frames
        while limbs := {t.child_frame_id for t in transforms if t.header.frame_id in robot} - robot:
            robot |= limbs
        transforms = [
            one for one in transforms if not (one.child_frame_id in robot or _is_camera(one))
        ]
        if topic.endswith("/tf_static"):  # a late listener gets only the last message: say it all
            self._static |= {(topic, one.child_frame_id): one for one in transforms}
            transforms = [
                one
                for (on, frame), one in self._static.items()
                if on == topic and frame not in robot
            ]
        if transforms:
            self._outputs[topic].publish(TFMessage(transforms=transforms))

    def _play(self) -> None:
        offset = None
        for topic, kind, recorded, data in bags.read(self._bag, bags.INPUT_TYPES):
            if topic not in self._outputs:
                continue
            offset = offset or time.monotonic() - recorded
            if self.stopping.wait(recorded + offset - time.monotonic()):
                return
            if _CLASSES[kind] is TFMessage:
                self._publish_transforms(topic, data)
            else:
                self._outputs[topic].publish(data)

    def run(self) -> int:
        self._await_listeners()
        self._play()
        while not self.stopping.wait(0.2) and self._loop:
            self._play()
        return 0


class Recorder(MhcNode):
    def __init__(self, folder: Path, storage: str, seconds: float, namespace: str) -> None:
        super().__init__("record", namespace)
        self._folder, self._storage, self._seconds = folder, storage, seconds or math.inf

    def run(self) -> int:
        with bag_storage.writing(self._folder, self._storage) as writer:

            def store(connection: Any, data: bytes) -> None:
                writer.write(connection, time.time_ns(), data)

            for topic, kind, message, quality in (
                (topics.DIRECTIVE, bags.DIRECTIVE_TYPE, MotionDirective, RELIABLE),
                (topics.STATUS, bags.STATUS_TYPE, ControllerStatus, STREAM),
            ):
                name = self.resolve_topic_name(topic)
                on_data = partial(store, writer.add_connection(name, kind, typestore=bags.types()))
                self.create_subscription(message, name, on_data, quality, raw=True)
            self.every(_FLUSH_SECONDS, partial(bag_storage.flush, writer))
            end = time.monotonic() + self._seconds
            while not self.stopping.requested and time.monotonic() < end:
                self.spinner.spin_once(0.1)
        if not any(writer.counts.values()):
            shutil.rmtree(self._folder)
            raise MhcError(f"{self._folder}: there was nothing to record: is `mhc up` on?")
        return 0
