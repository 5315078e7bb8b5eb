"""The nodes, as processes that talk over ROS."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import rclpy

from mhc_bench.measure import MHC, Rows, at_both_sizes, cost_of, spread, timed
from mhc_controller.ros.client import RosClient
from mhc_controller.stack import Stack
from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.directive import Directive
from mhc_core.robot import Command, Report
from mhc_msgs.msg import MotionDirective
from mhc_ros import bags, messages, topics
from mhc_ros.node import RELIABLE
from mhc_sim.node import SimulatorNode

_SECONDS = 10


class _TimedSimulator(SimulatorNode):
    """Times from before it builds a state message until it has read the command."""

    def __init__(self, sources: int) -> None:
        super().__init__()
        self.trips: list[float] = []
        self._output = self.create_publisher(MotionDirective, topics.DIRECTIVE, RELIABLE)
        directives = (Directive.holding({"vx": 0.3}, str(source)) for source in range(sources))
        self._directives = list(map(messages.from_directive, directives))

    def publish_state(self, report: Report) -> None:
        self._sent = time.perf_counter()
        super().publish_state(report)

    def accept(self, command: Command) -> None:
        self.trips.append(time.perf_counter() - self._sent)
        super().accept(command)
        for directive in self._directives:
            self._output.publish(directive)
        if len(self.trips) > pose.RATE_HZ * _SECONDS:
            self.stopping.request()


def latency() -> Rows:
    def measure(sources: int) -> str:
        with subprocess.Popen(Stack().commands()["controller"]) as controller:
            rclpy.init()
            try:
                (node := _TimedSimulator(sources)).run()
                node.destroy_node()
            finally:
                controller.terminate()
                rclpy.try_shutdown()
        return spread(node.trips)

    yield at_both_sizes("state to command over ROS, 1 source at 50 Hz", measure, 1)


def one_core() -> Rows:
    core = str(psutil.Process().cpu_affinity()[0])
    with psutil.Popen(["taskset", "-c", core, *MHC, "up", "--headless"]) as stack:

        def used() -> float:
            return float(sum(sum(node.cpu_times()[:2]) for node in stack.children()))

        try:
            with RosClient(timeout=60) as digit:
                digit.hold(vx=0.5)
                digit.sleep(1)
                before, wall = used(), timed(digit.sleep, _SECONDS)
                load = (used() - before) / wall
        finally:
            stack.terminate()
    yield "headless stack on one core", f"{_SECONDS / wall:.3f} of real time, {load:.0%} busy", ""


def replay() -> Rows:
    def measure(seconds: int) -> str:
        heard: list[float] = []
        with TemporaryDirectory() as folder, RosClient(await_controller=False) as listener:
            clip, bag = Clip.of(np.tile(pose.REST, (seconds * pose.RATE_HZ, 1))), Path(folder) / "b"
            bags.write_clip(clip, bag, "mcap")
            listener.node.create_subscription(
                MotionDirective,
                topics.DIRECTIVE,
                lambda _: heard.append(time.monotonic()),
                RELIABLE,
            )
            cost_of("replay", bag)
            due = [recorded for _, _, recorded, _ in bags.read(bag, bags.INPUT_TYPES)]
        if len(heard) != len(due):
            return f"{len(heard)} of {len(due)} messages arrived"
        lags = np.subtract(heard, due)
        return spread(np.abs(lags - np.median(lags)))

    yield at_both_sizes("timing error of `mhc replay`, 3 s", measure, 3)
