"""The shipped policy on the full model, through the Python API."""

import numpy as np
import pytest

from mhc_core import pose
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, kinematics
from mhc_sim.local import LocalClient


@pytest.fixture
def digit():
    return LocalClient()


def travelled(digit, seconds):
    start = digit.status.state.position
    digit.sleep(seconds)
    return np.linalg.norm((digit.status.state.position - start)[:2])


def is_still(digit):
    legs = [digit.next_status().state.sensors["motor_velocity"][[3, 13]] for _ in range(25)]
    return np.abs(legs).max() < 0.3


def test_it_walks_at_the_speed_asked_for_and_stands_when_the_source_goes_silent(digit):
    distances = []
    for _ in range(50):
        digit.send(Directive.holding({"vx": 0.5}))
        distances.append(travelled(digit, 0.1))
    assert sum(distances[20:]) / 3 == pytest.approx(0.5, abs=0.1)
    digit.sleep(1.9)
    assert is_still(digit)


def test_hands_reach_their_targets_while_another_source_steers(digit):
    left, right = (0.45, 0.3, 0.5), (0.35, -0.2, 0.15)
    digit.hold(vx=0.3)
    digit.reach(left, right, seconds=3).wait()
    angles = dict(zip(pose.FIELDS, digit.status.state.sensors["motor_position"], strict=False))
    hands = kinematics.keypoints(kinematics.link_frames(angles))[:2]
    assert np.linalg.norm(hands - [left, right], axis=1).max() < 0.03
    assert travelled(digit, 1) > 0.2


def test_it_takes_a_push_and_a_reset_undoes_a_fall(digit):
    digit.push(35, 0)
    assert travelled(digit, 3) > 0.05 and digit.status.state.mode == Mode.ENGAGED
    digit.push(-450, 0)
    with pytest.raises(MhcError, match="the robot fell"):
        digit.hold(3, vx=0).wait()
    with pytest.raises(MhcError, match="reset it"):
        digit.request("engage")
    digit.request("reset")
    assert travelled(digit, 0.2) > 0.1 and travelled(digit, 1) < 0.1
    assert digit.status.state.mode == Mode.ENGAGED


def test_it_stays_up_under_a_directive_that_it_cannot_follow(digit):
    digit.hold(4, vx=1.6, vy=-1, turn_rate=6, pitch=1.1, height=0.65).wait()
    assert digit.status.state.mode == Mode.ENGAGED and digit.status.state.position[2] < 0.85


def test_the_legs_do_not_buzz_in_a_long_stand(digit):
    digit.play("41_10_referee-signals", loop=True)
    digit.sleep(12)
    knees = [digit.next_status().state.sensors["motor_velocity"][[3, 13]] for _ in range(100)]
    assert np.abs(np.diff(knees, 2, axis=0)).mean() < 0.15


def test_it_is_handed_back_standing_and_only_an_operator_engages_it_again(digit):
    digit.hold(vx=0.5)
    digit.sleep(1.5)
    digit.request("disengage")
    digit.sleep(4)
    assert digit.status.state.mode == Mode.IDLE and is_still(digit)
    digit.request("engage")
    assert travelled(digit, 0.5) < 0.04
    assert is_still(digit) and digit.status.state.mode == Mode.ENGAGED


def test_the_emergency_stop_lets_it_sink(digit):
    digit.request("stop")
    heights = [digit.next_status().state.position[2] for _ in range(25)]
    assert 0.5 < heights[-1] < 0.9 and digit.status.state.mode == Mode.STOPPED


def test_planted_feet_do_not_creep_and_the_accelerometer_feels_gravity(digit):
    robots = digit.simulator.robots
    digit.sleep(1.5)
    before = robots.batch.site("left_sole").xpos.copy()
    digit.sleep(1)
    assert np.abs(robots.batch.site("left_sole").xpos - before).max() < 5e-4
    assert robots.feet_down.all() and robots.accelerometer[0] == pytest.approx((0, 0, 9.8), abs=0.4)
