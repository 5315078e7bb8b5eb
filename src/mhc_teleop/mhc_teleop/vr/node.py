"""The VR node: head and hand poses and the thumbsticks become directives."""

import time
from functools import partial

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Joy

from mhc_core import digit
from mhc_core.pose import DT
from mhc_ros import messages, topics
from mhc_ros.node import LATEST, STREAM, serve
from mhc_teleop.input_node import InputNode
from mhc_teleop.vr.operator import BUTTONS, Operator


class VrNode(InputNode):
    def __init__(self) -> None:
        super().__init__("vr")
        meaning = "Of the operator, m; 0 takes the headset's height at the first clutch"
        self._operator = Operator(self.parameter("eye_height", 0.0, meaning, (0, 2.5)))
        self.create_subscription(PoseStamped, topics.VR + "head", self._on_head, LATEST)
        for side in digit.SIDES:
            on_hand = partial(self._on_hand, side)
            self.create_subscription(PoseStamped, f"{topics.VR}{side}_hand", on_hand, LATEST)
        self.create_subscription(Joy, topics.VR + "joy", self._on_controls, STREAM)
        self.every(DT, self._step)
        self._driving = self._stop_held = False

    def _on_head(self, message: PoseStamped) -> None:
        self._operator.see_head(*messages.to_pose(message.pose), time.monotonic())

    def _on_hand(self, side: str, message: PoseStamped) -> None:
        self._operator.see_hand(side, messages.to_pose(message.pose)[0], time.monotonic())

    def _on_controls(self, message: Joy) -> None:
        self._operator.see_controls(message.axes, message.buttons, time.monotonic())
        held = bool(dict(zip(BUTTONS, message.buttons, strict=False)).get("stop"))
        if held and not self._stop_held:
            self.request("stop")
        self._stop_held = held

    def _step(self) -> None:
        directive = self._operator.directive(time.monotonic())
        if directive.names or self._driving:
            self.send(directive)
        self._driving = bool(directive.names)


def main() -> None:
    serve(VrNode)
