import json

import onnx
import pytest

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
