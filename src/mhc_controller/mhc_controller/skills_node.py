"""The skills node: the Python API's calls as ROS actions, and RViz's `goal_pose`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from mhc_core import pose, rotations
from mhc_core.client import Client
from mhc_core.errors import MhcError
from mhc_core.motion import Motion
from mhc_core.skills.skill import Skill
from mhc_msgs.action import GoTo, Pick, Place, Play, Reach
from mhc_ros import messages, topics
from mhc_ros.connection import Connection
from mhc_ros.node import RELIABLE, MhcNode, serve

_FEEDBACK_SECONDS, _SILENT_SECONDS = 0.1, 3.0
_FRAMES = {topics.ODOM_FRAME: "world", topics.BASE_FRAME: "base"}
_PARTS = {**pose.LIMBS, "arms": pose.ARMS, "legs": pose.LEGS, "root": pose.ROOT_MASK}


def _reach(digit: Client, goal: Reach.Goal) -> Motion:
    if goal.frame not in _FRAMES:
        raise MhcError(f"frame is {goal.frame!r}; valid: {', '.join(_FRAMES)}")
    left, right = list(goal.left) or None, list(goal.right) or None
    return digit.reach(left, right, goal.seconds or math.inf, _FRAMES[goal.frame])


def _mask(names: Sequence[str]) -> np.ndarray:
    masks = [_PARTS[name] if name in _PARTS else pose.mask_of([name]) for name in names]
    return np.any(masks, axis=0) if masks else np.ones(pose.SIZE, bool)


_ACTIONS: dict[str, tuple[Any, Callable[[Client, Any], Motion]]] = {
    "mhc/go_to": (GoTo, lambda digit, goal: digit.go_to(goal.x, goal.y, goal.yaw)),
    "mhc/reach": (Reach, _reach),
    "mhc/play": (Play, lambda digit, goal: digit.play(goal.clip, _mask(goal.only), goal.loop)),
    "mhc/pick": (Pick, lambda digit, goal: digit.pick(goal.center, goal.size, goal.yaw)),
    "mhc/place": (Place, lambda digit, goal: digit.place(goal.center, goal.yaw)),
}


def _feedback(kind: Any, motion: Motion) -> Any:
    if kind is Play:
        return Play.Feedback(seconds=motion.steps * pose.DT)
    if isinstance(motion, Skill):
        return kind.Feedback(stage=motion.stage, remaining=motion.remaining)
    return kind.Feedback(stage="holding", remaining=math.nan)


class SkillsNode(MhcNode):
    """One client serves every goal, because the client that picked a box is what holds it."""

    def __init__(self) -> None:
        super().__init__("skills")
        self._digit = Connection(self.get_namespace(), await_controller=False)
        self._ticks: list[Future] = []
        self.every(_FEEDBACK_SECONDS, self._tick)
        group = ReentrantCallbackGroup()  # goals run side by side
        for name, (kind, start) in _ACTIONS.items():
            execute, cancel = partial(self._execute, kind, start), lambda _: CancelResponse.ACCEPT
            ActionServer(self, kind, name, execute, cancel_callback=cancel, callback_group=group)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal_pose, RELIABLE)

    def _tick(self) -> None:
        while self._ticks:
            self._ticks.pop().set_result(None)

    def _require_the_stack(self) -> None:
        if self.stopping.requested:
            raise MhcError("the stack is shutting down")
        if self._digit.silence() > _SILENT_SECONDS:
            raise MhcError(f"nothing on {topics.STATUS}: are the robot and the controller up?")

    async def _follow(self, start: Callable[[], Motion], watch: Callable[[Motion], None]) -> None:
        """Raises `MhcError` unless the motion meets its goal. `watch` may end it in that way."""
        self._require_the_stack()
        motion = start()
        try:
            while not motion.done:
                self._require_the_stack()
                watch(motion)
                self._ticks.append(tick := Future(executor=self.spinner))
                await tick
        except MhcError:
            motion.cancel()
            raise
        motion.wait()

    async def _execute(
        self, kind: Any, start: Callable[[Client, Any], Motion], goal: ServerGoalHandle
    ) -> Any:
        def watch(motion: Motion) -> None:
            if goal.is_cancel_requested:
                raise MhcError("cancelled")
            goal.publish_feedback(_feedback(kind, motion))

        try:
            await self._follow(partial(start, self._digit, goal.request), watch)
        except MhcError as error:
            (goal.canceled if goal.is_cancel_requested else goal.abort)()
            return kind.Result(success=False, message=str(error))
        goal.succeed()
        return kind.Result(success=True)

    def _on_goal_pose(self, message: PoseStamped) -> None:
        self.spinner.create_task(self._go_to_pose, message)

    async def _go_to_pose(self, message: PoseStamped) -> None:
        (x, y, _), orientation = messages.to_pose(message.pose)
        yaw = rotations.matrix_attitude(rotations.quaternion_matrix(orientation))[2]
        try:
            if (frame := message.header.frame_id) not in ("", topics.ODOM_FRAME):
                raise MhcError(f"it is in the frame {frame!r}; valid: {topics.ODOM_FRAME}")
            await self._follow(partial(self._digit.go_to, x, y, yaw), lambda _: None)
        except MhcError as error:
            self.get_logger().warning(f"goal_pose: {error}")
        else:
            self.get_logger().info("goal_pose: arrived")

    def run(self) -> int:
        with self._digit:
            super().run()
            while self._ticks:  # so that every goal that is still running gets its result
                self._tick()
                for _ in range(10):
                    self.spinner.spin_once(0.01)
        return 0


def main() -> None:
    serve(SkillsNode)
