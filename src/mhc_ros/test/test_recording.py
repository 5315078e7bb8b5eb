"""Recording and replay, over real rclpy."""

import signal

import pytest

pytest.importorskip("rclpy")
from mhc_core.robot import Mode
from ros_helpers import await_mode


def test_a_bag_is_replayed_recorded_and_plotted(spawn, digit, tmp_path, eventually):
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    recorder = spawn("mhc", "record", "--out", tmp_path / "run")
    assert spawn("mhc", "bag", "wave", "--out", tmp_path / "bag").wait() == 0
    player = spawn("mhc", "replay", tmp_path / "bag", "--loop")
    eventually(lambda: "bag" in digit.status.sources)
    digit.sleep(2)
    player.send_signal(signal.SIGSTOP)
    eventually(lambda: not digit.status.sources)
    player.send_signal(signal.SIGCONT)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0
    plotter = spawn("mhc", "plot", tmp_path / "run", "--out", tmp_path / "run.png")
    assert plotter.wait() == 0 and "mpjpe_m" in plotter.output()
    assert (tmp_path / "run.png").stat().st_size > 50_000
