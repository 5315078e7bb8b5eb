"""The Python API and the controller, on a robot that takes each target as its pose."""

import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.client import Client
from mhc_core.clip import Clip
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import SENSOR_SIZES, Mode, State

VX, ELBOW = pose.indices(["vx", "left_elbow"])


class Puppet(Client):
    def __init__(self, policy):
        super().__init__()
        self.controller, self.modes, self.sent = Controller(policy), [], []
        self._angles, self._sequence = digit.STAND, 0
        self.next_status()

    def send(self, directive):
        self.sent.append(directive)
        self.controller.offer(directive)

    def next_status(self):
        sensors = {name: np.zeros(size) for name, size in SENSOR_SIZES.items()}
        sensors |= {"motor_position": self._angles, "orientation": np.array([1.0, 0, 0, 0])}
        mode = self.modes.pop(0) if self.modes else Mode.ENGAGED
        self._sequence += 1
        state = State(self._sequence, mode, "a reason", False, sensors, np.zeros(3))
        _, status = self.controller.step(state)
        self._angles = np.where(status.mask, status.target, pose.REST)[pose.ANGLES]
        self._receive(status)
        return status

    request = push = None

    def targets(self, steps, field):
        return np.array([self.next_status().target[field] for _ in range(steps)])


@pytest.fixture(scope="module")
def policy():
    return Policy()


@pytest.fixture
def robot(policy):
    return Puppet(policy)


def elbow_clip(frames):
    poses = np.tile(pose.REST, (frames, 1))
    poses[:, ELBOW] = -1 + 0.3 * np.sin(np.arange(frames) / 9)
    return Clip.of(poses, pose.ARMS)


def test_a_stop_gets_through_a_loop_of_holds_and_those_pushed_out_are_told(robot):
    walks = []
    for _ in range(50):
        walks.append(robot.hold(vx=0.5))
        robot.next_status()
    robot.hold(vx=0)
    assert not robot.targets(100, VX)[10:].any()
    with pytest.raises(MhcError, match=r"refused.*32 newer or higher"):
        walks[0].wait()


def test_a_refused_motion_says_why(robot):
    for source in range(32):
        robot.send(Directive.holding({"vx": 0.1}, str(source), priority=1))
    with pytest.raises(MhcError, match="refused"):
        robot.hold(1, height=0.8).wait()


def test_a_stop_stays_on_top_when_the_controller_has_lost_its_sources(robot):
    robot.hold(vx=0.5)
    robot.sleep(0.1)
    robot.hold(vx=0)
    robot.sleep(0.16)
    robot._sequence += 20
    assert not robot.targets(40, VX).any()


def test_reach_raises_unless_the_hand_is_at_its_point(robot):
    robot.reach(left=(0.4, 0.2, 0.2), seconds=1.5).wait()
    with pytest.raises(MhcError, match=r"^the right hand is 1\.\d+ m from its point$"):
        robot.reach(left=(0.4, 0.2, 0.2), right=(2, -0.2, 0.4), seconds=1.5).wait()


@pytest.mark.parametrize(
    "modes", [[Mode.STOPPED, Mode.IDLE, Mode.IDLE], [Mode.ENGAGED, Mode.IDLE], [Mode.ENGAGING] * 70]
)
def test_a_motion_waits_for_a_robot_that_is_being_engaged(robot, modes):
    robot.modes = list(modes)
    robot.hold(0.5, vx=0.3).wait()
    assert robot.status.target[VX] == pytest.approx(0.3)


@pytest.mark.parametrize("modes", [[Mode.IDLE] * 25, [Mode.ENGAGED] * 5 + [Mode.IDLE]])
def test_no_motion_lies_in_wait_for_a_later_engagement(robot, modes):
    robot.modes = list(modes)
    with pytest.raises(MhcError, match="not engaged: a reason"):
        robot.hold(2, vx=0.3).wait()
    assert not robot.targets(50, VX).any()


@pytest.mark.parametrize("loop", [False, True])
def test_every_frame_of_a_clip_is_followed_from_the_first(robot, loop):
    clip = elbow_clip(57)
    motion, played = robot.play(clip, loop=loop), []
    while len(played) < 57 * (1 + loop):
        target = robot.next_status().target[ELBOW]
        played += [] if motion.leading_in else [target]
    assert played == pytest.approx(np.tile(clip.pose[:, ELBOW], 1 + loop), abs=1e-4)
    assert motion.done != loop and motion.steps == len(played) - 1


def test_an_hour_of_clip_goes_out_in_short_pieces_and_ends_with_its_sender(robot):
    robot.play(elbow_clip(3600 * pose.RATE_HZ))
    robot.sleep(2)
    assert robot.status.sources and max(piece.seconds for piece in robot.sent) < 1
    robot.send = lambda _: None
    robot.sleep(1.6)
    assert not robot.status.sources


def test_the_mask_of_a_playing_clip_can_change(robot):
    motion = robot.play(elbow_clip(500))
    robot.sleep(1)
    motion.only(False)
    robot.sleep(1.5)
    assert not robot.status.mask.any()
    motion.only(pose.LIMBS["left_arm"])
    assert (robot.next_status().mask == pose.LIMBS["left_arm"]).all() and motion.steps > 80
