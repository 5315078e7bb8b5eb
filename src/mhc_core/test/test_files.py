import json

import numpy as np
import onnx
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.clip import Clip, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY, atomic
from mhc_core.policy import Policy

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
    ],
)
def test_a_bad_clip_is_refused_with_its_name_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(MhcError, match=f"bad.npz.*{cause}"):
        load_clip(write(tmp_path / "bad.npz", **changes))


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("kp", None, "lacks kp"),
        ("kp", "[1, 2", "not JSON"),
        ("kp", "[100]", "20 numbers"),
        ("kp", json.dumps([900] * 20), "left_hip_roll is outside"),
        ("kd", json.dumps([float("nan")] * 20), "finite"),
        ("rate_hz", "100", "rate_hz"),
        ("format", "2", "format"),
        ("motors", '["a"]', "motors"),
        ("target_low", json.dumps([99] * 46), "exceeds"),
    ],
)
def test_a_policy_with_wrong_metadata_is_refused(tmp_path, key, text, cause):
    model = onnx.load(SHIPPED_POLICY)
    metadata = {entry.key: entry.value for entry in model.metadata_props} | {key: text}
    onnx.helper.set_model_props(model, {k: v for k, v in metadata.items() if v is not None})
    onnx.save(model, tmp_path / "bad.onnx")
    with pytest.raises(MhcError, match=f"bad.onnx.*{cause}"):
        Policy(tmp_path / "bad.onnx")


def test_info_names_the_shipped_files(capsys):
    assert main(["info", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["policy"] == str(SHIPPED_POLICY)


@pytest.mark.parametrize(
    "arguments",
    [
        "fly",
        "play nowhere.npz --headless",
        f"play {__file__} --headless",
        f"eval {__file__}",
        "eval --clips setZ",
        "up --robot digit",
        "up --policy nowhere.onnx",
        "check --address digit.local --library x",
        "bag wave --out /",
        f"plot {__file__} --out x.png",
        f"export {__file__} --out x.onnx",
        "train --run x --minutes 0",
    ],
)
def test_bad_input_gets_one_line_and_a_failure(arguments, capsys):
    assert main(arguments.split()) == 1
    assert capsys.readouterr().err.count("\n") == 1
