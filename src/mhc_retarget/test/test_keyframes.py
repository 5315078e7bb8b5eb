import numpy as np
import pytest

from mhc_core.clip import load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.pose import ANGLES, INDEX
from mhc_core.robot.kinematics import centre_of_mass, site_frame
from mhc_retarget.pipeline import retarget_file
from mhc_retarget.planning.trajectory import least_jerk


@pytest.fixture
def author(tmp_path):
    def poses(*keyframes):
        path = tmp_path / "keys.toml"
        path.write_text("".join(f"[[keyframe]]\n{k.replace('; ', chr(10))}\n" for k in keyframes))
        return retarget_file(path)[0].pose

    return poses


def test_one_move_is_the_textbook_least_jerk():
    t = np.linspace(0, 1, 11)
    path = least_jerk(np.array([0.0, 1]), np.array([0.0, 1]), t)
    assert path == pytest.approx(10 * t**3 - 15 * t**4 + 6 * t**5, abs=1e-5)


def test_a_keyframe_on_the_way_is_no_stop():
    keys = np.array([0.0, 1, 2])
    assert np.diff(least_jerk(keys, keys, np.array([0.99, 1.01]))) / 0.02 > 1


@pytest.mark.parametrize("seed", range(10))
def test_paths_meet_their_keyframes_and_never_overshoot(seed):
    rng = np.random.default_rng(seed)
    keys, values = np.cumsum(10 ** rng.uniform(-1, 2, 8)), rng.integers(-2, 3, 8) / 2
    assert least_jerk(keys, values, keys) == pytest.approx(values, abs=1e-4)
    between = least_jerk(keys, values, keys[:-1] + rng.random(7) * np.diff(keys))
    assert ((between - values[:-1]) * (between - values[1:]) < 1e-6).all()


def test_postures_are_reached_and_held(author, links_of):
    reach = "height = 0.8; pitch = 0.3; left_hand = [0.5, 0.1, -0.1]; right_foot = [0.2, -0.2, 0]"
    poses = author("time = 0", f"time = 1.2; {reach}", "time = 2")
    links = links_of(poses[:])
    hand, shoulder, left, right = (
        site_frame(links, name).position[-1]
        for name in ("left_hand", "left_shoulder", "left_sole", "right_sole")
    )
    assert poses[-1, [INDEX["height"], INDEX["pitch"]]] == pytest.approx([0.8, 0.3], abs=0.01)
    assert hand - shoulder == pytest.approx([0.5, 0.1, -0.1], abs=0.01)
    assert right - left == pytest.approx([0.2, -0.34, 0], abs=0.005)


def test_the_shipped_stand_on_one_foot_is_balanced_and_current(links_of):
    source = SHIPPED_CLIPS / "authored/one-foot.toml"
    poses = retarget_file(source)[0].pose
    shipped = load_clip(source.with_suffix(".npz")).pose
    assert poses[:, ANGLES] == pytest.approx(shipped[:, ANGLES], abs=0.01)
    links, held = links_of(poses), slice(125, 225)
    assert site_frame(links, "right_sole").position[held, 2].min() > 0.14
    over = centre_of_mass(links) - site_frame(links, "left_sole").position
    assert np.abs(over[held, :2]).max() < 0.02


@pytest.mark.parametrize(
    ("keyframe", "cause"),
    [
        ("time = 1; hieght = 0.8", "keyframe 2: unknown field 'hieght'"),
        ("time = 1; height = 80", "height is 80; it must be from"),
        ("time = 1; height = nan", "height is nan"),
        ("time = 1; left_hand = [0.1, 0.2]", "three numbers"),
        ("time = 1; pitch = true", "must be a number"),
        ("height = 0.8", "time must be at least"),
        ("time = 1e6", "time is"),
        ("time = 1,5", "TOML"),
        ("time = 0.2; left_foot = [0.3, 0.14, 0]", "too quick"),
        ("time = 1; left_foot = [0.3, 0.14, 0]; right_foot_yaw = 0.3", "both feet"),
        ("time = 1; left_foot = [1.5, 0.14, 0]", "too far apart"),
        ("time = 1; yaw = 1.5", "hips cannot turn"),
    ],
)
def test_bad_keyframes(author, keyframe, cause):
    with pytest.raises(MhcError, match=f"keys.toml: .*{cause}"):
        author("time = 0", keyframe)
