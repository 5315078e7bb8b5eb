import json
import ssl
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from mhc_core import rotations
from mhc_core.errors import MhcError
from mhc_core.robot import kinematics
from mhc_teleop.vr.operator import Operator
from mhc_teleop.vr.webxr import Listener, parse, serve_headset

IWER = Path(sys.prefix) / "js/node_modules/iwer/build/iwer.min.js"
HEAD, FORWARD = np.array([0, 0, 1.0]), np.array([0.26, 0.13, 0.85])  # in eye heights


class Person:
    def __init__(self, size=1.6, yaw=0.0):
        self.operator, self.size, self.yaw, self.now = Operator(), size, yaw, 0.0
        self.rng = np.random.default_rng(0)
        self.act(2, grip=0)

    def place(self, point):
        return rotations.spin(rotations.Z, self.yaw) @ point * self.size + self.rng.normal(
            0, 1e-5, 3
        )

    def act(self, steps=60, hand=FORWARD, head=HEAD, grip=1, sticks=(0, 0, 0, 0), raw=None, rest=0):
        """Returns where the robot's left hand was sent at each step."""
        path = []
        for _ in range(steps):
            self.now += 0.02
            turn = rotations.attitude_quaternion((0, 0, self.yaw)) * self.rng.choice([-1, 1])
            self.operator.see_head(self.place(head), turn, self.now)
            self.operator.see_hand("left", self.place(hand) if raw is None else raw, self.now)
            self.operator.see_controls(sticks, (grip, 0, rest, 0), self.now)
            directive = self.operator.directive(self.now)
            self.fields = dict(zip(directive.names, directive.values.ravel(), strict=True))
            path.append(kinematics.keypoints(kinematics.link_frames(self.fields))[0])
        return np.array(path)


def speeds(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1) * 50


@pytest.mark.parametrize(("size", "yaw"), [(1.4, 0), (1.9, 2.5)])
def test_the_hand_goes_to_the_same_place_for_anyone_facing_anywhere(size, yaw):
    person = Person(size, yaw)
    path = person.act(90)
    assert path[-1] == pytest.approx((0.515, 0.245, 0.373), abs=0.015)
    assert speeds(path).max() < 0.9, "the arm blends in from where it was"
    assert "right_elbow" not in person.fields


def test_nothing_moves_before_a_grip_is_pressed():
    person = Person()
    person.act(grip=0, sticks=(0, 1, 0, 0))
    assert person.fields == {}


def test_letting_go_holds_the_arm_and_clutching_again_is_continuous():
    person, elsewhere = Person(), np.add(FORWARD, (-0.08, 0.05, 0))
    path = [person.act(90), person.act(20, elsewhere, grip=0), person.act(40, elsewhere)]
    assert speeds(path[1]).max() == 0 and speeds(np.vstack(path)).max() < 0.9
    assert np.linalg.norm(path[2][-1] - path[1][-1]) > 0.12
    person.act(1, elsewhere, rest=1)
    assert person.fields == {}


@pytest.mark.parametrize("raw", [np.zeros(3), np.full(3, np.nan), FORWARD * 1.6 + 1e-3])
def test_placeholder_and_frozen_poses_open_the_clutch(raw):
    person = Person()
    held = person.act(90)[-1]
    person.act(20, raw=raw, sticks=(0, 1, 0, 0))
    assert "vx" not in person.fields
    assert person.act(20, FORWARD + 0.05)[-1] == pytest.approx(held, abs=0.01)


def test_a_jump_of_one_frame_is_ignored():
    person = Person()
    path = np.vstack([person.act(90)[-1:], person.act(1, FORWARD + 0.3), person.act(5)])
    assert speeds(path).max() < 0.05 and "vx" in person.fields


def test_sticks_walk_once_seen_centred_and_the_head_sets_the_posture():
    person = Person()
    person.act(5, sticks=(0, 1, 0, 0))
    assert "vx" not in person.fields
    person.act(1)
    person.act(1, sticks=(0, 1, -1, 0))
    assert (person.fields["vx"], person.fields["turn_rate"]) == (1, -1)
    for share in np.linspace(0, 1, 30):
        person.act(1, head=HEAD + share * np.array([0.2, 0, -0.15]))
    assert 0.25 < person.fields["pitch"] < 0.45 and 0.8 < person.fields["height"] < 0.93


def test_recentring_holds_the_pose_until_the_next_press():
    person = Person()
    held = person.act(90)[-1]
    for _ in range(25):  # the page sends the controls alone
        person.now += 0.02
        person.operator.see_controls((0, 0, 0, 0), (1, 0, 0, 0), person.now)
        assert "left_elbow" in person.operator.directive(person.now).names
    person.yaw = 1.5
    assert person.act(20) == pytest.approx(np.tile(held, (20, 1)), abs=1e-3)
    person.act(1, grip=0)
    assert speeds(person.act(20)).max() < 0.05, "the body is where it was, in the new frame"


def test_a_silent_headset_lets_the_robot_go():
    person = Person()
    person.act()
    assert not person.operator.directive(person.now + 0.3).names


