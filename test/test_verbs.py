"""Every verb, given bad paths and flags that would do nothing.

Each must fail at once with one line that names the culprit, and leave the folder as it was.
"""

import os
import shutil
import signal
import subprocess
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from mhc_core.cli import main
from mhc_core.files import SHIPPED_CLIPS

RELEASED = Path(__file__).with_name("released")
TASKS = ("box", "hanoi", "trial go-to")

# In each command, @ and a suffix stand for the path under test.
INPUTS = [
    "play @.npz --headless",
    "play wave --headless --policy @.onnx",
    "play wave --headless --scene @.xml",
    "play wave --video out.mp4 --source @.bvh",
    "eval @.onnx",
    "eval --against @.onnx",
    "eval --clips @.npz",
    "stress @.onnx",
    *(f"{task} --policy @.onnx" for task in TASKS),
    "retarget @.bvh --out out",
    "retarget take.toml --out out --joint-map @.toml",
    "up --headless --policy @.onnx",
    "up --headless --scene @.xml",
    "up --headless --params @.yaml",
    "up --headless --mocap @.toml",
    "check --address 127.0.0.1 --library @.so",
    "check --address 127.0.0.1 --library take.toml --policy @.onnx",
    "bag @.npz --out out",
    "replay @.mcap",
    "plot @.mcap --out out.png",
    "export @.pt --out out.onnx",
    "train --run out --start-from @.pt",
    "train --run out --clips @.npz",
]
OUTPUT_FILES = [
    "play wave --record @.npz",
    "play wave --video @.mp4",
    "eval --report @.html",
    "eval --json @.json",
    *(f"{task} --video @.mp4" for task in TASKS),
    "plot released/recording --out @.png",
    "export released/default --out @.onnx",
]
OUTPUT_FOLDERS = [
    "retarget take.toml --out @",
    "library released --out @",
    "bag wave --out @",
    "record --out @",
    "train --run @",
    "teach released/clip.npz --run @",
    "experiments --out @ --samples 1000",
]
# And what the message must name.
REFUSED = {
    "fly": "fly",
    "library nowhere --out out": "nowhere",
    "library take.toml --out out": "take.toml",
    "bag wave --out released": "released",
    "bag wave --out a#b --storage sqlite3": "a#b",
    "record --out out --seconds -1": "seconds",
    "plot released/clip-mcap --out out.png": "clip-mcap",
    "play released/clip.npz --record released/clip.npz --overwrite": "clip.npz",
    "play wave --headless --overwrite": "overwrite",
    "play wave --headless --port 8000": "port",
    "eval --clips setZ": "setZ",
    "eval --overwrite": "overwrite",
    "eval --trials walk --clips setA": "clips",
    **{f"{task} --overwrite": "overwrite" for task in TASKS},
    "retarget take.toml --out out --jobs 0": "jobs",
    "up --robot digit": "address",
    "up --address 127.0.0.1": "address",
    "up --robot emulator --tour": "tour",
    "up --headless --port 8000": "port",
    "call stop --namespace 1!": "namespace",
    "check --address digit.local --library take.toml": "digit.local",
    "check --address 127.0.0.1 --library take.toml --ports 0 1 2": "port",
    "train --run out --minutes 0": "minutes",
    "train --run out --start-from released/default --network.lstm 9": "network",
    "train --run released/default --start-from nowhere": "nowhere",
    "bench warp": "warp",
    "bench retargeting --motions nowhere.bvh": "nowhere.bvh",
    "bench vr --motions take.toml": "motions",
}
WITHOUT_PATHS = {"info", "urdf"}


def text(path):
    path.write_text("Dear diary,\nthis is not what it seems: [1, 2\n")


PREPARATIONS = {
    "missing": lambda path: None,
    "empty": Path.touch,
    "folder": Path.mkdir,
    "other-file": text,
    "unwritable": lambda path: text(path.parent),  # permissions would not stop root
    "other-suffix": lambda path: None,
}


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def assert_refused(tmp_path, monkeypatch, capfd):
    start = subprocess.Popen.__init__

    def start_no_node(process, arguments, **options):
        assert "-m" not in arguments, "it began the work"
        start(process, arguments, **options)

    def check(command, culprit):
        before = contents()
        monkeypatch.setattr(subprocess.Popen, "__init__", start_no_node)
        handler = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it began the work"))
        signal.setitimer(signal.ITIMER_VIRTUAL, 15)
        try:
            status = main(command.split())
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, handler)
        lines = capfd.readouterr().err.splitlines()
        assert status == 1 and len(lines) == 1 and culprit in lines[0], lines
        assert contents() == before

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    shutil.copytree(RELEASED, "released")
    shutil.copy(SHIPPED_CLIPS / "authored" / "wave.toml", "take.toml")
    return check


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        (command, fault)
        for commands, faults in (
            (INPUTS, ("missing", "empty", "folder", "other-file")),
            (OUTPUT_FILES, ("folder", "other-file", "unwritable", "other-suffix")),
            (OUTPUT_FOLDERS, ("other-file", "unwritable")),
        )
        for command in commands
        for fault in faults
        if not (command.startswith("up") and fault == "other-file")  # its nodes read the files
    ],
)
def test_a_bad_path_is_refused(assert_refused, command, fault):
    (word,) = (word for word in command.split() if word.startswith("@"))
    name = "culprit" + (".doc" if fault == "other-suffix" else word[1:])
    path = Path("culprit", name) if fault == "unwritable" else Path(name)
    PREPARATIONS[fault](path)
    assert_refused(command.replace(word, str(path)), "culprit")


@pytest.mark.parametrize("command", REFUSED)
def test_a_flag_that_cannot_be_obeyed_is_refused(assert_refused, command):
    assert_refused(command, REFUSED[command])


def test_every_verb_is_tried():
    tried = {command.split()[0] for command in (*INPUTS, *OUTPUT_FILES, *OUTPUT_FOLDERS, *REFUSED)}
    assert {verb.name for verb in entry_points(group="mhc.verbs")} - tried == WITHOUT_PATHS
