"""The bridge with a policy and physics: how the robot moves as it changes hands."""

import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.control.policy import Policy
from mhc_core.robot import Command, Mode
from mhc_digit.bridge.handover import Handover
from mhc_digit.emulator.robot import AGILITY_STAND

ARMS = pose.ARMS[pose.ANGLES]
ENGAGED = ("low-level-api", "request")


def top_speed(states):
    return np.abs([state.sensors["motor_velocity"] for state in states]).max(axis=0)


def test_it_engages_from_agilitys_stand_without_a_jerk_walks_and_hands_back(moving_rig):
    rig = moving_rig()
    apart = np.abs(rig.state.sensors["motor_position"] - digit.STAND)
    assert apart[[7, 9]] == pytest.approx((0.25, 0.39), abs=0.02)  # a shoulder, an elbow
    rig.engage()
    rig.run(1.5)
    assert top_speed(rig.states).max() < 1
    assert rig.state.sensors["motor_position"][ARMS] == pytest.approx(digit.STAND[ARMS], abs=0.05)
    rig.fields = {"vx": 1.5}
    states = rig.run(3)
    assert states[-1].position[0] - states[-51].position[0] == pytest.approx(0.5, abs=0.2)
    assert rig.request("disengage") == ""
    standing = [state for state in rig.states if state.mode == Mode.DISENGAGING][-1:]
    assert top_speed(standing).max() < 0.3
    assert rig.modes() == [ENGAGED, ("locomotion", "request")] and not rig.robot.has_fallen


def test_a_policy_that_wants_its_arms_far_away_gets_there_slowly(moving_rig):
    class Stubborn(Policy):
        def act(self, *inputs, **more):
            return np.where(ARMS, 0.2 * digit.STAND, super().act(*inputs, **more))

    rig = moving_rig(Stubborn())
    rig.engage()
    rig.run(2.3)
    assert top_speed(rig.states)[ARMS].max() < 1
    angles = rig.state.sensors["motor_position"]
    assert angles[ARMS] == pytest.approx(0.2 * digit.STAND[ARMS], abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_setpoints_start_with_the_measured_torque_and_end_as_the_policys(seed):
    rng, kp = np.random.default_rng(seed), np.full(20, 200.0)
    wanted, torque = AGILITY_STAND + rng.uniform(-1, 1, 20), rng.uniform(-50, 50, 20)
    late = np.where(ARMS, AGILITY_STAND + torque / kp, wanted)  # the arms pull away only later
    handover = Handover(Command(0, late, kp, kp), AGILITY_STAND, torque)
    path = [handover.hold(late)]
    path += [handover.advance(late if beat < 40 else wanted, 0.01) for beat in range(600)]
    assert kp * (path[0] - AGILITY_STAND) == pytest.approx(torque)
    assert np.abs(np.diff(path, axis=0)).max() / 0.01 < 0.51
    assert handover.advance(wanted + 0.3, 0.01) == pytest.approx(wanted + 0.3)


def test_a_fault_does_not_fling_a_raised_arm_and_a_fall_is_damped(moving_rig):
    rig = moving_rig()
    rig.engage()
    rig.fields = {"left_elbow": -0.8}
    rig.run(1.8)
    rig.inject("ignore")  # so that the robot is slow to take over
    rig.inject("error")
    assert top_speed(rig.run(0.2))[ARMS].max() < 1
    for fault in ("ignore", "error"):
        rig.inject(fault, on=False)
    rig.run(1)
    rig.engage()
    rig.inject("topple")
    rig.run(1)
    assert rig.state.reason == "the robot fell" and rig.modes()[-1] == ("damping", "request")


def test_a_robot_that_is_stepping_is_not_engaged(rig):
    rig.robot._observation = seen = rig.robot._observation.copy()
    seen["motor_velocity"][3] = 3
    rig.run(0.01)
    seen["motor_velocity"][3] = 0
    assert rig.request("engage") == "the robot is not standing still"
    rig.run(0.5)
    rig.engage()
