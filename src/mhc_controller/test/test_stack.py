"""The nodes as separate processes, over real rclpy."""

import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState, Joy
from tf2_msgs.msg import TFMessage

from mhc_controller.ros.client import RosClient
from mhc_controller.stack import Stack
from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_msgs.msg import MotionDirective


@pytest.fixture
def digit():
    with RosClient(timeout=30, await_controller=False) as client:
        yield client


def await_mode(digit, mode):
    assert any(digit.next_status().state.mode == mode for _ in range(500)), digit.status.state


def engage(digit):
    """We may hear the controller before the bridge does, since each pair of nodes meets alone."""
    for _ in range(100):
        try:
            digit.request("engage")
            return await_mode(digit, Mode.ENGAGED)
        except MhcError as error:
            assert "no controller is answering" in str(error)
            digit.sleep(0.1)
    pytest.fail("the bridge never heard the controller")


def listen(digit, kind, topic):
    received = []
    digit.node.create_subscription(kind, topic, received.append, 10)
    return received


def repeat(digit, topic, make, seconds):
    """Publishes ten times a second of the robot's time, once somebody listens."""
    publisher = digit.node.create_publisher(type(make()), topic, 10)
    assert any(digit.next_status() and publisher.get_subscription_count() for _ in range(500))
    for _ in range(round(10 * seconds)):
        publisher.publish(make())
        digit.sleep(0.1)
    digit.node.destroy_publisher(publisher)


def target(digit, field):
    return digit.status.target[pose.INDEX[field]]


def pad(digit, *buttons, forward=0.0, age=0):
    message = Joy(
        axes=[0.0, forward, 0.0, 0.0, 0.0, 0.0], buttons=[int(i in buttons) for i in range(15)]
    )
    message.header.stamp = digit.node.get_clock().now().to_msg()
    message.header.stamp.sec -= age
    return message


def press(digit, *chords, **options):
    """Each chord of buttons in turn, for 0.3 s."""
    queue = [chord for chord in chords for _ in range(3)]
    queue.insert(0, ())
    repeat(digit, "joy", lambda: pad(digit, *queue.pop(0), **options), 0.3 * len(chords))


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


def test_every_input_reaches_the_robot(spawn, digit, tmp_path, eventually):
    spawn("mhc", "up", "--headless", "--vr")
    await_mode(digit, Mode.ENGAGED)
    twist, stamped = Twist(), TwistStamped()
    twist.linear.x, stamped.twist.angular.z = 0.25, 0.5
    with RosClient() as another:  # one node cannot publish a topic with two types
        repeat(another, "cmd_vel", lambda: twist, 0.6)
        assert target(another, "vx") == 0.25
    repeat(digit, "cmd_vel", lambda: stamped, 1.0)
    assert (target(digit, "vx"), target(digit, "turn_rate")) == (0, 0.5)

    walking = digit.hold(vx=0.3)
    press(digit, (), (9,), (9,))
    assert "joystick" in digit.status.sources and target(digit, "vx") == 0
    digit.sleep(1)
    assert "joystick" not in digit.status.sources
    walking.cancel()

    poses = {
        part: digit.node.create_publisher(PoseStamped, f"vr/{part}", 10)
        for part in ("head", "left_hand")
    }
    ticks = iter(range(100))

    def headset():
        tick = next(ticks)
        for publisher, height in zip(poses.values(), (1.6, 1.3), strict=True):
            message = PoseStamped()
            message.pose.position.x, message.pose.position.z = (1.6 - height) + 1e-4 * tick, height
            publisher.publish(message)
        return Joy(axes=[0.0] * 4, buttons=[int(tick > 5), 0, 0, 0])

    repeat(digit, "vr/joy", headset, 1.2)
    assert "vr" in digit.status.sources and digit.status.mask[pose.INDEX["left_elbow"]]

    recorder = spawn("mhc", "record", "--out", tmp_path / "run")
    assert spawn("mhc", "bag", "wave", "--out", tmp_path / "bag").wait() == 0
    player = spawn("mhc", "replay", tmp_path / "bag", "--loop")
    eventually(lambda: "bag" in digit.status.sources)
    digit.sleep(2)
    player.send_signal(signal.SIGSTOP)
    eventually(lambda: not digit.status.sources)
    player.send_signal(signal.SIGCONT)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0
    plotter = spawn("mhc", "plot", tmp_path / "run", "--out", tmp_path / "run.png")
    assert plotter.wait() == 0 and "mpjpe_m" in plotter.output()
    assert (tmp_path / "run.png").stat().st_size > 50_000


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


