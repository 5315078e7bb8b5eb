"""The skills' logic, on a robot without physics that does exactly as the controller asks."""

import cmath
import math
from itertools import pairwise

import numpy as np
import pytest

from mhc_core import digit, pose, rotations
from mhc_core.client import Client
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError
from mhc_core.robot import SENSOR_SIZES, Mode, State, Status, arm_ik, kinematics
from mhc_core.skills import posture, touch
from mhc_core.skills.body import Body
from mhc_core.skills.glide import Glide
from mhc_core.skills.handling import StepBack, route_around
from mhc_core.skills.hands import Hands
from mhc_core.skills.spot import Spot


def state_of(sequence=1, angles=digit.STAND, attitude=(0, 0, 0), position=(0, 0, 0.98), **changes):
    sensors = {name: np.zeros(size) for name, size in SENSOR_SIZES.items()}
    sensors |= {"motor_position": angles, "orientation": rotations.attitude_quaternion(attitude)}
    fields = {"mode": Mode.ENGAGED, "reason": "a reason", "hardware": False} | changes
    return State(sequence, sensors=sensors, position=np.array(position, float), **fields)


def status_of(state, **fields):
    return Status(state, np.zeros(pose.SIZE), np.zeros(pose.SIZE, bool), [], **fields)


class Skater(Client):
    """It glides at the commanded speed, up to a `wall` across x."""

    def __init__(self, policy, **conditions):
        super().__init__()
        self.controller, self.conditions = Controller(policy), conditions
        self.at, self.yaw, self.wall, self.steps = 0j, 0.0, math.inf, 0
        self._pose = pose.REST
        self.next_status()

    def send(self, directive):
        self.controller.offer(directive)

    def next_status(self):
        vx, vy, turn_rate, roll, pitch, height = self._pose[pose.ROOT]
        place = self.at + complex(vx, vy) * cmath.rect(pose.DT, self.yaw)
        self.at = complex(min(place.real, self.wall), place.imag)
        self.yaw, self.steps = self.yaw + turn_rate * pose.DT, self.steps + 1
        where = (roll, pitch, self.yaw), (self.at.real, self.at.imag, height)
        state = state_of(2**62 + self.steps, self._pose[pose.ANGLES], *where, **self.conditions)
        state.sensors["angular_velocity"][2] = turn_rate
        _, status = self.controller.step(state)
        self._pose = np.where(status.mask, status.target, pose.REST)
        self._receive(status)
        return self.status

    request = push = None


@pytest.fixture(scope="module")
def policy():
    return Policy()


@pytest.fixture
def robot(policy):
    return Skater(policy)


@pytest.mark.parametrize("hardware", [False, True])
def test_go_to_gets_to_any_goal_whatever_the_limits(policy, hardware):
    robot = Skater(policy, hardware=hardware)
    for x, y, yaw in np.random.default_rng(int(hardware)).uniform(-1, 1, (3, 3)) * (1, 1, 9):
        robot.go_to(x, y, yaw).wait()
        assert abs(robot.at - complex(x, y)) < 0.033
        assert abs(rotations.wrap(robot.yaw - yaw)) < 0.04
        assert not robot.status.target[pose.TRAVEL].any()


def test_a_robot_that_is_there_takes_no_step(robot):
    robot.go_to(0.005, 0, 2 * math.pi).wait()
    assert robot.at == 0


def take_the_joystick(robot, _):
    robot.send(Directive.holding({"vx": 0}, JOYSTICK, TOP_PRIORITY))


@pytest.mark.parametrize(
    ("upset", "reason"),
    [
        (lambda robot, walk: walk.cancel(), "cancelled"),
        (take_the_joystick, "cancelled: the joystick"),
        (lambda robot, _: robot.go_to(0.5, 0, 0), "cancelled: a new go_to"),
        (lambda robot, _: setattr(robot, "wall", 0.5), "blocked"),
        (lambda robot, _: robot.conditions.update(mode=Mode.IDLE), "not engaged: a reason"),
        (lambda robot, _: robot.close(), "cancelled"),
    ],
)
def test_a_walk_that_is_upset_says_why_and_the_robot_stands(robot, upset, reason):
    walk = robot.go_to(5, 0, 0)
    robot.sleep(0.5)
    assert (walk.stage, walk.remaining) == ("walking", pytest.approx(4.7, abs=0.2))
    upset(robot, walk)
    with pytest.raises(MhcError, match=reason):
        walk.wait()
    robot.sleep(2)
    assert robot.at.real < 1 and not robot.status.target[pose.TRAVEL].any()


