import json

import numpy as np
import onnx
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("kp", None, "lacks kp"),
        ("kp", "[1, 2", "not JSON"),
        ("kp", "[100]", "20 numbers"),
        ("kp", json.dumps([900] * 20), "left_hip_roll is outside"),
        ("kd", json.dumps([float("nan")] * 20), "finite"),
        ("rate_hz", "100", "rate_hz"),
        ("format", "3", "format"),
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


def seer(path, steps, frames):
    """A policy whose setpoints are the angles of its last frame ahead, plus their mask."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        seer (float[N, {frames}, 46] target_ahead, float[N, {frames}, 46] mask_ahead,
              float[N, 1] memory) => (float[N, 20] setpoint, float[N, 1] next_memory)
        <int64[2] starts = {{-1, 0}}, int64[2] ends = {{99, 20}}, int64[2] axes = {{1, 2}}> {{
            setpoint = Flatten(last)
            both = Add(target_ahead, mask_ahead)
            last = Slice(both, starts, ends, axes)
            next_memory = Identity(memory)
        }}""")
    metadata = {entry.key: entry.value for entry in onnx.load(SHIPPED_POLICY).metadata_props}
    onnx.helper.set_model_props(model, metadata | {"format": "2", "ahead_steps": steps})
    onnx.save(model, path)
    return path


def test_a_policy_gets_the_frames_ahead_that_are_known(tmp_path):
    policy = Policy(seer(tmp_path / "seer.onnx", "[5, 25]", 2))
    assert policy.ahead_steps == (5, 25)
    rng, now = np.random.default_rng(0), (pose.REST, pose.ARMS)
    ahead, known = rng.random((3, 2, 46)), rng.random((3, 2, 46)) < 0.5
    policy.reset(3)
    assert policy.act({}, *now, ahead, known) == pytest.approx(((ahead + 1) * known)[:, 1, :20])
    assert policy.act({}, *now) == pytest.approx(np.zeros((3, 20)))


@pytest.mark.parametrize(
    ("steps", "cause"), [("[5, 51]", "1 to 50"), ("5", "a list"), ("[5]", "'target_ahead' of size")]
)
def test_the_steps_ahead_must_fit_the_graph(tmp_path, steps, cause):
    with pytest.raises(MhcError, match=cause):
        Policy(seer(tmp_path / "seer.onnx", steps, 2))


def test_every_shipped_policy_is_listed_and_opens_by_name(capsys):
    main(["info", "--json"])
    policies = json.loads(capsys.readouterr().out)["policies"]
    assert policies["default"] == str(SHIPPED_POLICY)
    assert {name: str(Policy(name).path) for name in policies} == policies
    with pytest.raises(MhcError, match=r"best: no such file.*default"):
        Policy("best")