@pytest.fixture
def hardware(spawn, emulator, digit):
    """The real robot's nodes, each in our hands, on the emulator."""
    endpoint = emulator.endpoint
    commands = Stack("digit", endpoint.address, endpoint.library, headless=True).commands()
    for port in ("send_port", "listen_port", "json_port"):
        commands["bridge"] += ["-p", f"{port}:={getattr(endpoint, port)}"]
    nodes = {name: spawn(*command) for name, command in commands.items()}
    await_mode(digit, Mode.IDLE)
    return nodes


def test_nodes_keep_off_shared_memory_and_listen_on_loopback(hardware, digit, eventually):
    for name, node in hardware.items():
        eventually(lambda name=name: name in digit.node.get_node_names())
        process = psutil.Process(node.pid)
        assert not [part.path for part in process.memory_maps() if "/shm/fastrtps" in part.path]
        # Higher ports are the system's, for sockets that only send.
        listening = {s.laddr.ip for s in process.net_connections("udp") if s.laddr.port < 32768}
        assert listening == {"127.0.0.1"}
        assert process.rlimit(psutil.RLIMIT_FSIZE) == psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
        assert "SHM" not in node.output()
    assert eventually(
        lambda: all(f.stat().st_size != 1 for f in Path("/dev/shm").glob("fastrtps*"))
    )


def test_only_a_live_operator_engages_and_only_when_alone(
    hardware, emulator, digit, spawn, eventually
):
    press(digit, (), (9,), (9, 6), age=60)
    assert emulator.modes() == [] and "old stamp" in hardware["teleop"].output()
    rival = spawn(*Stack().commands()["simulator"])
    eventually(lambda: digit.node.count_publishers("digit/state") == 2)
    time.sleep(1)
    with suppress(MhcError):  # both offer the service, and either may answer first
        digit.request("engage")
    eventually(lambda: "refused to engage: two robots" in hardware["bridge"].output())
    rival.terminate()
    rival.wait()
    digit.sleep(1)
    press(digit, (), (9,), (9, 6))
    await_mode(digit, Mode.ENGAGED)
    digit.play("wave").wait()
    press(digit, (), (1,))
    await_mode(digit, Mode.STOPPED)
    assert emulator.modes() == [("low-level-api", "request"), ("damping", "request")]


@pytest.mark.parametrize(
    ("node", "number"),
    [("bridge", signal.SIGINT), ("bridge", signal.SIGKILL), ("controller", signal.SIGKILL)],
)
def test_the_robot_is_handed_back_when_a_node_ends(
    hardware, emulator, digit, eventually, node, number
):
    engage(digit)
    digit.hold(vx=0.3)
    digit.sleep(1)
    fast_loop = psutil.Process(hardware["bridge"].pid).children()[0]
    hardware[node].send_signal(number)
    eventually(lambda: len(emulator.modes()) == 2)
    time.sleep(1)
    assert emulator.modes()[1] == ("locomotion", "request") and not emulator.log()["has_fallen"]
    if node == "bridge":
        eventually(lambda: not fast_loop.is_running() or fast_loop.status() == "zombie")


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


def test_a_second_controller_ends_the_engagement(hardware, emulator, digit, spawn, eventually):
    engage(digit)
    spawn(*Stack().commands()["controller"])
    eventually(lambda: len(emulator.modes()) == 2)
    assert emulator.modes()[1] == ("locomotion", "request")
    eventually(lambda: digit.node.count_publishers("digit/command") == 2)
    time.sleep(1)
    with pytest.raises(MhcError, match="two controllers"):
        digit.request("engage")