def test_a_walk_that_another_source_holds_back_times_out(robot):
    walk = robot.go_to(0.2, 0, 0)
    robot.next_status()
    walk._current.patience = 1
    robot.hold(vx=0)
    with pytest.raises(MhcError, match="timed out: still walking"):
        walk.wait()


def test_a_hand_stays_at_its_world_point_through_a_walk_and_a_drag(robot):
    point = np.array([0.5, 0.3, 1.2])
    first = robot.reach(left=point, frame="world")
    robot.go_to(0.15, 0.1, 0.4).wait()
    assert math.dist(robot.status.hands[0], point) < 0.005
    for _ in range(10):
        point[2] += 0.02
        last = robot.reach(left=point, frame="world")
        robot.sleep(0.1)
    assert math.dist(robot.status.hands[0], point) < 0.1
    assert first.failure == "cancelled: a new reach took over" and not last.done
    last.cancel()
    robot.sleep(1.5)
    assert not robot.status.sources


def test_a_reach_does_not_outlive_a_reset(robot):
    reach = robot.reach(left=(0.4, 0.3, 1.2), seconds=2, frame="world")
    robot.sleep(0.5)
    robot.conditions["mode"] = Mode.ENGAGING
    robot.next_status()
    assert "not engaged" in reach.failure


