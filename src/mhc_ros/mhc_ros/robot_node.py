"""The topics and services that the simulator node and the bridge node have in common."""

import math
from abc import ABC, abstractmethod
from functools import partial

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Command, Mode, Report
from mhc_msgs.msg import PdCommand, RobotState
from mhc_ros import messages, topics
from mhc_ros.node import STREAM, MhcNode


def _tf(report: Report, stamp: object) -> TFMessage:
    return TFMessage(transforms=[messages.base_transform(report, stamp)])


class RobotNode(MhcNode, ABC):
    def __init__(self, name: str, verbs: tuple[str, ...]) -> None:
        super().__init__(name)
        self._states_left = self.parameter("seconds", 0.0) * RATE_HZ or math.inf
        self._states = self.create_publisher(RobotState, topics.STATE, 10)
        self._extras = [
            (self.create_publisher(JointState, "joint_states", 10), messages.joint_states),
            (self.create_publisher(Imu, "imu", 10), messages.imu),
            (self.create_publisher(Odometry, "odom", 10), messages.odometry),
            (self.create_publisher(TFMessage, "/tf", 10), _tf),
        ]
        self.create_subscription(PdCommand, topics.COMMAND, self._on_command, STREAM)
        for verb in verbs:
            self.create_service(Trigger, topics.TRIGGERS[verb], partial(self._on_trigger, verb))
        self._announced: tuple[Mode, str] | None = None
        self.answered = 0  # the sequence number in the latest command

    @abstractmethod
    def accept(self, command: Command) -> None: ...

    @abstractmethod
    def request(self, verb: str) -> None: ...

    def _on_command(self, message: PdCommand) -> None:
        try:
            self.accept(messages.to_command(message))
            self.answered = message.answers
        except MhcError as error:
            self.warn(str(error))

    def _on_trigger(self, verb: str, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        try:
            self.request(verb)
        except MhcError as error:
            self.get_logger().warning(f"refused to {verb}: {error}")
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True)

    def publish_state(self, report: Report) -> None:
        state, self._stamp = report.state, self.get_clock().now().to_msg()
        self._states.publish(messages.from_state(state, self._stamp))
        if (state.mode, state.reason) != self._announced:
            self._announced = state.mode, state.reason
            self.get_logger().info(f"{state.mode.name.lower()}: {state.reason}")
        self._states_left -= 1
        if self._states_left <= 0:
            self.stopping.request()

    def publish_extras(self, report: Report) -> None:
        for publisher, convert in self._extras:
            if publisher.get_subscription_count():
                publisher.publish(convert(report, self._stamp))
