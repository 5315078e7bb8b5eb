"""The examples that need no set-up of their own, and the listings in the docs."""

import re
import sys
from pathlib import Path

from mhc_core.files import SHIPPED_CLIPS
from mhc_core.robot import Mode

ROOT = Path(__file__).parents[1]


def run(spawn, *arguments):
    process = spawn(sys.executable, *arguments)
    assert process.wait(300) == 0, arguments
    return process.output()


def test_a_masked_clip_leaves_the_legs_walking(spawn):
    output = run(spawn, ROOT / "examples/play_with_a_mask.py")
    assert float(re.search(r"walked (\S+) m", output)[1]) > 1


def test_a_file_is_retargeted_and_played(spawn):
    output = run(spawn, ROOT / "examples/retarget.py", SHIPPED_CLIPS / "authored/wave.toml")
    assert float(re.search(r"mpjpe_m (\S+)", output)[1]) < 0.05


def test_a_trained_policy_plays_its_clip(spawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # one worker
    output = run(spawn, ROOT / "examples/train.py", SHIPPED_CLIPS / "authored/wave.npz", 0.01)
    assert "The new policy played" in output and (tmp_path / "runs/example/checkpoint.pt").exists()


def test_programs_drive_a_running_stack(spawn, digit, tmp_path, monkeypatch):
    from ros_helpers import await_mode

    monkeypatch.chdir(tmp_path)
    spawn("mhc", "up", "--headless")
    await_mode(digit, Mode.ENGAGED)
    run(spawn, ROOT / "examples/drive.py")
    assert digit.status.state.position[0] > 0.3

    stream, sources = spawn(sys.executable, ROOT / "examples/stream.py"), set()
    while stream.poll() is None:
        sources.update(digit.next_status().sources)
    assert stream.returncode == 0 and "swing" in sources

    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    listings = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    assert listings
    for listing in listings:
        run(spawn, "-c", listing)
