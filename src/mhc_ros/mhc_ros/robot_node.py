"""The topics and services that the simulator node and the bridge node have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.publisher import Publisher
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Command, Mode, Report, urdf
from mhc_msgs.msg import PdCommand, RobotState
from mhc_ros import frames, messages, topics
from mhc_ros.node import LATCHED, STREAM, MhcNode


class RobotNode(MhcNode, ABC):
    def __init__(self, name: str, verbs: tuple[str, ...]) -> None:
        super().__init__(name)
        meaning = "Stop after this much of the robot's time, s; 0 runs on"
        self._states_left = self.parameter("seconds", 0.0, meaning, (0, 1e9)) * RATE_HZ or math.inf
        self._states = self.create_publisher(RobotState, topics.STATE, 10)
        self.transforms = self.create_publisher(TFMessage, "/tf", 10)
        self._extras: list[tuple[Publisher, Callable[[Report, Time], Any]]] = [
            (self.create_publisher(JointState, "joint_states", 10), messages.joint_states),
            (self.create_publisher(Imu, "imu", 10), messages.imu),
            (self.create_publisher(Odometry, "odom", 10), messages.odometry),
            (self.transforms, frames.MovingFrames()),
        ]
        description = self.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=urdf.describe()))
        self._fixed = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.publish_fixed_frames(())
        self.create_subscription(PdCommand, topics.COMMAND, self._on_command, STREAM)
        waiting = ReentrantCallbackGroup()  # one that waits for the robot must not hold up a stop
        for verb in verbs:
            on_trigger = partial(self._on_trigger, verb)
            self.create_service(Trigger, topics.TRIGGERS[verb], on_trigger, callback_group=waiting)
        self._announced: tuple[Mode, str] | None = None
        self._alarm = ""
        self.stamp = Time()  # of the latest state
        self.answered = 0  # the sequence number in the latest command

    @abstractmethod
    def accept(self, command: Command) -> None: ...

    @abstractmethod
    async def request(self, verb: str) -> None:
        """Returns once the robot has obeyed, or raises `MhcError`."""

    def now(self) -> Time:
        return self.get_clock().now().to_msg()

    def _on_command(self, message: PdCommand) -> None:
        try:
            self.accept(messages.to_command(message))
            self.answered = message.answers
        except MhcError as error:
            self.warn(str(error))

    async def _on_trigger(
        self, verb: str, _: Trigger.Request, __: Trigger.Response
    ) -> Trigger.Response:
        try:
            await self.request(verb)
        except MhcError as error:
            self.get_logger().warning(f"refused to {verb}: {error}")
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True)

    def publish_fixed_frames(self, more: Iterable[TransformStamped]) -> None:
        self._fixed.publish(TFMessage(transforms=[*frames.fixed_transforms(), *more]))

    def publish_state(self, report: Report) -> None:
        state, self.stamp = report.state, self.now()
        self._states.publish(messages.from_state(state, self.stamp))
        if (state.mode, state.reason) != self._announced:
            self._announced = state.mode, state.reason
            self.get_logger().info(f"{state.mode.name.lower()}: {state.reason}")
        if state.alarm and state.alarm != self._alarm:
            self.get_logger().error(state.alarm)
        self._alarm = state.alarm
        self._states_left -= 1
        if self._states_left <= 0:
            self.stopping.request()

    def publish_extras(self, report: Report) -> None:
        for publisher, convert in self._extras:
            if publisher.get_subscription_count():
                publisher.publish(convert(report, self.stamp))
