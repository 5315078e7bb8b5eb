"""The simulator node: the full model in real time, on the same topics as the bridge."""

import time

from mhc_core.errors import MhcError
from mhc_core.pacing import Pacer
from mhc_core.pose import DT
from mhc_core.robot import Command
from mhc_msgs.srv import Push
from mhc_ros import topics
from mhc_ros.node import serve
from mhc_ros.robot_node import RobotNode
from mhc_sim.simulator import Simulator

# On a busy machine the simulation waits this long for a command, rather than running on without.
_PATIENCE_SECONDS = 1.0


class SimulatorNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("simulator", tuple(topics.TRIGGERS))
        self._simulator = Simulator()
        self.create_service(Push, topics.PUSH, self._on_push)

    def accept(self, command: Command) -> None:
        self._simulator.accept(command)

    def request(self, verb: str) -> None:
        self._simulator.request(verb)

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
        if self._simulator.has_fallen:
            raise MhcError("the robot fell")
        return 0


def main() -> None:
    serve(SimulatorNode)


if __name__ == "__main__":
    main()
