"""Limits, blending and the guard, on robots that take each target as their pose."""

import numpy as np
import pytest

from mhc_core import digit, pose, rotations
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.blender import BLEND_STEP
from mhc_core.control.limits import HardwareLimits
from mhc_core.control.playback import lead_in
from mhc_core.control.policy import Policy
from mhc_core.control.shaper import Shaper
from mhc_core.errors import MhcError
from mhc_core.robot import hull, kinematics, skeleton

VX, VY, TURN, ROLL, PITCH, HEIGHT = pose.indices(pose.ROOT_FIELDS)
GENTLE, LEFT_LEG = HardwareLimits(), pose.LIMBS["left_leg"]


class Puppets:
    def __init__(self, policy, count=1, angles=digit.STAND, attitude=(0.0, 0, 0)):
        self.shaper, self.angles = Shaper(policy, count), np.tile(angles, (count, 1))
        self._orientation = np.tile(rotations.attitude_quaternion(attitude), (count, 1))

    def step(self, target, mask, limits=None):
        shape = len(self.angles), pose.SIZE
        sensors = {"motor_position": self.angles, "motor_velocity": 0 * self.angles}
        sensors["orientation"] = self._orientation
        asked = np.broadcast_to(target, shape).astype(float), np.broadcast_to(mask, shape)
        target, mask = self.shaper.step(*asked, sensors, limits)
        self.angles = np.where(mask, target, pose.REST)[:, pose.ANGLES]
        return target, mask

    def hold(self, steps, limits=None, **fields):
        target, mask = np.zeros(pose.SIZE), pose.mask_of(fields)
        target[pose.indices(fields)] = list(fields.values())
        return np.array([self.step(target, mask, limits)[0][0] for _ in range(steps)])

    def gaps(self):
        return hull.Gaps(self.angles, self.angles).widths.min(axis=1)


@pytest.fixture(scope="module")
def policy():
    return Policy()


def test_no_mix_of_jumps_ramps_and_masks_takes_the_final_target_past_the_limits(policy):
    rng, robots = np.random.default_rng(0), Puppets(policy, 12, attitude=(0.4, 0.8, 0))
    for _ in range(25):
        target, slope = rng.uniform(-2, 2, (2, 12, pose.SIZE))
        mask = rng.random((12, pose.SIZE)) < rng.random((12, 1))
        for step in range(rng.integers(1, 12)):
            final, _ = robots.step(target + 0.07 * step * slope, mask, GENTLE)
            assert np.hypot(final[:, VX], final[:, VY]).max() < GENTLE.max_speed + 1e-9
            assert abs(final[:, TURN]).max() <= GENTLE.max_turn_rate
            assert abs(final[:, pose.LEAN]).max() <= GENTLE.max_lean


def test_new_limits_take_hold_at_the_speed_of_a_blend(policy):
    robot = Puppets(policy)
    assert robot.hold(50, HardwareLimits(1, 1, 1), vx=1, pitch=0.6)[-1, VX] == pytest.approx(1)
    lowered = robot.hold(50, GENTLE, vx=1, pitch=0.6)[:, [VX, PITCH]]
    assert (abs(np.diff([(1, 0.6), *lowered], axis=0)) < 2.01 * BLEND_STEP[[VX, PITCH]]).all()
    assert lowered[-1] == pytest.approx([0.5, 0.3])
    assert list(np.flatnonzero(robot.shaper.limited)) == [VX, PITCH]
    assert not robot.hold(20, HardwareLimits(max_speed=0), vx=1)[-1].any()
    with pytest.raises(MhcError, match=r"max_speed is -1"):
        HardwareLimits(max_speed=-1)


def test_a_posture_blends_from_where_the_robot_is(policy):
    crouch = load_clip(find_clip("deep-squat")).pose
    crouch = crouch[crouch[:, HEIGHT].argmin()]
    robot = Puppets(policy, angles=crouch[pose.ANGLES], attitude=(0, crouch[PITCH], 2))
    first = robot.hold(1, height=0.98, pitch=-0.2)[0]
    assert first[[PITCH, HEIGHT]] == pytest.approx(crouch[[PITCH, HEIGHT]], abs=0.04)
    assert crouch[HEIGHT] < 0.7


def test_travel_stops_within_a_fifth_of_a_second(policy):
    robot = Puppets(policy)
    robot.hold(50, vx=1.5)
    assert not robot.hold(10)[-1].any()


@pytest.mark.parametrize("limits", [None, GENTLE])
def test_footwork_that_is_too_fast_gives_way_to_its_travel(policy, limits):
    walk, robot = load_clip(find_clip("137_29_walk")).pose, Puppets(policy)
    brisk = np.convolve(walk[:, VX], np.ones(50) / 50, "valid")
    start = brisk.argmax()
    for frame in walk[start : start + 50]:
        target, mask = robot.step(frame, pose.LEGS, limits)
    assert brisk.max() > 0.7 and mask[0, pose.LEGS].any() == (not limits)
    if limits:
        assert np.hypot(*target[0, [VX, VY]]) == pytest.approx(0.5) and target[0, VX] > 0.4


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        (pose.LEGS, {"left_hip_pitch": -0.7, "right_hip_pitch": 0.7}),  # both feet are in front
        (pose.LEGS, {"height": 0.7}),  # they are under the floor
        (pose.LEGS, {"vx": 0.9}),  # still feet cannot travel
        (LEFT_LEG, {"turn_rate": 3}),  # nor turn
        (LEFT_LEG, {"left_hip_pitch": 1.2}),  # the splits
        (False, {"right_hip_roll": -0.8}),  # across the other leg
        (False, {"left_hip_yaw": -0.5, "vx": 0.3}),  # heel would meet heel
    ],
)
def test_legs_that_would_fell_the_robot_are_left_to_the_policy_at_once(policy, given, fields):
    robot, target = Puppets(policy), pose.REST.copy()
    target[pose.indices(fields)], asked = list(fields.values()), given | pose.mask_of(fields)
    masks = np.array([robot.step(target, asked)[1][0] for _ in range(70)])
    assert not masks[3:, pose.LEGS].any() and robot.shaper.limited[0, asked & pose.LEGS].all()
    for _ in range(120):
        _, mask = robot.step(pose.REST, asked)
    assert mask[0, asked].all()