def test_what_no_posture_reaches_is_refused_before_anything_moves(policy):
    robot = Skater(policy, hardware=True)
    with pytest.raises(MhcError, match="out of reach"):
        robot.reach(right=(2, 0, 1), seconds=5, frame="world").wait()
    with pytest.raises(MhcError, match="out of reach: no posture within the robot's limits"):
        robot.pick((1, 0, 0.07), (0.3, 0.3, 0.1), 0).wait()
    with pytest.raises(MhcError, match="out of reach"):
        robot.pick((1, 0, 2.5), (0.3, 0.3, 0.3), 0).wait()
    with pytest.raises(MhcError, match="no box in the hands"):
        robot.place((1, 0, 1), 0).wait()
    assert robot.at == 0 and not robot.status.mask[pose.ARMS].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda robot: robot.go_to(math.nan, 0, 0), "x=nan"),
        (lambda robot: robot.go_to(0, 1e300, 0), "y=1e"),
        (lambda robot: robot.go_to(0, 0, "north"), "yaw=north"),
        (lambda robot: robot.pick((1, 0), (0.3, 0.3, 0.3), 0), "center="),
        (lambda robot: robot.pick((1, 0, 1), (30, 30, 30), 0), "edges of"),
        (lambda robot: robot.place(None, 0), "center=None"),
        (lambda robot: robot.reach(frame="world"), "left, right or both"),
        (lambda robot: robot.reach((1, 0, 1), frame="odom"), "frame='odom'"),
        (lambda robot: robot.reach((1, 0, 1), seconds=-1, frame="world"), "seconds=-1"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(robot, call, message):
    with pytest.raises(MhcError, match=message):
        call(robot)


def test_the_way_to_a_box_keeps_clear_of_it_and_ends_from_behind():
    spot = Spot(np.array([1.0, 2.0, 0.5]), np.full(3, 0.3), 0.7)
    centre, stance = spot.behind(0), spot.behind(0.5)
    for distance, bearing in np.random.default_rng(0).uniform((1, -4), (4, 4), (200, 2)):
        start = centre + cmath.rect(distance, bearing)
        route = [start, *route_around(start, spot, 0.5)]
        assert all(np.abs(np.linspace(*leg) - centre).min() > 0.8 for leg in pairwise(route))
        assert abs(rotations.wrap(cmath.phase(stance - route[-1]) - spot.yaw)) < 0.65


@pytest.mark.parametrize(("away", "further"), [(0.4, 0.45), (0.8, 0.17), (1.2, 0)])
def test_a_robot_that_has_staggered_back_steps_back_only_the_rest_of_the_way(away, further):
    body = Body(status_of(state_of()))
    stage = StepBack(Spot(np.array([away, 0, 0.5]), np.full(3, 0.3), 0))
    stage.begin(body, hands := Hands())
    stage.step(body, hands, 0)
    assert stage.remaining == pytest.approx(further, abs=0.01)


def test_postures_stay_in_the_allowed_range_and_bend_only_for_low_points():
    allowed = np.array([(-0.1, -0.3, 0.7), (0.1, 0.3, 1.0)])
    for point in np.random.default_rng(0).uniform((0, -0.5, 0), (0.8, 0.8, 2), (30, 3)):
        chosen = posture.plan(np.array([point, np.full(3, np.nan)]), allowed).posture
        assert chosen == pytest.approx(chosen.clip(*allowed))
    easy, low = (np.array([(0.35, 0.2, z), (0.35, -0.2, z)]) for z in (1.2, 0.6))
    assert posture.plan(easy, allowed).posture == pytest.approx(posture.UPRIGHT, abs=0.01)
    assert posture.plan(low, allowed).posture[2] < 0.8


def test_touch_finds_the_force_that_the_torques_would_balance():
    rng = np.random.default_rng(0)
    attitude, pushes = np.array([0.1, 0.5, 2.0]), rng.uniform(-50, 50, (2, 3))
    angles, turn = digit.STAND + rng.uniform(-0.2, 0.2, 20), rotations.attitude_matrix(attitude)

    angles[pose.indices(["left_elbow", "right_elbow"])] = -0.4, 0.4  # straight arms feel little

    def work(motors):
        frames = kinematics.link_frames(dict(zip(digit.MOTORS, motors, strict=True)))
        hands = [kinematics.site_frame(frames, f"{side}_hand").position for side in digit.SIDES]
        height = kinematics.centre_of_mass(frames) @ turn[2]
        return (pushes * hands).sum() + digit.MASS * digit.GRAVITY * height

    torque = np.array([work(angles + step) - work(angles) for step in 1e-6 * np.eye(20)]) / 1e-6
    body = Body(status_of(state_of(angles=angles, attitude=attitude), torque=torque))
    assert touch.forces(body, arm_ik.HAND) == pytest.approx(pushes, abs=4)


def test_the_orientation_is_steadier_than_the_imu_and_does_not_lag():
    rng, body, errors = np.random.default_rng(0), None, []
    for step in range(200):
        state = state_of(step, attitude=(0, 0, 2 * step * pose.DT))
        true = state.sensors["orientation"].copy()
        state.sensors["orientation"] = (true + rng.normal(0, 0.005, 4)) * rng.choice([-1, 1])
        state.sensors["angular_velocity"][2] = 2
        body = Body(status_of(state), body)
        errors.append(2 * math.acos(min(abs(body.orientation @ true), 1)))
    assert np.mean(errors[20:]) < 0.005  # the IMU's own is 0.016


def test_a_glide_arrives_on_time_without_a_jolt():
    for goal in np.random.default_rng(0).uniform(-1, 1, (10, 2, 3)):
        glide, path = Glide(np.zeros((2, 3))), []
        glide.goal = goal
        glide.pace(1.0, 0.5)
        for _ in range(76):
            glide.step(pose.DT)
            path.append(glide.value)
        assert glide.distance == 0
        assert np.abs(np.diff(path, 2, axis=0)).max() / pose.DT**2 < 12


def test_an_arm_that_cannot_get_to_its_point_holds_still():
    for point in np.random.default_rng(0).uniform((0.5, -0.1, -0.4), (1, 0.8, 1), (15, 3)):
        arm = arm_ik.Arm("left")
        assert arm.reach(point) == pytest.approx(arm.reach(point, 1), abs=0.02)
