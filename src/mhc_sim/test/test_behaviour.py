"""The shipped policy on the full model, through the Python API."""

import numpy as np
import pytest

from mhc_core import pose
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, kinematics
from mhc_sim.local import LocalClient


@pytest.fixture
def client():
    return LocalClient()


def travelled(client, seconds):
    start = client.status.state.position
    client.sleep(seconds)
    return np.linalg.norm((client.status.state.position - start)[:2])


def is_still(client):
    legs = [client.next_status().state.sensors["motor_velocity"][[3, 13]] for _ in range(25)]
    return np.abs(legs).max() < 0.3


def test_it_walks_at_the_speed_asked_for_and_stands_when_the_source_goes_silent(client):
    distances = []
    for _ in range(50):
        client.send(Directive.holding({"vx": 0.5}))
        distances.append(travelled(client, 0.1))
    assert sum(distances[20:]) / 3 == pytest.approx(0.5, abs=0.1)
    client.sleep(1.9)
    assert is_still(client)


def test_hands_reach_their_targets_while_another_source_steers(client):
    left, right = (0.45, 0.3, 0.5), (0.35, -0.2, 0.15)
    client.hold(vx=0.3)
    client.reach(left, right, seconds=3).wait()
    angles = dict(zip(pose.FIELDS, client.status.state.sensors["motor_position"], strict=False))
    hands = kinematics.keypoints(kinematics.link_frames(angles))[:2]
    assert np.linalg.norm(hands - [left, right], axis=1).max() < 0.03
    assert travelled(client, 1) > 0.2


def test_it_takes_a_push_and_a_reset_undoes_a_fall(client):
    client.push(35, 0)
    assert travelled(client, 3) > 0.05 and client.status.state.mode == Mode.ENGAGED
    client.push(-450, 0)
    with pytest.raises(MhcError, match="the robot fell"):
        client.hold(3, vx=0).wait()
    with pytest.raises(MhcError, match="reset it"):
        client.request("engage")
    client.request("reset")
    assert travelled(client, 0.2) > 0.1 and travelled(client, 1) < 0.1
    assert client.status.state.mode == Mode.ENGAGED


def test_it_stays_up_under_a_directive_that_it_cannot_follow(client):
    client.hold(4, vx=1.6, vy=-1, turn_rate=6, pitch=1.1, height=0.65).wait()
    assert client.status.state.mode == Mode.ENGAGED and client.status.state.position[2] < 0.85


def test_the_legs_do_not_buzz_in_a_long_stand(client):
    client.play("41_10_referee-signals", loop=True)
    client.sleep(12)
    knees = [client.next_status().state.sensors["motor_velocity"][[3, 13]] for _ in range(100)]
    assert np.abs(np.diff(knees, 2, axis=0)).mean() < 0.15


def test_it_is_handed_back_standing_and_only_an_operator_engages_it_again(client):
    client.hold(vx=0.5)
    client.sleep(1.5)
    client.request("disengage")
    client.sleep(4)
    assert client.status.state.mode == Mode.IDLE and is_still(client)
    client.request("engage")
    assert travelled(client, 0.5) < 0.04
    assert is_still(client) and client.status.state.mode == Mode.ENGAGED


def test_the_emergency_stop_lets_it_sink(client):
    client.request("stop")
    heights = [client.next_status().state.position[2] for _ in range(25)]
    assert 0.5 < heights[-1] < 0.9 and client.status.state.mode == Mode.STOPPED


def test_planted_feet_do_not_creep_and_the_accelerometer_feels_gravity(client):
    robots = client.simulator.robots
    client.sleep(1.5)
    before = robots.batch.site("left_sole").xpos.copy()
    client.sleep(1)
    assert np.abs(robots.batch.site("left_sole").xpos - before).max() < 5e-4
    assert robots.feet_down.all() and robots.accelerometer[0] == pytest.approx((0, 0, 9.8), abs=0.4)
