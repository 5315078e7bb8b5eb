"""Times the control step, VR, the round trip over ROS, and the stack on one core.

Run it on an idle machine: `python benchmarks/control.py`.
"""

import os
import subprocess
import sys
import time

import numpy as np
import psutil

from mhc_controller.ros import messages
from mhc_controller.ros.client import RosClient
from mhc_controller.stack import Stack
from mhc_controller.vr.operator import Operator
from mhc_core.clip import find_clip, load_clip
from mhc_core.controller import Controller
from mhc_core.digit import MOTORS
from mhc_core.directive import Directive
from mhc_core.kinematics import keypoints, link_frames
from mhc_core.policy import Policy
from mhc_sim.local import LocalClient

SECONDS = 20


def show(name, seconds):
    median, worst = np.percentile(seconds, [50, 99]) * 1e3
    print(f"{name}: {median:.2f} ms at the median, {worst:.2f} ms at the 99th percentile")


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def control_step():
    """Mixing, clamping, blending and the policy, on the states of a run with two sources."""
    digit, clip = LocalClient(), load_clip(find_clip("14_24_wave-traffic"))
    digit.play(clip)
    states = [digit.next_status().state for _ in range(250)]
    controller, seconds = Controller(Policy()), []
    for _ in range(20):
        controller.step(states[0])
        controller.offer(Directive.playing(clip))
        controller.offer(Directive.of(["height"], [0.9] * 250, source="another"))
        seconds += [timed(controller.step, state) for state in states[1:]]
    show("control step", seconds)


def vr_pose():
    operator = Operator()

    def pose_to_message(step):
        now, sway = step / 50, 0.2 * np.sin(step / 20)
        operator.see_head(np.array([sway / 10, 0, 1.6]), np.array([1.0, 0, 0, 0]), now)
        operator.see_hand("left", np.array([0.35, 0.25, 1.3 + sway]), now)
        operator.see_hand("right", np.array([0.35, -0.25, 1.3 - sway]), now)
        operator.see_controls((0, 0, 0, 0), (step > 2, step > 2, 0, 0), now)
        messages.from_directive(operator.directive(now))

    show("VR poses to a directive", [timed(pose_to_message, step) for step in range(2000)][5:])


def hand_targets():
    digit, misses = LocalClient(), []
    rng = np.random.default_rng(0)
    for left, right in rng.uniform((0.3, 0.1, 0.15), (0.5, 0.45, 0.65), (20, 2, 3)):
        right[1] *= -1
        digit.reach(left, right, seconds=2).wait()
        angles = dict(zip(MOTORS, digit.status.state.sensors["motor_position"], strict=True))
        misses += list(np.linalg.norm(keypoints(link_frames(angles))[:2] - [left, right], axis=1))
    print(f"hand targets: off by {np.mean(misses):.3f} m on average, {max(misses):.3f} m at most")


def round_trip():
    """From before the simulator node builds a state message until it has read the command."""
    import rclpy

    from mhc_sim.node import SimulatorNode

    class TimedSimulator(SimulatorNode):
        def publish_state(self, report):
            self.sent = time.perf_counter()
            super().publish_state(report)

        def accept(self, command):
            seconds.append(time.perf_counter() - self.sent)
            super().accept(command)
            if len(seconds) > 50 * SECONDS:
                self.stopping.request()

    seconds, controller = [], subprocess.Popen(Stack().commands()["controller"])
    rclpy.init()
    TimedSimulator().run()
    controller.terminate()
    show("state to command over ROS", seconds)


def one_core():
    command = ["taskset", "-c", "0", sys.executable, "-m", "mhc_core", "up", "--headless"]
    stack = psutil.Popen(command)
    with RosClient(timeout=60) as digit:
        digit.hold(vx=0.5)
        digit.sleep(1)

        def used():
            return sum(sum(node.cpu_times()[:2]) for node in stack.children())

        before, wall = used(), timed(digit.sleep, SECONDS)
        load = (used() - before) / wall
    stack.terminate()
    stack.wait()
    print(f"headless stack on one core: {SECONDS / wall:.3f} of real time, using {load:.0%} of it")


if __name__ == "__main__":
    os.environ.update(Stack().environment())
    for benchmark in (control_step, vr_pose, hand_targets, round_trip, one_core):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            benchmark()
