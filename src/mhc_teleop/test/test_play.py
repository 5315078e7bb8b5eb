import ctypes.util
import os
import subprocess
import sys
from pathlib import Path

import imageio
import numpy as np
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_sim.evaluation.running import replay


def test_play_reports_and_records_a_rollout(tmp_path, capsys):
    assert main(["play", "26_11_bend-lift", "--record", str(tmp_path / "did.npz")]) == 0
    assert "mpjpe_m 0.0" in capsys.readouterr().out
    asked, did = load_clip(find_clip("26_11_bend-lift")), load_clip(tmp_path / "did.npz")
    assert len(did.pose) == len(asked.pose)
    assert did.pose[:, 44].max() == pytest.approx(asked.pose[:, 44].max(), abs=0.2)


@pytest.mark.skipif(not ctypes.util.find_library("OSMesa"), reason="OSMesa is not installed")
def test_play_saves_a_video(tmp_path):
    Clip.of(np.tile(pose.REST, (8, 1))).save(tmp_path / "stand.npz")
    command = [sys.executable, "-m", "mhc_core", "play", "stand.npz", "--video", "stand.mp4"]
    backend = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM"), "osmesa")  # EGL sets the second
    subprocess.run(command, cwd=tmp_path, env=os.environ | backend, check=True)
    frames = np.array(imageio.mimread(tmp_path / "stand.mp4"), int)
    teal = frames[..., 1] - frames[..., 0] > 50
    assert len(frames) == 4 and teal.mean() > 0.002


@pytest.fixture
def stand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Clip.of(np.tile(pose.REST, (8, 1))).save(tmp_path / "stand.npz")
    return "stand.npz"


def test_a_file_from_elsewhere_is_replaced_only_when_told(stand, capsys):
    np.savez("take.npz", poses=np.zeros((5, 72)))
    mocap = Path("take.npz").read_bytes()
    assert main(["play", stand, "--record", "take.npz"]) == 1
    assert "--overwrite" in capsys.readouterr().err and Path("take.npz").read_bytes() == mocap
    assert main(["play", stand, "--record", "take.npz", "--overwrite"]) == 0
    assert main(["play", stand, "--record", "take.npz"]) == 0, "its own output"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--record stand.npz --overwrite", "is an input"),
        ("--record out.txt", "must end in .npz"),
        ("--video mine.mp4", "--overwrite"),
        ("--video stand.npz/out.mp4", "not a folder"),
        ("--overwrite", "needs --video or --record"),
        ("--headless --port 9000", "--port"),
        ("--headless --source mine.mp4", "--source"),
        ("--source missing.bvh", "no such file"),
        ("--scene mine.mp4", "mine.mp4"),
        ("--policy mine.mp4", "mine.mp4"),
        ("--episode nonsense", "is no episode"),
        ("--port 70000", "70000"),
    ],
)
def test_every_flag_is_obeyed_or_refused(stand, capsys, flags, cause):
    Path("mine.mp4").write_text("a holiday")
    assert main(["play", stand, *flags.split()]) == 1
    assert cause in capsys.readouterr().err


def test_a_clip_plays_on_a_scenes_own_ground(stand, capsys):
    stage = '<geom type="box" pos="0 0 0.25" size="2 2 0.25"/>'
    Path("stage.xml").write_text(f"<mujoco><worldbody>{stage}</worldbody></mujoco>")
    assert main(["play", stand, "--scene", "stage.xml", "--record", "did.npz"]) == 0
    assert load_clip(Path("did.npz")).pose[:, 45] == pytest.approx(0.98, abs=0.05)


def test_an_episode_is_the_one_that_the_evaluation_ran(capsys):
    name = "track:whole body:2s:seed3.0"
    assert main(["play", "wave", "--episode", name, "--headless"]) == 0
    assert replay(name, clip="wave").trace.summary() in capsys.readouterr().out
