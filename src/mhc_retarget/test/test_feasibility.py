"""Clips are motions that Digit can physically make."""

import re
from functools import partial
from itertools import product
from unittest.mock import create_autospec

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from mhc_core import digit, pose
from mhc_core.clip import clip_files, load_clip
from mhc_core.pose import ANGLES, DT, SPEEDS
from mhc_core.robot.kinematics import centre_of_mass, sole_corners
from mhc_core.robot.shapes import ARM_SHAPES, SHAPES
from mhc_retarget.ik.configuration import MAX_STEP
from mhc_retarget.ik.follow import follow
from mhc_retarget.ik.problem import Problems, first_guess
from mhc_retarget.ik.solvers import gauss_newton
from mhc_retarget.options import Options
from mhc_retarget.pipeline import human_skeleton, retarget_file
from mhc_retarget.planning.imitate import imitate
from mhc_retarget.planning.steps import PAUSE_FRAMES, SWING_FRAMES, find_stance
from mhc_retarget.readers import read_human
from mhc_retarget.signals import spans


@pytest.fixture(scope="module")
def walk(actor, tmp_path_factory):
    return actor(motion="walk", seconds=3).bvh(tmp_path_factory.mktemp("walk") / "walk.bvh")


@pytest.fixture(scope="module")
def walked(walk):
    return retarget_file(walk)[0].pose


@pytest.fixture(scope="module")
def goals(walk):
    return imitate(read_human(walk, Options()))


def assert_feasible(poses, links):
    assert (poses[:, ANGLES] > digit.MOTOR_LOW).all() and (
        poses[:, ANGLES] < digit.MOTOR_HIGH
    ).all()
    assert (np.abs(poses[:, SPEEDS]) <= digit.MAX_SPEED).all()
    corners = sole_corners(links)
    planted = np.abs(corners[..., 2]).max(axis=2) < 5e-4
    assert planted.any(axis=1).all()
    assert corners[..., 2].min() > -5e-4
    assert np.abs(np.diff(corners, axis=0))[planted[1:] & planted[:-1]].max() < 5e-4
    for foot in range(2):
        for start, stop in spans(~planted[:, foot]):
            assert stop - start >= 13
            assert corners[start:stop, foot, :, 2].min(axis=1).max() > 0.03


def test_a_walk_is_feasible_and_goes_as_far(walked, links_of):
    assert_feasible(walked, links_of(walked))
    assert pose.root_path(walked)[0][-1] == pytest.approx((2.52, 0), abs=0.2)


def test_shipped_clips_are_feasible(links_of):
    paths = [path for path in clip_files() if path.parent.name != "rollouts"]
    paths = [path for i, path in enumerate(paths) if path.parent.name == "authored" or not i % 4]
    assert len(paths) > 80
    for path in paths:
        poses = load_clip(path).pose
        assert_feasible(poses, links_of(poses))


def test_the_zero_moment_point_stays_over_the_soles(walked, links_of):
    links = links_of(walked)
    centre, corners = centre_of_mass(links), sole_corners(links)
    push = (centre[4:] - 2 * centre[2:-2] + centre[:-4]) / (2 * DT) ** 2
    points = centre[2:-2, :2] - push[:, :2] * centre[2:-2, 2:] / (digit.GRAVITY + push[:, 2:])
    beyond = [
        (ConvexHull(soles[soles[..., 2] < 0.01][:, :2]).equations @ (*point, 1)).max()
        for point, soles in zip(points[10:], corners[12:], strict=False)
    ]
    assert np.quantile(beyond, 0.95) < 0


def test_arms_stay_out_of_the_torso(actor, poses_of, links_of):
    links, torso = links_of(poses_of(actor(motion="hug"))), SHAPES["torso"]
    gaps = []
    for name, share in product(ARM_SHAPES, np.linspace(0, 1, 12)):
        tube = SHAPES[name]
        point = links[tube.link].point(np.average([tube.start, tube.end], 0, [share, 1 - share]))
        local = ((point - links["base"].position)[:, None] @ links["base"].rotation)[:, 0]
        outside = (np.abs(local - torso.centre) - torso.half_size).clip(0)
        gaps.append(np.linalg.norm(outside, axis=1).min() - tube.radius)
    assert 0 < min(gaps) < 0.025  # the arm is held off, and only just