def test_webxr_axes_become_ros_axes():
    left_turn = [0, np.sin(0.25), 0, np.cos(0.25)]
    pad = {"axes": [0, 0, 0.5, -1], "buttons": [False, True, False, False]}
    reading = parse(json.dumps({"head": [0, 1.6, -1, *left_turn], "left_pad": pad}))
    position, orientation = reading.poses["head"]
    assert position == pytest.approx((1, 0, 1.6))
    assert rotations.quaternion_attitude(orientation) == pytest.approx((0, 0, 0.5))
    assert (reading.axes, reading.buttons) == ([-0.5, 1, 0, 0], [1, 0, 0, 0])


@pytest.fixture
def served():
    readings = []
    server = serve_headset(Listener(port=0), readings.append)
    yield server.address, readings
    server.close()


def test_only_the_page_itself_and_one_headset_may_connect(served):
    address, readings = served
    socket, origin = address.replace("http", "ws"), address.rstrip("/")
    with pytest.raises(InvalidStatus, match="403"):
        connect(socket, origin="http://example.org", proxy=None)
    with pytest.raises(OSError, match="403"):
        urllib.request.urlopen(urllib.request.Request(address, headers={"Host": "example.org"}))
    with connect(socket, origin=origin, proxy=None) as first:
        first.send("{}")
        first.ping().wait()
        with (
            connect(socket, origin=origin, proxy=None) as second,
            pytest.raises(ConnectionClosed, match="Another"),
        ):
            second.recv(5)
        first.send("[1]")
        with pytest.raises(ConnectionClosed, match="not a message"):
            first.recv(5)
    assert len(readings) == 1


def test_any_other_interface_needs_https_and_a_token(tmp_path, spawn):
    other = "127.0.0.2"  # still loopback, but not the address that is trusted without a token
    with pytest.raises(MhcError, match="certificate"):
        serve_headset(Listener(other, 0), print)
    pem = tmp_path / "host.pem"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=mhc -addext subjectAltName=IP:{other}"
    assert spawn("openssl", *request.split(), "-keyout", pem, "-out", pem).wait() == 0
    server = serve_headset(Listener(other, 0, str(pem)), print)
    trust = ssl.create_default_context(cafile=pem)
    assert b"Drive Digit" in urllib.request.urlopen(server.address, context=trust).read()
    with pytest.raises(OSError, match="403"):
        urllib.request.urlopen(server.address[:-1], context=trust)
    server.close()


@pytest.mark.parametrize(
    ("count", "touchpad", "stop", "rest"),
    [(7, False, 5, 4), (4, True, 2, 3), (5, True, 2, 4), (4, False, 3, None)],
    ids=["Quest", "Windows Mixed Reality", "Vive", "a stick alone"],
)
def test_every_controller_that_can_drive_can_stop(count, touchpad, stop, rest):
    def buttons(pressed, count=count):
        pad = {"axes": [], "buttons": [i == pressed for i in range(count)], "touchpad": touchpad}
        return parse(json.dumps({"right_pad": pad})).buttons

    for button in range(count):
        assert buttons(button) == [0, button == 1, button == rest, button == stop]
    assert not any(buttons(1, count=2))


EMULATE = """
    (window.quest = new IWER.XRDevice(IWER.metaQuest3)).installRuntime({forceInstall: true});
    window.cleared = 0;
    const { clear } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.clear = function (bits) {
        cleared += new Error().stack.includes(location.host);
        clear.call(this, bits);
    };
"""


@pytest.mark.skipif(not IWER.exists(), reason="the IWER headset emulator is not installed")
def test_the_page_in_an_emulated_headset(served, browser_page, eventually):
    (address, readings), page = served, browser_page

    def reading(script, condition):
        since = len(readings)
        page.evaluate(f"{script}; 0")
        return eventually(lambda: next(filter(condition, readings[since:]), None))

    page.set_viewport_size({"width": 320, "height": 240})
    page.add_init_script(f"{IWER.read_text()}\n;{EMULATE}")
    page.goto(address)
    page.get_by_role("button", name="Start").click()
    grip = """window.left = quest.controllers.left; left.position.set(-0.2, 1.3, -0.5);
        left.updateButtonValue("squeeze", 1); left.updateAxes("thumbstick", 0, -1)"""
    first = reading(grip, lambda one: one.buttons[0])
    assert first.axes == [0, 1, 0, 0] and "left_hand" not in first.poses
    assert page.evaluate("cleared") > 0, "a headset shows no frame that nothing was drawn into"
    # IWER marks every hand as guessed.
    believe = "Object.defineProperty(XRPose.prototype, 'emulatedPosition', {value: false})"
    tracked = reading(believe, lambda one: "left_hand" in one.poses)
    assert tracked.poses["left_hand"][0] == pytest.approx((0.5, 0.2, 1.3), abs=0.08)
    assert tracked.poses["head"][0][2] == pytest.approx(1.6, abs=0.05)

    # Silence would put the robot to rest. Readings without poses hold it, and can still stop it.
    assert reading("quest.recenter()", lambda one: not one.poses).buttons[0]
    assert reading("left.updateButtonValue('y-button', 1)", lambda one: one.buttons[3])
    reading("", lambda one: one.poses)
    blurred = reading("quest.updateVisibilityState('visible-blurred')", lambda one: not one.poses)
    assert blurred.buttons[0] and not any(blurred.axes)
