from dataclasses import replace

import numpy as np
import pytest

from mhc_core import pose
from mhc_core.clip import Clip, Origin, Remark, Skeleton, load_clip
from mhc_core.errors import MhcError

POSES = np.random.default_rng(0).normal(size=(7, 46)).astype(np.float32)


def write(path, **changes):
    arrays = {"pose": POSES, "fps": 50, "names": pose.FIELDS, "format": 1} | changes
    np.savez(path, **{key: value for key, value in arrays.items() if value is not None})
    return path


def test_a_clip_comes_back_as_it_was_saved(tmp_path):
    Clip.of(POSES, POSES > 0).save(tmp_path / "a.npz")
    clip = load_clip(tmp_path / "a.npz")
    assert (clip.pose == POSES).all() and (clip.mask == (POSES > 0)).all()


def test_clip_columns_go_by_name_and_the_mask_is_optional(tmp_path):
    order = np.random.default_rng(1).permutation(46)
    names = np.array(pose.FIELDS)[order]
    clip = load_clip(write(tmp_path / "a.npz", pose=POSES[:, order], names=names))
    assert (clip.pose == POSES).all() and clip.mask.all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fps": 30}, "fps is 30"),
        ({"format": 2}, "format 2"),
        ({"names": None}, "lacks names"),
        ({"names": ["vx"] * 46}, "once"),
        ({"pose": POSES[:, :40]}, "shape"),
        ({"pose": POSES[:0]}, "shape"),
        ({"mask": np.ones(46)}, "mask has shape"),
        ({"pose": POSES * np.nan}, "left_hip_roll is not finite in frame 0"),
        ({"pose": np.array([{}])}, "cannot be read"),
        ({"origin": "[]"}, "cannot be read"),
        ({"human": np.zeros((7, 2, 3)), "bones": [(0, 2)]}, "bones"),
    ],
)
def test_a_bad_clip_is_refused_with_its_name_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(MhcError, match=f"bad.npz.*{cause}"):
        load_clip(write(tmp_path / "bad.npz", **changes))


def test_a_clip_keeps_its_origin_and_its_human(tmp_path):
    origin = Origin("é.bvh", "ab", {"start": 2.0}, (Remark("a jump", 0.02, 0.1), Remark("tilted")))
    skeleton = Skeleton(POSES[:, :6].reshape(7, 2, 3), [(0, 1)])
    replace(Clip.of(POSES), origin=origin, skeleton=skeleton).save(tmp_path / "a.v2.npz")
    clip = load_clip(tmp_path / "a.v2.npz")
    assert (clip.name, clip.origin, clip.skeleton.bones) == ("a.v2", origin, [(0, 1)])
    assert clip.skeleton.points == pytest.approx(skeleton.points, abs=1e-3)
    with np.load(tmp_path / "a.v2.npz", allow_pickle=False) as arrays:  # as any reader of format 1
        assert dict(arrays)["format"] == 1 and (arrays["pose"] == POSES).all()


def test_a_human_that_is_out_of_step_is_left_out(tmp_path):
    clip = load_clip(write(tmp_path / "a.npz", human=np.zeros((9, 2, 3)), bones=[(0, 1)]))
    assert clip.skeleton is None and clip.origin is None
