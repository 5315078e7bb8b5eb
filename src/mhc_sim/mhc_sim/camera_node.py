"""The simulator node's cameras. An image is drawn only for a subscriber, and in another thread."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import mujoco
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from mhc_core.errors import MhcError
from mhc_core.pose import DT, RATE_HZ
from mhc_core.settings import setting
from mhc_ros import messages, topics
from mhc_ros.robot_node import RobotNode
from mhc_sim.cameras import LARGEST, SIZE, Cameras, Renderer, camera_names, intrinsics, mounted_pose
from mhc_sim.models.simulations import Simulations
from mhc_sim.scenes.world import CAMERAS


@dataclass(frozen=True)
class CameraSettings:
    camera_width: int = setting(SIZE[0], "Of the images, pixels", (1, LARGEST))
    camera_height: int = setting(SIZE[1], "Of the images, pixels", (1, LARGEST))
    camera_rate: float = setting(10.0, "Images a second at most", (0.1, RATE_HZ))


class _Camera:
    def __init__(self, node: RobotNode, name: str) -> None:
        self.name = name
        ros_name = re.sub(r"^(?=\d)", "camera_", re.sub("[^A-Za-z0-9]+", "_", name))
        self.frame = f"{ros_name}_optical_frame"
        self.colour = node.create_publisher(Image, f"camera/{ros_name}/image_raw", 2)
        self.depth = node.create_publisher(Image, f"camera/{ros_name}/depth", 2)
        self.info = node.create_publisher(CameraInfo, f"camera/{ros_name}/camera_info", 2)

    def wanted(self) -> bool:
        return any(topic.get_subscription_count() for topic in (self.colour, self.depth, self.info))


class CameraTopics:
    def __init__(self, node: RobotNode, robots: Simulations) -> None:
        self._node, self._robots, model = node, robots, robots.model
        settings = node.settings(CameraSettings)
        self._size = settings.camera_width, settings.camera_height
        self._period, self._due = 1 / settings.camera_rate, 0.0
        self._cameras = [_Camera(node, name) for name in camera_names(model)]
        node.publish_fixed_frames(
            messages.transform(topics.BASE_FRAME, camera.frame, *mounted_pose(camera.name))
            for camera in self._cameras
            if camera.name in CAMERAS
        )
        self._poses = Cameras(robots)
        self._data = mujoco.MjData(model)
        self._thread = ThreadPoolExecutor(1)  # OpenGL stays with the thread that started it
        self._drawing: Future[None] | None = None
        self._renderer: Renderer | None = None

    def offer(self, now: float) -> None:
        """Once a step. While the last images are being drawn, the simulation goes on without."""
        if now < self._due or (self._drawing and not self._drawing.done()):
            return
        self._due = now + self._period - DT / 2
        drawn, self._drawing = self._drawing, None
        try:
            if drawn:
                drawn.result()
        except MhcError as error:
            self._node.warn(str(error))
        if wanted := [camera for camera in self._cameras if camera.wanted()]:
            self._place([camera for camera in wanted if camera.name not in CAMERAS])
            self._robots.batch.get_data(0, self._data)
            self._drawing = self._thread.submit(self._draw, wanted, self._node.stamp)

    def _place(self, cameras: list[_Camera]) -> None:
        for camera in cameras:
            pose = self._poses.optical_pose(camera.name)
            place = messages.transform(topics.ODOM_FRAME, camera.frame, *pose)
            place.header.stamp = self._node.stamp
            self._node.transforms.publish(TFMessage(transforms=[place]))

    def _draw(self, cameras: list[_Camera], stamp: Time) -> None:
        model, data = self._robots.model, self._data
        mujoco.mj_fwdPosition(model, data)
        self._renderer = renderer = self._renderer or Renderer(model, self._size)
        for camera in cameras:
            header = Header(stamp=stamp, frame_id=camera.frame)
            for topic, draw in ((camera.colour, renderer.colour), (camera.depth, renderer.depth)):
                if topic.get_subscription_count():
                    topic.publish(messages.image(draw(data, camera.name), header))
            pinhole = intrinsics(model, camera.name, self._size)
            camera.info.publish(messages.camera_info(pinhole, self._size, header))

    def _release(self) -> None:
        if self._renderer:
            self._renderer.close()

    def close(self) -> None:
        self._thread.submit(self._release)
        self._thread.shutdown()
