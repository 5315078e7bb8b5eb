"""The simulator node: the full model in real time, on the same topics as the bridge."""

import time
from pathlib import Path

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseArray
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_core.pacing import Pacer
from mhc_core.pose import DT
from mhc_core.robot import Command, Report
from mhc_msgs.srv import Push
from mhc_ros import messages, topics
from mhc_ros.node import serve
from mhc_ros.robot_node import RobotNode
from mhc_sim.camera_node import CameraTopics
from mhc_sim.models.variant import STOCK, Variant
from mhc_sim.simulator import Simulator

# On a busy machine the simulation waits this long for a command, rather than running on without.
_PATIENCE_SECONDS = 1.0
_FAR = (-1e4, 1e4)


class SimulatorNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("simulator", tuple(topics.TRIGGERS))
        scene = self.parameter("scene", "", "An MJCF file with no robot in it; none is a floor")
        start = (
            self.parameter("start_x", 0.0, "Where the robot stands at first, m", _FAR),
            self.parameter("start_y", 0.0, "Where the robot stands at first, m", _FAR),
            self.parameter("start_yaw", 0.0, "Which way it faces at first, rad", _FAR),
        )
        policy = self.parameter("policy", "", "Simulate the robot that this was trained for")
        variant = Variant.of(Policy(policy)) if policy else STOCK
        self._simulator = Simulator(Path(scene) if scene else None, start, variant=variant)
        self._clock_topic = self.create_publisher(Clock, "/clock", 10)
        self._scene_topic = self.create_publisher(PoseArray, topics.SCENE, 10)
        self._cameras = CameraTopics(self, self._simulator.robots)
        self.create_service(Push, topics.PUSH, self._on_push)

    def accept(self, command: Command) -> None:
        self._simulator.accept(command)

    async def request(self, verb: str) -> None:
        self._simulator.request(verb)

    def _simulated_time(self) -> Time:
        return messages.to_time(self._simulator.time + DT)  # to ROS, zero means no time at all

    def now(self) -> Time:
        """The node's own clock would hear of this step only after it."""
        simulated = self.get_parameter("use_sim_time").value
        return self._simulated_time() if simulated else super().now()

    def _on_push(self, request: Push.Request, _: Push.Response) -> Push.Response:
        try:
            self._simulator.push(request.forward, request.left)
        except MhcError as error:
            return Push.Response(success=False, message=str(error))
        return Push.Response(success=True)

    def _await_answer(self, sequence: int) -> None:
        patient = self.answered == sequence - 1
        deadline = time.monotonic() + (_PATIENCE_SECONDS if patient else DT / 2)
        while self.answered != sequence and (left := deadline - time.monotonic()) > 0:
            self.spinner.spin_once(left)

    def publish_extras(self, report: Report) -> None:
        if self._clock_topic.get_subscription_count():
            self._clock_topic.publish(Clock(clock=self._simulated_time()))
        super().publish_extras(report)
        if report.state.sequence % 2 and self._scene_topic.get_subscription_count():
            poses = [messages.from_pose(row[:3], row[3:]) for row in self._simulator.scene_poses()]
            header = Header(stamp=self.stamp, frame_id=topics.ODOM_FRAME)
            self._scene_topic.publish(PoseArray(header=header, poses=poses))
        self._cameras.offer(self._simulator.time)

    def run(self) -> int:
        pacer = Pacer(DT)
        while not self.stopping.requested:
            report = self._simulator.report()
            self.publish_state(report)
            self._await_answer(report.state.sequence)
            self.publish_extras(report)
            self._simulator.advance()
            pacer.advance()
            time.sleep(pacer.remaining())
        self._cameras.close()
        if self._simulator.has_fallen:
            raise MhcError("the robot fell")
        return 0


def main() -> None:
    serve(SimulatorNode)
