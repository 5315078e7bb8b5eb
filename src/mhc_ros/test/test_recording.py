"""Recording and replay, over real rclpy."""

import signal

import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from rclpy.serialization import serialize_message
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from mhc_core.robot import Mode
from mhc_msgs.msg import ControllerStatus
from mhc_ros import bag_storage, bags
from mhc_ros.node import LATCHED
from ros_helpers import await_mode, listen


def test_a_bag_is_replayed_recorded_and_plotted(spawn, digit, tmp_path, eventually):
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    recorder = spawn("mhc", "record", "--out", tmp_path / "run")
    victim = spawn("mhc", "record", "--out", tmp_path / "killed")
    assert spawn("mhc", "bag", "wave", "--out", tmp_path / "bag").wait() == 0
    player = spawn("mhc", "replay", tmp_path / "bag", "--loop")
    eventually(lambda: "bag" in digit.status.sources)
    digit.sleep(2)
    player.send_signal(signal.SIGSTOP)
    eventually(lambda: not digit.status.sources)
    player.send_signal(signal.SIGCONT)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0
    digit.sleep(1)
    victim.kill()
    last, _ = digit.status.state.sequence, victim.wait()
    assert last - bags.read_statuses(tmp_path / "killed")[-1].state.sequence < 50
    plotter = spawn("mhc", "plot", tmp_path / "run", "--out", tmp_path / "run.png")
    assert plotter.wait() == 0 and "mpjpe_m" in plotter.output()
    assert (tmp_path / "run.png").stat().st_size > 50_000


def test_a_client_ignores_recorded_statuses_among_the_live_ones(spawn, digit):
    """As `ros2 bag play` publishes them from a bag of `mhc record`."""
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    heard = listen(digit, ControllerStatus, "mhc/status")
    player = digit.node.create_publisher(ControllerStatus, "mhc/status", 10)
    while len(heard) < 10:
        digit.next_status()
    recorded, followed = heard[0], []
    recorded.state.reason = "recorded"
    for _ in range(25):
        player.publish(recorded)
        followed.append(digit.next_status().state.reason)
    assert "recorded" not in followed
    assert any(one.state.reason == "recorded" for one in heard[1:])


def transforms(**parents):
    return TFMessage(
        transforms=[
            TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
            for child, parent in parents.items()
        ]
    )


def test_replay_latches_static_frames_and_leaves_out_the_robot_and_goals(
    spawn, digit, tmp_path, eventually
):
    stored = [
        (0, "/goal_pose", PoseStamped()),
        (0, "/tf_static", transforms(table="lab", left_hand="left_elbow", tool="left_hand")),
        (0, "/tf_static", transforms(door="lab")),
        (0, "/tf", transforms(base="odom", base_link="odom", actor="lab")),
        (0, "/tf", transforms(follow_optical_frame="odom", actor="lab")),
        (0, "/cmd_vel", Twist()),
        (600, "/tf", transforms(actor="lab")),
    ]
    kinds = dict.fromkeys(("/tf", "/tf_static"), "tf2_msgs/msg/TFMessage")
    kinds["/cmd_vel"] = "geometry_msgs/msg/Twist"
    kinds["/goal_pose"] = "geometry_msgs/msg/PoseStamped"
    with bag_storage.writing(tmp_path / "bag", "mcap") as writer:
        connections = {
            topic: writer.add_connection(topic, kind, typestore=bags.types())
            for topic, kind in kinds.items()
        }
        for seconds, topic, message in stored:
            writer.write(connections[topic], 10**9 * (1 + seconds), serialize_message(message))
    moving, goals = listen(digit, TFMessage, "/tf"), listen(digit, PoseStamped, "two/goal_pose")
    commands = listen(digit, Twist, "two/cmd_vel")
    spawn("mhc", "replay", tmp_path / "bag", "--namespace", "two")
    eventually(lambda: len(moving) == 2)
    assert [one.child_frame_id for message in moving for one in message.transforms] == ["actor"] * 2
    digit.node.create_subscription(TFMessage, "/tf_static", (late := []).append, LATCHED)
    frames = {one.child_frame_id for one in eventually(lambda: late)[0].transforms}
    assert frames == {"table", "door"} and eventually(lambda: commands) and not goals