@pytest.mark.parametrize(
    "name", ["137_29_walk", "69_16_turn-in-place", "one-foot", "15_06_lean-reach", "18_08_explain"]
)
def test_real_footwork_is_let_through_from_its_lead_in_on(policy, name):
    robot, clip = Puppets(policy), load_clip(find_clip(name))
    lead = lead_in(clip.pose[0], clip.mask[0], pose.REST)
    for frame, mask in zip(lead.pose, lead.mask, strict=True):
        robot.step(frame, mask)
    assert all(robot.step(frame, True)[1].all() for frame in clip.pose[:300])


def test_the_quick_skeleton_and_its_slopes_agree_with_the_exact_kinematics():
    rng = np.random.default_rng(0)
    angles = digit.STAND + rng.uniform(-0.5, 0.5, (5, 20)) * (~pose.LEGS[:20] + 0.3)
    exact = kinematics.link_frames(kinematics.joint_angles(angles))
    for name, place in skeleton.PLACES.items():
        frame = skeleton.frames(angles)[:, place]
        assert abs(frame[:, :3, 3] - exact[name].position).max() < 1e-4
        assert abs(frame[:, :3, :3] - exact[name].rotation).max() < (0.1 if "toe" in name else 1e-4)
    gaps, nudge = hull.Gaps(angles, angles), rng.normal(0, 1e-7, 20)
    for actual, moved in enumerate([(angles + nudge, angles), (angles, angles + nudge)]):
        widening = (hull.Gaps(*moved).widths - gaps.widths)[3]
        slopes = gaps.slopes(3, np.arange(hull.ALL), bool(actual))
        assert slopes @ nudge == pytest.approx(widening, abs=1e-10)


def test_arms_keep_clear_on_the_way_to_any_pose_and_find_their_way_back(policy):
    rng, robots, blocked = np.random.default_rng(1), Puppets(policy, 10), 0
    for _ in range(2):
        target = rng.uniform(policy.target_low, policy.target_high, (10, pose.SIZE))
        for _ in range(110):
            robots.step(target, pose.ARMS)
            assert robots.gaps().min() > 0.005
        blocked += robots.shaper.limited.any(axis=1).sum()
    for _ in range(260):
        _, mask = robots.step(target, False)
    assert blocked > 5 and not mask.any()


def test_a_blocked_arm_stops_at_the_margin_and_a_clear_one_is_not_touched(policy):
    robot = Puppets(policy)
    held = robot.hold(80, left_shoulder_roll=1.3, right_elbow=0.9)[-1]
    assert robot.gaps() == pytest.approx(0.02, abs=0.007)
    assert held[pose.INDEX["left_shoulder_roll"]] > 0.05 and held[pose.INDEX["right_elbow"]] == 0.9
    assert not (robot.shaper.limited & ~pose.LIMBS["left_arm"]).any()


def test_a_hand_that_is_caught_between_the_thighs_is_drawn_out(policy):
    angles = digit.STAND.copy()
    angles[pose.LIMBS["left_arm"][pose.ANGLES]] = 0.7, 1.29, -0.43, -0.13
    robot = Puppets(policy, angles=angles)
    robot.hold(170)
    assert robot.angles[0] == pytest.approx(digit.STAND)


def test_legs_that_are_asked_to_cross_stop_side_by_side(policy):
    robot = Puppets(policy)
    robot.hold(40, left_hip_roll=0.5, right_hip_roll=-0.5)
    assert robot.gaps() == pytest.approx(0.005, abs=0.002)


def test_frames_ahead_are_limited_and_unknown_while_a_field_blends(policy):
    robot, later = Puppets(policy), (np.ones((1, 2, pose.SIZE)), np.ones((1, 2, pose.SIZE), bool))
    robot.hold(2, GENTLE, turn_rate=0.1, height=0.7)
    target, known = robot.shaper.ahead(*later)
    assert list(np.flatnonzero(known[0, 1])) == [TURN] and target[0, 1, TURN] == 0.6
    robot.hold(40, GENTLE, turn_rate=0.1, height=0.7)
    assert list(np.flatnonzero(robot.shaper.ahead(*later)[1][0, 1])) == [TURN, HEIGHT]


def test_the_reflex_holds_heel_off_heel_and_leaves_a_plain_stance_alone(policy):
    yaws = pose.indices(["left_hip_yaw", "right_hip_yaw"])
    splayed = np.tile(digit.STAND, (2, 1))
    splayed[1, yaws] = -0.25, 0.25
    setpoint, robots = splayed.copy(), Puppets(policy, 2)
    setpoint[:, yaws], robots.angles = (-0.7, 0.7), splayed
    robots.step(pose.REST, False)
    safe = robots.shaper.protect(setpoint)
    before, after = (hull.Gaps(angles, angles).widths[1].min() for angles in (setpoint, safe))
    assert (safe[0] == setpoint[0]).all() and before < -0.02 and after > 0
