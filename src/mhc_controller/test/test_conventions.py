"""One stack in a namespace and a scene, met as ROS's own tools meet it."""

import subprocess
import sys
import time
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseArray, PoseStamped, Twist
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, Imu
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from mhc_controller.ros.client import RosClient
from mhc_core import pose, rotations
from mhc_core.robot import Mode
from mhc_msgs.action import GoTo, Pick, Place, Play, Reach
from mhc_ros import messages
from mhc_ros.node import LATCHED
from ros_helpers import await_mode, listen, repeat

NODES = "simulator", "controller", "teleop", "skills", "console", "headset", "vr"
SCENE = """<mujoco><worldbody>
  <geom type="plane" size="0 0 1"/>
  <body name="crate" pos="-2 3 0.2"><freejoint/><geom type="box" size="0.2 0.2 0.2"/></body>
  <camera name="over head" pos="5 5 3"/>
</worldbody></mujoco>"""
PARAMS = """
/**/controller: {ros__parameters: {max_speed: 1}}
/**/simulator: {ros__parameters: {camera_width: 64, camera_height: 48}}
/**/headset: {ros__parameters: {port: 18093}}
"""


@pytest.fixture(scope="module")
def digit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    (folder / "scene.xml").write_text(SCENE)
    (folder / "params.yaml").write_text(PARAMS)
    flags = "--namespace one --remap cmd_vel:=/nav --params params.yaml --use-sim-time --vr"
    flags += " --scene scene.xml --start 1 2 0.5 --port 18092"
    with subprocess.Popen(
        [sys.executable, "-m", "mhc_core", "up", *flags.split()], cwd=folder
    ) as up:
        try:
            with RosClient("one", timeout=60) as client:
                await_mode(client, Mode.ENGAGED)
                yield client
        finally:
            up.terminate()
    assert up.returncode == 0


@pytest.fixture(autouse=True)
def stop_listening(digit):
    """What nobody listens to costs the stack nothing."""
    before = list(digit.node.subscriptions)
    yield
    for subscription in [one for one in digit.node.subscriptions if one not in before]:
        digit.node.destroy_subscription(subscription)


def finished(future):
    deadline = time.monotonic() + 60
    while not future.done():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return future.result()


def call(digit, kind, name, **request):
    service = digit.node.create_client(kind, name)
    assert service.wait_for_service(30), name
    return finished(service.call_async(kind.Request(**request)))


def first(digit, eventually, kind, topic, quality=10):
    heard = []
    subscription = digit.node.create_subscription(kind, topic, heard.append, quality)
    eventually(lambda: heard)
    digit.node.destroy_subscription(subscription)
    return heard[0]


def placed(transforms, frame):
    """A frame's position and rotation in odom."""
    if frame == "odom":
        return np.zeros(3), np.eye(3)
    (link,) = (one for one in transforms if one.child_frame_id == frame)
    position, rotation = placed(transforms, link.header.frame_id)
    move, turn = link.transform.translation, link.transform.rotation
    matrix = rotations.quaternion_matrix((turn.w, turn.x, turn.y, turn.z))
    return position + rotation @ (move.x, move.y, move.z), rotation @ matrix


@pytest.fixture
def transforms(digit, eventually):
    fixed = first(digit, eventually, TFMessage, "/tf_static", LATCHED)
    return [*fixed.transforms, *first(digit, eventually, TFMessage, "/tf").transforms]


def test_tf_places_the_description_where_the_robot_is(digit, transforms, eventually):
    description = first(digit, eventually, String, "robot_description", LATCHED)
    for link in ElementTree.fromstring(description.data).iter("link"):
        assert np.linalg.norm(placed(transforms, link.get("name"))[0] - (1, 2, 0.7)) < 1
    position, rotation = placed(transforms, "base_footprint")
    assert position == pytest.approx((1, 2, 0), abs=0.06) and abs(position[2]) < 0.01
    assert rotations.matrix_attitude(rotation)[:2] == pytest.approx(0, abs=1e-6)
    assert rotations.matrix_attitude(rotation)[2] == pytest.approx(0.5, abs=0.05)
    hands = [placed(transforms, f"{side}_hand")[0] for side in ("left", "right")]
    assert np.array(hands) == pytest.approx(digit.status.hands, abs=0.03)
    poses = first(digit, eventually, PoseArray, "sim/scene").poses
    assert messages.to_pose(poses[1])[0] == pytest.approx((-2, 3, 0.2), abs=0.01)


def test_stamps_are_on_the_simulators_clock_and_covariances_are_given(digit, eventually):
    clock, odom = listen(digit, Clock, "/clock"), listen(digit, Odometry, "odom")
    eventually(lambda: len(clock) > 20 and len(odom) > 20)
    ticks = [messages.seconds(message.clock) for message in clock[:20]]
    assert 0 < ticks[0] < 600 and np.median(np.diff(ticks)) == pytest.approx(pose.DT)
    assert eventually(lambda: odom[20].header.stamp in [message.clock for message in clock[:]])
    assert (odom[0].header.frame_id, odom[0].child_frame_id) == ("odom", "base_link")
    imu = first(digit, eventually, Imu, "imu")
    assert odom[0].pose.covariance[::7].all() and imu.orientation_covariance[::4].all()


