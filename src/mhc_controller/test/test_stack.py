"""The nodes as separate processes, over real rclpy."""

import os
import signal
from itertools import groupby

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage

from mhc_controller.ros.client import RosClient
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_msgs.msg import MotionDirective, RobotState
from mhc_ros.connection import Connection
from mhc_ros.environment import RANGE
from ros_helpers import await_mode, engage, listen, repeat

pytestmark = pytest.mark.real_time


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
    assert "guard: height" in up.output()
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


@pytest.mark.parametrize("ending", ["the launcher is killed", "Ctrl-C reaches every node at once"])
def test_however_it_ends_the_robot_is_handed_back_standing_and_no_node_is_left(
    spawn, digit, eventually, ending
):
    up = spawn("mhc", "up", "--headless", "--robot", "emulator")
    await_mode(digit, Mode.IDLE)
    engage(digit)
    states = listen(digit, RobotState, "digit/state")
    digit.hold(vx=0.3)
    digit.sleep(1)
    processes = psutil.Process(up.pid).children(recursive=True)
    if "killed" in ending:
        up.kill()
    else:
        for process in processes:
            process.send_signal(signal.SIGINT)
    eventually(lambda: not any(map(is_alive, processes)))
    modes = [Mode(mode) for mode, _ in groupby(state.mode for state in states)]
    assert modes == [Mode.ENGAGED, Mode.DISENGAGING, Mode.IDLE], states[-1].reason
    # The controller stayed until the end: no watchdog cut the stand short.
    assert states[-1].reason == "disengaged" and "Traceback" not in up.output()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_node_that_dies_fails_the_run(spawn, digit):
    up = spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    next(node for node in psutil.Process(up.pid).children() if "teleop" in node.cmdline()).kill()
    assert up.wait(30) == 1 and "the teleop ended with status -9" in up.output()


def test_a_client_listens_on_loopback_alone(digit):
    # Higher ports are the system's, for sockets that only send.
    sockets = [one.laddr for one in psutil.Process().net_connections("udp")]
    assert {address.ip for address in sockets if address.port < 32768} == {"127.0.0.1"}


def test_a_client_stays_on_this_host_whatever_ros_has_set(monkeypatch):
    seen = []
    monkeypatch.setattr(os, "environ", {RANGE: "SUBNET"})  # an environment that ROS never sees
    monkeypatch.setattr(Connection, "__init__", lambda *_, **__: seen.append(os.environ[RANGE]))
    for network in (False, True):
        RosClient(await_controller=False, network=network)
    assert seen == ["LOCALHOST", "SUBNET"] and os.environ == {RANGE: "SUBNET"}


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
