"""The nodes as separate processes, over real rclpy."""

import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_msgs.msg import MotionDirective
from ros_helpers import await_mode, listen, repeat


def test_the_main_job(spawn, digit, eventually):
    up = spawn("mhc", "up", "--headless")
    kinds = {"odom": Odometry, "imu": Imu, "joint_states": JointState, "/tf": TFMessage}
    heard = {topic: listen(digit, kind, topic) for topic, kind in kinds.items()}
    diagnostics, odom = listen(digit, DiagnosticArray, "/diagnostics"), heard["odom"]
    await_mode(digit, Mode.ENGAGED)
    repeat(digit, "mhc/directive", lambda: MotionDirective(names=["speed"], values=[1.0]), 0.3)
    repeat(digit, "mhc/directive", lambda: MotionDirective(names=["vx"], values=[0.5]), 4.5)
    assert np.mean([m.twist.twist.linear.x for m in odom[-100:]]) == pytest.approx(0.5, abs=0.1)
    assert odom[-1].pose.pose.position.x > 1.5
    digit.sleep(1.9)
    del heard["joint_states"][:]
    digit.sleep(0.5)
    assert np.abs([message.velocity[:20] for message in heard["joint_states"]]).max() < 0.3
    assert heard["imu"][-1].linear_acceleration.z == pytest.approx(9.8, abs=1)
    assert heard["/tf"][-1].transforms[0].transform.translation.z == pytest.approx(0.98, abs=0.03)
    assert "unknown field 'speed'; valid fields: left_hip_roll" in up.output()
    repeat(digit, "mhc/directive", lambda: MotionDirective(names=["height"], values=[3.0]), 1.5)
    assert "hardware limits: height" in up.output()
    assert {"step_ms_max", "state_age_s", "sources"} <= {
        v.key for v in diagnostics[-1].status[0].values
    }
    up.send_signal(signal.SIGINT)
    assert up.wait(20) == 0 and "Traceback" not in up.output()


def test_a_fall_fails_the_run_even_after_a_reset(spawn, digit):
    up = spawn("mhc", "up", "--port", "18091")
    await_mode(digit, Mode.ENGAGED)
    with pytest.raises(MhcError, match="up to 500"):
        digit.push(1000, 0)
    digit.push(450, 0)
    await_mode(digit, Mode.STOPPED)
    digit.request("reset")
    await_mode(digit, Mode.ENGAGED)
    up.terminate()
    assert up.wait(30) == 1 and "the robot fell" in up.output()


@pytest.mark.parametrize("robot", ["sim", "emulator"])
def test_up_ends_well_when_its_time_is_up(spawn, robot):
    up = spawn("mhc", "up", "--headless", "--seconds", "2", "--robot", robot)
    assert up.wait(60) == 0 and "not engaged yet" in up.output()


def test_a_second_stack_is_refused_and_the_first_carries_on(spawn, digit):
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    second = spawn("mhc", "up", "--headless", "--robot", "emulator")
    assert second.wait(60) == 1 and "already up" in second.output()
    digit.hold(0.5, height=0.9).wait()
    assert digit.status.state.mode == Mode.ENGAGED


def test_a_bad_policy_is_refused_at_the_start(spawn):
    up = spawn("mhc", "up", "--headless", "--policy", __file__)
    assert up.wait(60) == 1 and "not an ONNX model" in up.output()
    assert "Traceback" not in up.output()


def test_every_python_example_in_the_docs_runs(spawn, digit):
    root = Path(__file__).parents[3]
    pages = "".join(path.read_text() for path in (root / "README.md", *root.glob("docs/*.md")))
    examples = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    assert len(examples) >= 2
    for example in examples:
        assert spawn(sys.executable, "-c", example).wait(60) == 0, example
    assert digit.status.state.position[0] > 0.3


def test_a_client_keeps_listening_when_a_publisher_goes_at_a_bad_time(digit, eventually):
    heard, doomed = listen(digit, Twist, "echo"), digit.node.create_publisher(Twist, "doomed", 1)
    event = doomed.event_handlers[0]

    def destroy_first(wait_set, add=event.add_to_wait_set):
        digit.node.destroy_publisher(doomed)
        add(wait_set)

    event.add_to_wait_set = destroy_first
    eventually(lambda: doomed not in digit.node.publishers)
    publisher = digit.node.create_publisher(Twist, "echo", 1)
    assert eventually(lambda: publisher.publish(Twist()) or heard, seconds=5)


def test_launch_arguments_are_the_flags_of_up():
    defaults = {name: str(value) for name, value in vars(Stack()).items()}
    assert Stack.from_texts(defaults) == Stack()
    assert Stack.from_texts(defaults | {"headless": "true", "seconds": "3"}) == Stack(
        headless=True, seconds=3
    )
    with pytest.raises(MhcError, match="vr is 'maybe'"):
        Stack.from_texts(defaults | {"vr": "maybe"})
