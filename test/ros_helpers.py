"""What the tests of running nodes share. `digit` is a `RosClient`."""

import re

import pytest
from sensor_msgs.msg import Joy

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_core.robot import Mode


def await_mode(digit, mode):
    assert any(digit.next_status().state.mode == mode for _ in range(500)), digit.status.state


def engage(digit):
    """We may hear the controller before the bridge does, since each pair of nodes meets alone."""
    for _ in range(100):
        try:
            digit.request("engage")
            return await_mode(digit, Mode.ENGAGED)
        except MhcError as error:
            assert re.search("no controller is answering|no fresh state|stale", str(error))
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
