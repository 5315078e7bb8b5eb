"""The control path in one process, without ROS."""

import numpy as np

from mhc_bench.measure import Rows, at_both_sizes, cost_of, spread, timed
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.digit import MOTORS
from mhc_core.directive import Directive
from mhc_core.robot.kinematics import keypoints, link_frames
from mhc_sim.local import LocalClient
from mhc_teleop.vr.operator import Operator


def start_up() -> Rows:
    for command in ("--help", "up --headless --seconds 0.1"):
        seconds = np.median([cost_of(*command.split()).seconds for _ in range(3)])
        yield f"`mhc {command}`, start to exit", f"{seconds:.2f} s", ""


def control_step() -> Rows:
    """Mixing, clamping, blending and the policy, on the states of a simulated run."""
    digit, clip = LocalClient(), load_clip(find_clip("14_24_wave-traffic"))
    digit.play(clip)
    states = [digit.next_status().state for _ in range(250)]

    def measure(sources: int) -> str:
        controller, seconds = Controller(Policy()), []
        for _ in range(5):
            controller.step(states[0])
            for source in range(sources):
                controller.offer(Directive.playing(clip, source=str(source)))
            seconds += [timed(controller.step, state) for state in states[1:]]
        return spread(seconds)

    yield at_both_sizes("control step, 2 sources", measure, 2)


def vr() -> Rows:
    operator = Operator()

    def follow(step: int) -> None:
        now, sway = step / 50, 0.2 * np.sin(step / 20)
        operator.see_head(np.array([sway / 10, 0, 1.6]), np.array([1.0, 0, 0, 0]), now)
        operator.see_hand("left", np.array([0.35, 0.25, 1.3 + sway]), now)
        operator.see_hand("right", np.array([0.35, -0.25, 1.3 - sway]), now)
        operator.see_controls((0, 0, 0, 0), (step > 2, step > 2, 0, 0), now)
        operator.directive(now)

    yield "VR poses to a directive", spread([timed(follow, step) for step in range(2000)][5:]), ""


def hands() -> Rows:
    digit, misses = LocalClient(), []
    for left, right in np.random.default_rng(0).uniform(
        (0.3, 0.1, 0.15), (0.5, 0.45, 0.65), (20, 2, 3)
    ):
        right[1] *= -1
        digit.reach(left, right, seconds=2).wait()
        angles = dict(zip(MOTORS, digit.status.state.sensors["motor_position"], strict=True))
        misses += list(np.linalg.norm(keypoints(link_frames(angles))[:2] - [left, right], axis=1))
    yield (
        "miss of 40 hand targets",
        f"{1e3 * np.mean(misses):.0f} mm, most {1e3 * max(misses):.0f}",
        "",
    )