@pytest.mark.parametrize("node", NODES)
def test_every_parameter_is_described_and_every_number_has_a_range(digit, node):
    names = call(digit, ListParameters, f"{node}/list_parameters").result.names
    names = sorted(set(names) - {"use_sim_time", "start_type_description_service"})
    for one in call(
        digit, DescribeParameters, f"{node}/describe_parameters", names=names
    ).descriptors:
        assert one.description, one.name
        if Parameter.Type(one.type) in (Parameter.Type.INTEGER, Parameter.Type.DOUBLE):
            assert one.floating_point_range or one.integer_range, one.name


def test_a_limit_can_be_changed_while_it_runs_but_not_to_a_bad_value(digit):
    def speed():
        answer = call(digit, GetParameters, "controller/get_parameters", names=["max_speed"])
        return answer.values[0].double_value or answer.values[0].integer_value

    def put(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        answer = call(digit, SetParameters, "controller/set_parameters", parameters=parameters)
        return answer.results[0].successful

    assert speed() == 1 and put("max_speed", 0.25)
    assert not any(put("max_speed", bad) for bad in (-0.1, -1, 99, float("nan"), "fast", True))
    assert speed() == 0.25 and not put("policy", "other.onnx")


def test_a_depth_image_puts_the_floor_where_tf_and_the_camera_info_say(
    digit, transforms, eventually
):
    depth = first(digit, eventually, Image, "camera/chest/depth")
    info = first(digit, eventually, CameraInfo, "camera/chest/camera_info")
    assert (depth.width, depth.height) == (info.width, info.height) == (64, 48)
    metres = np.frombuffer(depth.data, "<f4").reshape(48, 64)
    position, rotation = placed(transforms, depth.header.frame_id)
    for column, row in ((32, 24), (5, 5), (60, 8)):
        ray = np.linalg.solve(info.k.reshape(3, 3), (column, row, 1))
        assert (position + rotation @ ray * metres[row, column])[2] == pytest.approx(0, abs=0.05)

    moving = listen(digit, TFMessage, "/tf")
    colour = first(digit, eventually, Image, "camera/over_head/image_raw")
    assert colour.encoding == "rgb8" and len(colour.data) == colour.step * 48 and any(colour.data)
    listen(digit, CameraInfo, "camera/over_head/camera_info")
    frame = eventually(lambda: [m.transforms for m in moving[:] if len(m.transforms) == 1])[0]
    position, rotation = placed(frame, colour.header.frame_id)
    assert [*position, *rotation[:, 2]] == pytest.approx((5, 5, 3, 0, 0, -1))


def ask(digit, request, *arguments):
    """On the spinning thread: rclpy drops an action's answer that comes while another sends."""
    return finished(finished(digit.node.executor.create_task(request, *arguments)))


def send(digit, kind, name, **goal):
    client, feedback = ActionClient(digit.node, kind, f"mhc/{name}"), []
    assert client.wait_for_server(30)
    arguments = kind.Goal(**goal), lambda heard: feedback.append(heard.feedback)
    return ask(digit, client.send_goal_async, *arguments), feedback


def test_an_action_gives_feedback_and_arrives(digit):
    goal, feedback = send(digit, GoTo, "go_to", x=1.4, y=2.2, yaw=0.5)
    assert ask(digit, goal.get_result_async).result.success
    assert digit.status.state.position[:2] == pytest.approx((1.4, 2.2), abs=0.08)
    assert feedback[0].stage and max(heard.remaining for heard in feedback) > 0.3


@pytest.mark.parametrize(
    ("kind", "name", "fields"),
    [
        (Play, "play", {"clip": "wave", "only": ["arms"], "loop": True}),
        (Reach, "reach", {"left": [0.4, 0.2, 0.2], "frame": "base_link"}),
    ],
)
def test_a_cancelled_action_lets_go(digit, eventually, kind, name, fields):
    goal, feedback = send(digit, kind, name, **fields)
    eventually(lambda: feedback and digit.status.mask[pose.INDEX["left_elbow"]])
    assert not digit.status.mask[pose.INDEX["left_knee"]]
    assert ask(digit, goal.cancel_goal_async).goals_canceling
    assert ask(digit, goal.get_result_async).status == GoalStatus.STATUS_CANCELED
    eventually(lambda: not digit.status.sources)


@pytest.mark.parametrize(
    ("kind", "name", "fields", "reason"),
    [
        (GoTo, "go_to", {"x": float("nan")}, "x=nan"),
        (Reach, "reach", {"left": [0.0, 0.0, 1.0], "frame": "map"}, "frame is 'map'"),
        (Play, "play", {"clip": "wave", "only": ["tail"]}, "tail"),
        (Pick, "pick", {"center": [2.0, 2.0, 0.2]}, "size"),
        (Place, "place", {"center": [2.0, 2.0, 0.2]}, "box"),
    ],
)
def test_a_failed_action_gives_the_reason(digit, kind, name, fields, reason):
    outcome = ask(digit, send(digit, kind, name, **fields)[0].get_result_async)
    assert outcome.status == GoalStatus.STATUS_ABORTED and reason in outcome.result.message


def test_a_goal_from_rviz_and_a_remapped_topic_reach_the_robot(digit, eventually):
    goal, publisher = PoseStamped(), digit.node.create_publisher(PoseStamped, "goal_pose", 1)
    goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = "odom", 5.0, 4.0
    eventually(publisher.get_subscription_count)
    publisher.publish(goal)
    eventually(lambda: digit.status.state.position[0] > 1.7)
    repeat(digit, "/nav", Twist, 0.5)
    assert "cmd_vel" in digit.status.sources
