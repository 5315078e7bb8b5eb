"""The input nodes, over real rclpy."""

import itertools
import time

import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from mhc_controller.ros.client import RosClient
from mhc_core import pose
from mhc_core.robot import Mode
from mhc_ros import executable, topics
from ros_helpers import await_mode, pad, repeat, target


def test_every_input_reaches_the_robot(spawn, digit, eventually):
    stack = spawn("mhc", "up", "--headless", "--vr", "--gamepad")
    await_mode(digit, Mode.ENGAGED)
    twist, stamped = Twist(), TwistStamped()
    twist.linear.x, stamped.twist.angular.z = 0.25, 0.5
    with RosClient() as another:  # one node cannot publish a topic with two types
        idle = digit.node.create_publisher(TwistStamped, "cmd_vel", 1)
        assert any(digit.next_status() and idle.get_subscription_count() for _ in range(500))
        repeat(another, "cmd_vel", lambda: twist, 0.6)
        assert target(another, "vx") == pytest.approx(0.25)
    repeat(digit, "cmd_vel", lambda: stamped, 1.0)
    assert (target(digit, "vx"), target(digit, "turn_rate")) == pytest.approx((0, 0.5))

    def keep_up(publishers, tick, condition):
        """Pads and headsets go by the wall clock, however slowly the robot's time passes."""
        ticks = itertools.count()

        def publish():
            for publisher, message in zip(publishers, tick(next(ticks)), strict=True):
                publisher.publish(message)
            time.sleep(0.03)

        eventually(condition, pause=publish)

    def drive(stick, vx):
        """The deadman is let go of now and then, in case the node missed that."""
        keep_up(
            [joy],
            lambda tick: [pad(digit, 9, forward=stick) if tick % 100 > 3 else pad(digit)],
            lambda: "joystick" in digit.status.sources and abs(target(digit, "vx") - vx) < 1e-3,
        )

    joy, walking = digit.node.create_publisher(Joy, "joy", 10), digit.hold(vx=0.3)
    eventually(joy.get_subscription_count)
    drive(0.0, vx=0)
    eventually(lambda: "joystick" not in digit.status.sources)
    walking.cancel()
    eventually(lambda: "the gamepad went silent" in stack.output())

    setter = digit.node.create_client(SetParameters, "teleop/set_parameters")

    def accepted(name, value):
        assert setter.wait_for_service(10)
        change = Parameter(name, value=value).to_parameter_msg()
        return setter.call(SetParameters.Request(parameters=[change])).results[0].successful

    assert not accepted("layout", "n64") and not accepted("forward_speed", 9.0)
    assert accepted("forward_speed", 0.2)
    drive(1.0, vx=0.2)

    def headset(tick):
        head, hand = PoseStamped(), PoseStamped()
        for message, height in ((head, 1.6), (hand, 1.3)):
            message.pose.position.x, message.pose.position.z = (1.6 - height) + 1e-4 * tick, height
        return head, hand, Joy(axes=[0.0] * 4, buttons=[int(tick % 20 > 5), 0, 0, 0])

    kinds = {"vr/head": PoseStamped, "vr/left_hand": PoseStamped, "vr/joy": Joy}
    keep_up(
        [digit.node.create_publisher(kind, topic, 10) for topic, kind in kinds.items()],
        headset,
        lambda: "vr" in digit.status.sources and digit.status.mask[pose.INDEX["left_elbow"]],
    )


def test_a_pads_stop_that_is_refused_is_logged_and_asked_for_again(spawn, digit, eventually):
    answers = [False, True]
    digit.node.create_service(
        Trigger,
        topics.TRIGGERS["stop"],
        lambda *_: Trigger.Response(success=answers.pop(0) if answers else True, message="busy"),
    )
    node = spawn(*executable.command("teleop"))
    publisher = digit.node.create_publisher(Joy, "joy", 10)
    eventually(lambda: publisher.publish(pad(digit, 1)) or len(answers) < 2)
    eventually(lambda: not answers and "could not stop: busy" in node.output())
