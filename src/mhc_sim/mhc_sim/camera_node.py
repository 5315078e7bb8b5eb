"""The simulator node's cameras. An image is drawn only for a subscriber, and in another thread."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import mujoco
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from mhc_core import digit, rotations
from mhc_core.errors import MhcError
from mhc_core.pose import DT, RATE_HZ
from mhc_core.settings import setting
from mhc_ros import frames, messages, topics
from mhc_ros.robot_node import RobotNode
from mhc_sim.cameras import LARGEST, SIZE, Renderer, camera_names, intrinsics
from mhc_sim.models.simulations import Simulations

# MuJoCo's cameras look along -z with y up. An optical frame looks along z with y down.
_OPTICAL = (0.0, 1.0, 0.0, 0.0)


@dataclass(frozen=True)
class CameraSettings:
    camera_width: int = setting(SIZE[0], "Of the images, pixels", (1, LARGEST))
    camera_height: int = setting(SIZE[1], "Of the images, pixels", (1, LARGEST))
    camera_rate: float = setting(10.0, "Images a second at most", (0.1, RATE_HZ))


class _Camera:
    def __init__(self, node: RobotNode, model: mujoco.MjModel, name: str, index: int) -> None:
        self.name, self._model, self._index = name, model, index
        ros_name = re.sub(r"^(?=\d)", "camera_", re.sub("[^A-Za-z0-9]+", "_", name))
        self.frame = f"{ros_name}_optical_frame"
        self.colour = node.create_publisher(Image, f"camera/{ros_name}/image_raw", 2)
        self.depth = node.create_publisher(Image, f"camera/{ros_name}/depth", 2)
        self.info = node.create_publisher(CameraInfo, f"camera/{ros_name}/camera_info", 2)
        self._body = model.body(model.cam_bodyid[index]).name
        fixed = model.cam_mode[index] == mujoco.mjtCamLight.mjCAMLIGHT_FIXED
        self.on_robot = fixed and self._body in digit.LINKS

    def wanted(self) -> bool:
        return any(topic.get_subscription_count() for topic in (self.colour, self.depth, self.info))

    def mount(self) -> TransformStamped:
        position, turn = self._model.cam_pos[self._index], self._model.cam_quat[self._index]
        optical = rotations.multiply(turn, _OPTICAL)
        return messages.transform(frames.frame_of(self._body), self.frame, position, optical)

    def place(self, data: mujoco.MjData) -> TransformStamped:
        turn = rotations.matrix_quaternion(data.cam_xmat[self._index].reshape(3, 3))
        optical = rotations.multiply(turn, _OPTICAL)
        return messages.transform(
            topics.ODOM_FRAME, self.frame, data.cam_xpos[self._index], optical
        )


class CameraTopics:
    def __init__(self, node: RobotNode, robots: Simulations) -> None:
        self._node, self._robots, model = node, robots, robots.model
        settings = node.settings(CameraSettings)
        self._size = settings.camera_width, settings.camera_height
        self._period, self._due = 1 / settings.camera_rate, 0.0
        self._cameras = [_Camera(node, model, *named) for named in camera_names(model).items()]
        node.publish_fixed_frames(camera.mount() for camera in self._cameras if camera.on_robot)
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
            self._robots.batch.get_data(0, self._data)
            self._drawing = self._thread.submit(self._draw, wanted, self._node.stamp)

    def _draw(self, cameras: list[_Camera], stamp: Time) -> None:
        model, data = self._robots.model, self._data
        mujoco.mj_fwdPosition(model, data)
        self._renderer = renderer = self._renderer or Renderer(model, self._size)
        for camera in cameras:
            header = Header(stamp=stamp, frame_id=camera.frame)
            if not camera.on_robot:
                (place := camera.place(data)).header.stamp = stamp
                self._node.transforms.publish(TFMessage(transforms=[place]))
            for topic, draw in ((camera.colour, renderer.colour), (camera.depth, renderer.depth)):
                if topic.get_subscription_count():
                    topic.publish(messages.image(draw(data, camera.name), header))
            pinhole = intrinsics(model, camera.name, self._size)
            camera.info.publish(messages.camera_info(pinhole, self._size, header))

    def close(self) -> None:
        self._thread.submit(lambda: self._renderer and self._renderer.close())
        self._thread.shutdown()
