import ctypes.util
import os
import subprocess
import sys

import imageio
import numpy as np
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.clip import Clip, find_clip, load_clip


def test_play_reports_and_records_a_rollout(tmp_path, capsys):
    assert main(["play", "26_11_bend-lift", "--record", str(tmp_path / "did.npz")]) == 0
    assert "mpjpe_m 0.0" in capsys.readouterr().out
    asked, did = load_clip(find_clip("26_11_bend-lift")), load_clip(tmp_path / "did.npz")
    assert abs(len(did.pose) - len(asked.pose)) <= 2
    assert did.pose[:, 44].max() == pytest.approx(asked.pose[:, 44].max(), abs=0.2)


@pytest.mark.skipif(not ctypes.util.find_library("OSMesa"), reason="OSMesa is not installed")
def test_play_saves_a_video(tmp_path):
    Clip.of(np.tile(pose.REST, (8, 1))).save(tmp_path / "stand.npz")
    command = [sys.executable, "-m", "mhc_core", "play", "stand.npz", "--video", "stand.mp4"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"MUJOCO_GL": "osmesa"}, check=True)
    frames = np.array(imageio.mimread(tmp_path / "stand.mp4"), int)
    teal = frames[..., 1] - frames[..., 0] > 50
    assert len(frames) == 4 and teal.mean() > 0.002
