"""What release 0.1.0 wrote still opens whole, and gives the results that it gave then."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.clip import load_clip
from mhc_core.control.policy import Policy
from mhc_core.directive import Directive
from mhc_core.robot import SENSOR_SIZES, Mode
from mhc_core.tracking import Trace
from mhc_ros import bags

RELEASED = Path(__file__).with_name("released")
SAMPLES = {"default": 4261, "paper": 1675}


def assert_same_outputs(policy_file, recipe):
    policy, recorded = Policy(policy_file), dict(np.load(RELEASED / "policy-outputs.npz"))
    for step, expected in enumerate(recorded[f"{recipe}_setpoint"]):
        sensors = {name: recorded[name][step] for name in SENSOR_SIZES}
        setpoint = policy.act(sensors, recorded["target"][step], recorded["mask"][step])[0]
        assert setpoint == pytest.approx(expected, abs=1e-4), f"at step {step}"


def test_the_clip_opens_whole():
    clip = load_clip(RELEASED / "clip.npz")
    with np.load(RELEASED / "clip.npz") as stored:
        assert np.array_equal(clip.pose, stored["pose"])
        assert np.array_equal(clip.mask, stored["mask"])
        assert tuple(stored["names"]) == tuple(pose.FIELDS)
    assert clip.seconds == pytest.approx(1.2)


@pytest.mark.parametrize("recipe", SAMPLES)
def test_the_policy_gives_the_same_setpoints(recipe):
    assert_same_outputs(RELEASED / recipe / "policy.onnx", recipe)


@pytest.mark.parametrize("recipe", SAMPLES)
def test_the_checkpoint_exports_the_same_policy(recipe, tmp_path):
    assert main(["export", str(RELEASED / recipe), "--out", str(tmp_path / "new.onnx")]) == 0
    assert_same_outputs(tmp_path / "new.onnx", recipe)
    new, old = Policy(tmp_path / "new.onnx"), Policy(RELEASED / recipe / "policy.onnx")
    for name in ("kp", "kd", "target_low", "target_high"):
        assert getattr(new, name) == pytest.approx(getattr(old, name))


def test_the_run_resumes(tmp_path):
    import torch

    run = shutil.copytree(RELEASED / "default", tmp_path / "run")
    stored = torch.load(run / "checkpoint.pt", weights_only=True)
    stored["recipe"]["samples"] = 5000.0  # it had reached its budget
    torch.save(stored, run / "checkpoint.pt")
    before = np.genfromtxt(run / "progress.csv", delimiter=",", names=True)["samples"]
    assert main(["train", "--run", str(run), "--workers", "1"]) == 0
    after = np.genfromtxt(run / "progress.csv", delimiter=",", names=True)["samples"]
    assert list(after[: len(before)]) == list(before) and before[-1] == SAMPLES["default"]
    assert 5000 <= after[-1] == Policy(run / "policy.onnx").provenance["samples"] < 6000


@pytest.mark.parametrize("bag", ["clip-mcap", "clip-sqlite3"])
def test_a_bag_of_the_clip_holds_all_of_it(bag):
    clip, stored = load_clip(RELEASED / "clip.npz"), bags.read(RELEASED / bag, bags.INPUT_TYPES)
    starts = []
    for _, kind, at, data in stored:
        piece = Directive.from_message(bags.decode(data, kind))
        starts.append(start := round((at - 1) * pose.RATE_HZ))
        expected = (clip.pose * clip.mask)[start : start + 25, pose.indices(piece.names)]
        assert np.array_equal(piece.values, expected)
    assert starts == [0, 10, 20, 30, 40, 50]


def test_the_recording_gives_the_same_figures():
    statuses = bags.read_statuses(RELEASED / "recording")
    assert len(statuses) == 48 and statuses[-1].sources == ["hold #4f1b5b"]
    assert (statuses[-1].state.mode, statuses[-1].state.reason) == (
        Mode.ENGAGED,
        "following directives",
    )
    assert Trace.of(statuses).figures()["angle_rad"] == pytest.approx(2.417451e-4, rel=1e-4)
    assert len(list(bags.read(RELEASED / "recording", bags.INPUT_TYPES))) == 3
