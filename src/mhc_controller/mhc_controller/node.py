"""The controller node: answers each state of the robot with a command."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_srvs.srv import Trigger

from mhc_core import pose
from mhc_core.control.controller import Controller, HardwareLimits
from mhc_core.control.policy import Policy
from mhc_core.control.safety import DISENGAGE_TIMEOUT
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, State, Status
from mhc_msgs.msg import ControllerStatus, MotionDirective, PdCommand, RobotState
from mhc_ros import messages, topics
from mhc_ros.node import LATEST, RELIABLE, MhcNode, serve
from mhc_ros.one_robot import SILENT_SECONDS, OneRobot
from mhc_ros.priority import CONTROL_LOOP, take_priority

_HAND_BACK_SECONDS = 2.0


class ControllerNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("controller")
        policy = self.parameter("policy", "", "A policy file, or the name of a shipped one")
        limits = self.settings(HardwareLimits, on_change=self._on_limits)
        self._controller = Controller(Policy(policy or "default"), limits)
        self._limited = np.zeros(pose.SIZE, bool)  # since the last report
        self._status: Status | None = None
        self._robot, self._heard = OneRobot(), time.monotonic()
        self._step_seconds: list[float] = []
        self._commands = self.create_publisher(PdCommand, topics.COMMAND, LATEST)
        self._statuses = self.create_publisher(ControllerStatus, topics.STATUS, 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(RobotState, topics.STATE, self._on_state, LATEST)
        self.create_subscription(MotionDirective, topics.DIRECTIVE, self._on_directive, RELIABLE)
        self._disengage = self.create_client(Trigger, topics.TRIGGERS["disengage"])
        self.every(1.0, self._report)

    def _on_limits(self, limits: HardwareLimits) -> None:
        self._controller.limits = limits

    def _live_state(self) -> State | None:
        live = time.monotonic() - self._heard < SILENT_SECONDS
        return self._status.state if self._status and live else None

    def _on_directive(self, message: MotionDirective) -> None:
        try:
            if not self._live_state():
                raise MhcError("there is no state from a robot")
            self._controller.offer(Directive.from_message(message))
        except MhcError as error:
            self._controller.refuse(message.source, str(error))
            text = f"rejected a directive from {message.source[:80]!r}: {error}"
            self.get_logger().error(text, throttle_duration_sec=0.2)

    def _on_state(self, message: RobotState) -> None:
        now = time.monotonic()
        if not self._robot.admits(message.sequence, now):
            self.warn(f"ignoring a second robot, or a recording, on {topics.STATE}")
            return
        command, self._status = self._controller.step(State.from_message(message))
        self._commands.publish(messages.from_command(command))
        self._heard = now
        self._limited |= self._status.limited
        self._step_seconds.append(time.monotonic() - now)
        if self._statuses.get_subscription_count():
            self._statuses.publish(messages.from_status(self._status, message))

    def _report(self) -> None:
        age, steps = time.monotonic() - self._heard, self._step_seconds
        if clamped := ", ".join(np.array(pose.FIELDS)[self._limited]):
            self.warn(f"changed by a limit or the self-collision guard: {clamped}")
        values = {
            "steps": str(len(steps)),
            "step_ms_median": f"{np.median(steps or [0]) * 1e3:.2f}",
            "step_ms_max": f"{max(steps, default=0) * 1e3:.2f}",
            "state_age_s": f"{age:.3f}",
            "sources": ", ".join(self._status.sources if self._status else ()),
            "clamped": clamped,
        }
        level, summary = DiagnosticStatus.STALE, "no state from the robot"
        if state := self._live_state():
            trouble = state.alarm or state.mode == Mode.STOPPED
            level = DiagnosticStatus.ERROR if trouble else DiagnosticStatus.OK
            summary = state.alarm or f"{state.mode.name.lower()}: {state.reason}"
        pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
        status = DiagnosticStatus(
            level=level, name="mhc: controller", message=summary, values=pairs
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        self._step_seconds, self._limited[:] = [], False

    def _holds_up_a_robot(self) -> bool:
        state = self._live_state()
        return bool(state and state.hardware and state.mode.driven)

    def run(self) -> int:
        """A real robot needs the controller until it stands and has been handed back."""
        take_priority(CONTROL_LOOP)
        super().run()
        if self._holds_up_a_robot():
            self._disengage.call_async(Trigger.Request())
        deadline = time.monotonic() + DISENGAGE_TIMEOUT + _HAND_BACK_SECONDS
        while self._holds_up_a_robot() and time.monotonic() < deadline:
            self.spinner.spin_once(0.02)
        return 0


def main() -> None:
    serve(ControllerNode)
