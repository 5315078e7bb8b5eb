import json

import mujoco
import pytest

from mhc_core.files import SHIPPED_POLICY


@pytest.fixture(scope="session")
def room():
    """Makes a scene of a floor and more."""

    def make(bodies="", rest=""):
        world = f'<worldbody><geom name="floor" type="plane" size="0 0 1"/>{bodies}</worldbody>'
        return mujoco.MjSpec.from_string(f"<mujoco>{world}{rest}</mujoco>")

    return make


@pytest.fixture
def policy_with(tmp_path):
    """Makes a copy of the shipped policy with other metadata."""
    onnx = pytest.importorskip("onnx")

    def make(**changes):
        model = onnx.load(SHIPPED_POLICY)
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        onnx.helper.set_model_props(
            model, metadata | {k: json.dumps(v) for k, v in changes.items()}
        )
        onnx.save(model, path := tmp_path / "changed policy.onnx")
        return path

    return make