def test_snopt_agrees_with_the_default(walk):
    fast, slow = (retarget_file(walk, Options(end=0.8, solver=s)) for s in ("qp", "snopt"))
    assert slow[1].dropped == 0
    assert slow[0].pose[:, ANGLES] == pytest.approx(fast[0].pose[:, ANGLES], abs=0.02)


def test_infeasible_frames_are_dropped_and_interpolated(goals):
    goals.feet.lift[20:23] += 2 * goals.feet.stance[20:23]
    path, solved = follow(goals, gauss_newton, frames=40)
    goals.feet.lift[20:23] -= 2 * goals.feet.stance[20:23]
    assert spans(~solved) == [(20, 23)]
    assert path[21] == pytest.approx((path[19] + path[23]) / 2, abs=1e-3)
    assert (np.abs(np.diff(path, axis=0)) <= MAX_STEP + 1e-6).all()


def test_a_walk_takes_about_one_step_a_frame(goals, monkeypatch):
    terms = create_autospec(Problems.terms, side_effect=Problems.terms)
    monkeypatch.setattr(Problems, "terms", terms)
    path, _ = follow(goals)
    assert len(path) <= terms.call_count < 1.3 * len(path)


@pytest.mark.parametrize("seed", range(3))
def test_gradients_match_finite_differences(goals, seed):
    rng = np.random.default_rng(seed)
    frame = rng.integers(100)
    start = first_guess(goals, frame) + rng.normal(0, 0.2, MAX_STEP.shape)
    problem = partial(Problems(goals).terms, frame, start)
    step = rng.normal(0, 1e-7, start.shape)
    here, there = (np.vstack([t.costs, t.constraints]) for t in map(problem, (start, start + step)))
    assert there[:, 0] - here[:, 0] == pytest.approx(here[:, 1:] @ step, rel=1e-3, abs=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_any_footwork_becomes_unhurried_steps(seed):
    x, y, yaw, lift = np.cumsum(np.random.default_rng(seed).normal(0, 0.02, (4, 300, 2)), axis=1)
    place = x + 1j * y
    stance = find_stance(place, yaw, np.abs(lift) / 5, place.mean(axis=1))
    swings = sorted(spans(~stance[:, 0]) + spans(~stance[:, 1]))
    starts, stops = np.transpose(swings)
    assert (stops - starts >= SWING_FRAMES).all()
    assert (starts[1:] - stops[:-1] >= PAUSE_FRAMES).all()


@pytest.mark.parametrize(
    ("motion", "warning"),
    [
        ("jump", r"jump.*: 1\.0\d-1\.4\d s"),
        ("kneel", "floor"),
        ("lie", "floor work.*: 0.00-2.02 s"),
        ("pirouette", "spin"),
    ],
)
def test_what_digit_cannot_do_is_warned_of(actor, links_of, tmp_path, motion, warning):
    clip, report = retarget_file(actor(motion=motion).bvh(tmp_path / "take.bvh"))
    assert re.search(warning, str(report))
    assert_feasible(clip.pose, links_of(clip.pose))


def test_a_missed_pirouette_leaves_no_twist(actor, poses_of):
    poses = poses_of(actor(motion="pirouette", seconds=3))
    assert poses[-1, ANGLES] == pytest.approx(poses[0, ANGLES], abs=0.15)


def test_the_skeleton_stands_where_the_robot_does(walk, walked, links_of):
    points, bones = human_skeleton(walk)
    assert len(points) == len(walked) and np.unique(bones).tolist() == list(range(points.shape[1]))
    offset = points.mean(axis=1) - links_of(walked)["base"].position
    assert np.abs(offset[:, :2]).max() < 0.2
