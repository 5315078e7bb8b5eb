"""Motion that is read wrongly unless it is mended first, and what is said of the rest."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from mhc_core import digit
from mhc_core.errors import MhcError
from mhc_core.pose import DT, INDEX, SPEEDS, root_path
from mhc_core.robot.kinematics import link_frames, site_frame
from mhc_retarget.human.doubts import doubts
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.pipeline import retarget_file
from mhc_retarget.readers import read_human
from mhc_retarget.signals import length, unit


def human_of(actor, change=lambda points: points, **options):
    positions = {name: change(points) for name, points in actor.positions().items()}
    return human_from_positions(actor.times, positions, **options)


def said(human):
    return " ".join(remark.text for remark in human.remarks)


def rewritten(path, rows, value):
    head, motion = path.read_text().split("Frame Time:")
    rate, *lines = motion.splitlines()
    for row in np.arange(len(lines))[rows]:
        lines[row] = " ".join(value for _ in lines[row].split())
    path.write_text("\n".join([f"{head}Frame Time:{rate}", *lines]))
    return path


@pytest.mark.parametrize("motion", ["walk", "raise_left", "squat", "jump", "overhead"])
def test_good_motion_is_left_alone(actor, motion):
    human = human_of(actor(motion=motion))
    assert np.array_equal(human.points, human_of(actor(motion=motion), floor="calibrated").points)
    assert not human.remarks and not any(frames.any() for frames in doubts(human).values())


@pytest.mark.parametrize("up", [Rotation.identity(), Rotation.from_euler("x", np.pi / 2)])
@pytest.mark.parametrize("motion", ["raise_left", "squat"])
def test_hips_that_stay_at_the_origin(actor, up, motion):
    actor = actor(motion=motion, world=up)
    hips = actor.world_points()["Hips"]
    assert human_of(actor, lambda p: p - hips).points == pytest.approx(
        human_of(actor).points, abs=0.02
    )


@pytest.mark.parametrize("value", ["0", "nan"])
@pytest.mark.parametrize("motion", ["stand", "walk"])
@pytest.mark.parametrize("rows", [[30], [20, 21, 22], [10, 14, 40], [-1]])
def test_lost_frames_are_bridged(actor, tmp_path, motion, rows, value):
    path = actor(motion=motion).bvh(tmp_path / "take.bvh")
    whole = read_human(path, Options())
    mended = read_human(rewritten(path, rows, value), Options())
    assert mended.points == pytest.approx(whole.points, abs=0.09 * (motion == "walk") + 1e-3)
    if rows != [-1]:
        assert mended.remarks[0].start == pytest.approx(rows[0] / 30, abs=0.04)


def test_a_long_gap_is_refused_with_its_time_unless_it_is_cut_off(actor, tmp_path):
    path = rewritten(actor(seconds=5).bvh(tmp_path / "take.bvh"), slice(60, 105), "0")
    with pytest.raises(MhcError, match=r"lost from 1\.98 to 3\.48 s"):
        read_human(path, Options())
    assert not read_human(path, Options(end=1.9)).remarks


@pytest.mark.parametrize("yaw", [0, 2])
def test_a_walk_in_place_travels_as_its_feet_say(actor, tmp_path, yaw):
    walker = actor(motion="treadmill", seconds=3, world=Rotation.from_euler("y", yaw))
    clip, report = retarget_file(walker.bvh(tmp_path / "take.bvh"))
    stride = 2 * 0.85 * np.sin(np.radians(18))
    assert root_path(clip.pose)[0][-1] == pytest.approx((stride * 3 * 5 / np.pi, 0), abs=0.3)
    assert "saved in place" in str(report)


def test_a_walk_in_place_is_scaled_as_one_that_travels(actor):
    positions = actor(motion="treadmill", seconds=3, scale=0.8).positions()
    small = human_from_positions(actor(seconds=3).times, positions)
    usual = human_of(actor(motion="walk", seconds=3))
    assert small.middle("hip")[-1] == pytest.approx(usual.middle("hip")[-1], abs=0.15)
    assert "at Digit's size" in said(small)


@pytest.mark.parametrize("seed", range(6))
def test_a_tilted_floor_that_drifts_is_found(actor, seed):
    rng = np.random.default_rng(seed)
    actor = actor(motion=["walk", "stand"][seed % 2], seconds=5)
    tilt = Rotation.from_euler("yxy", rng.uniform((0, 0.25, 0), (7, 0.45, 7)))
    drift = np.outer(0.02 * actor.times + 0.06 * np.sin(0.8 * actor.times), (0, 1, 0))
    human, true = human_of(actor, lambda p: tilt.apply(p) + drift), human_of(actor)
    assert unit(human.middle("shoulder") - human.middle("hip"))[:, 2].min() > np.cos(0.08)
    assert human["hip"][..., 2] == pytest.approx(true["hip"][..., 2], abs=0.035)
    assert "tilted" in said(human)


def test_a_ramp_is_flattened_and_the_actor_stays_upright(actor):
    actor = actor(motion="walk", seconds=4)
    human = human_of(actor, lambda p: p + np.outer(0.12 * actor.times, (0, 1, 0)))
    assert human.points == pytest.approx(human_of(actor).points, abs=0.02)
    assert "climbs" in said(human)


def test_a_held_t_pose_is_cut_unless_the_user_keeps_it(actor):
    actor = actor(motion="calibrate", seconds=3.5)
    human = human_of(actor)
    assert len(human.points) * DT == pytest.approx(1.4, abs=0.15) and "calibration" in said(human)
    assert (human["wrist"] - human["shoulder"])[..., 2].max() < -0.45
    assert len(human_of(actor, window=(0, np.inf)).points) == 176


def test_a_slow_raise_past_the_shoulders_stop_takes_the_least_detour(actor, tmp_path, links_of):
    clip, _ = retarget_file(actor(motion="slow_raise", seconds=5.5).bvh(tmp_path / "take.bvh"))
    links = links_of(clip.pose)
    hand = site_frame(links, "left_hand").position - site_frame(links, "left_shoulder").position
    wanted = (clip.skeleton.points[:, 4] - clip.skeleton.points[:, 0]) * 0.7 / 0.54
    error = length(hand - wanted)
    assert error.max() < 0.42 and error[-1] < 0.03  # the elbow has to pass in front
    assert np.abs(clip.pose[:, SPEEDS]).max() < 4

    # Shoulder pitch has to cross its forward angle, where no posture at any time comes nearer.
    names = [f"left_{name}" for name in digit.ARM]
    ranges = [np.linspace(*digit.LINKS[name].joint.limits, 21) for name in names]
    ranges[1] = np.radians([-45])
    arm = link_frames(dict(zip(names, np.reshape(np.meshgrid(*ranges), (4, -1)), strict=True)))
    reach = site_frame(arm, "left_hand").position - site_frame(arm, "left_shoulder").position
    assert error.max() < cdist(reach, wanted[::5]).min() + 0.02


@pytest.mark.parametrize(
    ("motion", "change", "cause", "time"),
    [
        ("lie", lambda name, p, t: p, "--up", 0),
        ("raise_left", lambda name, p, t: p + np.outer(t > 1, (2, 0, 0)), "leaps", 1),
        ("stand", lambda name, p, t: p + np.outer(t, (1, 0, 0)), "slide", 0),
        ("stand", lambda name, p, t: p * (-1 if "shoulder" in name else 1, 1, 1), "swapped", 0),
        (
            "stand",
            lambda name, p, t: p - np.outer((t - 1.4).clip(0), (0, name == "left_wrist", 0)),
            "length",
            1.5,
        ),
    ],
)
def test_what_stays_implausible_is_told_with_its_time(actor, motion, change, cause, time):
    actor = actor(motion=motion)
    positions = {name: change(name, p, actor.times) for name, p in actor.positions().items()}
    found = doubts(human_from_positions(actor.times, positions))
    first = min(frames.argmax() for text, frames in found.items() if cause in text and frames.any())
    assert first * DT == pytest.approx(time, abs=0.1)


def test_a_wrong_frame_rate_is_suspected(actor, tmp_path):
    path = actor(motion="walk", seconds=6).bvh(tmp_path / "take.bvh")
    assert "try --fps" in str(retarget_file(path, Options(fps=90))[1])


@pytest.mark.parametrize(
    ("name", "options", "seconds", "height", "travel"),
    [
        ("hips-at-origin.bvh.gz", {}, 4, 0.95, 0),
        ("one-zero-frame.bvh.gz", {}, 4, 0.95, 0),
        ("in-place-walk.bvh.gz", {}, 6, 0.93, 4.2),
        ("wrong-frame-rate.bvh.gz", {"fps": 60}, 4, 0.93, 2.4),
        ("height-drift.npz", {}, 6, 0.93, 0),
    ],
)
def test_reported_cases(shared, name, options, seconds, height, travel):
    clip, _ = retarget_file(shared / "cases" / name, Options(**options))
    assert clip.seconds == pytest.approx(seconds, abs=0.03)
    assert clip.pose[:, INDEX["height"]] == pytest.approx(height, abs=0.04)
    assert np.abs(clip.pose[:, INDEX["pitch"]]).max() < 0.1
    assert root_path(clip.pose)[0][-1, 0] == pytest.approx(travel, rel=0.12, abs=0.05)
