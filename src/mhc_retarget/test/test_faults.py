"""The faults that users of other retargeters report."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mhc_core import digit
from mhc_core.pose import ANGLES, DT, INDEX, SPEEDS
from mhc_core.robot.kinematics import site_frame, sole_corners
from mhc_retarget.pipeline import retarget_file

Z_UP = Rotation.from_euler("x", 90, degrees=True)


@pytest.fixture(scope="module")
def reference(actor, tmp_path_factory):
    return retarget_file(actor.bvh(tmp_path_factory.mktemp("take") / "take.bvh"))[0].pose


@pytest.mark.parametrize("fps", [24, 59.94, 100, 120])
def test_two_seconds_last_two_seconds(actor, poses_of, reference, fps):
    poses = poses_of(actor(fps=fps))
    assert (len(poses) - 1) * DT == pytest.approx(2)
    assert poses[:, ANGLES] == pytest.approx(reference[:, ANGLES], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_facing_units_and_up_axis_change_nothing(actor, poses_of, seed):
    rng = np.random.default_rng(seed)
    world = Rotation.create_group("O")[rng.integers(24)] * Rotation.from_euler(
        "y", rng.uniform(0, 7)
    )
    walker = actor(motion="walk")
    changed = walker(world=world, scale=10 ** rng.uniform(-1, 3))
    assert poses_of(changed)[:, ANGLES] == pytest.approx(poses_of(walker)[:, ANGLES], abs=0.005)


def test_starting_later_gives_the_same_joint_paths(actor, poses_of, reference):
    later = poses_of(actor(start=0.8, seconds=1.2))
    assert later[10:, ANGLES] == pytest.approx(reference[50:, ANGLES], abs=0.04)


@pytest.mark.parametrize("world", [Rotation.identity(), Z_UP])
def test_the_left_hand_raises_the_left_arm(actor, poses_of, links_of, world):
    links = links_of(poses_of(actor(world=world)))
    left, right = (site_frame(links, f"{side}_hand").position[:, 2] for side in digit.SIDES)
    assert left[50] > left[0] + 0.6
    assert abs(right[50] - right[0]) < 0.1


@pytest.mark.parametrize("height", [1.5, 2.0])
def test_any_actor_stands_on_the_ground(actor, poses_of, links_of, height):
    poses = poses_of(actor(motion="stand", seconds=0.5, scale=height / 1.75, floor=0.6))
    assert sole_corners(links_of(poses))[..., 2] == pytest.approx(0, abs=5e-4)
    assert poses[:, INDEX["height"]] == pytest.approx(digit.STAND_HEIGHT, abs=0.01)


def test_arms_come_back_from_overhead(actor, poses_of, links_of):
    poses = poses_of(actor(motion="overhead", seconds=4.8))
    for side in digit.SIDES:
        assert site_frame(links_of(poses), f"{side}_hand").position[:, 2].max() > 2
    assert poses[-1, ANGLES] == pytest.approx(poses[0, ANGLES], abs=0.02)


@pytest.mark.parametrize("frames", [1, 5])
def test_an_opening_t_pose_is_no_jerk(actor, tmp_path, frames):
    path = actor(motion="stand", seconds=1).bvh(tmp_path / "take.bvh")
    lines = path.read_text().splitlines()
    lines[-31 : frames - 31] = [" ".join("0" for _ in lines[-1].split())] * frames
    path.write_text("\n".join(lines))
    poses = retarget_file(path)[0].pose
    assert len(poses) == 51
    assert np.abs(poses[:, SPEEDS]).max() < 0.05
