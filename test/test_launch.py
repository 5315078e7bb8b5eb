"""The launch file, read as an official ROS reads it: by a Python with none of our libraries.

`.ci/run` does the same with the executables that colcon builds.
"""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import entry_points
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def launch(tmp_path):
    """Each node is a shell command, which by default notes its arguments and waits."""
    for metadata in Path(sysconfig.get_path("purelib")).glob("mhc-*.dist-info"):
        (tmp_path / metadata.name).symlink_to(metadata)
    paths = os.pathsep.join(map(str, [tmp_path, *ROOT.glob("src/mhc_*")]))
    environment = os.environ | {"PYTHONPATH": paths, "AMENT_PREFIX_PATH": str(tmp_path)}

    def run(*arguments, **endings):
        for node in entry_points(group="mhc.nodes"):
            script = tmp_path / "lib" / node.module.split(".")[0] / node.name
            script.parent.mkdir(parents=True, exist_ok=True)
            ending = f"sleep 0.3; {endings[node.name]}" if node.name in endings else "exec sleep 30"
            script.write_text(f'#!/bin/sh\necho {node.name} "$@"\n{ending}\n')
            script.chmod(0o755)
        files = ROOT / "test/launch_stand_in.py", ROOT / "launch/digit.launch.py"
        command = [sys.executable, "-S", *files, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=20)

    return run


def test_it_starts_installed_executables_and_ends_well_with_the_robot(launch):
    done = launch("robot:=emulator", "namespace:=a", "remap:=joy:=/pad", bridge="exit 0")
    assert done.returncode == 0, done.stderr
    started = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    assert started.keys() == {"bridge", "controller", "teleop", "skills", "console"}
    assert started["bridge"] == "--ros-args -p emulator:=true -r __ns:=/a -r joy:=/pad"


@pytest.mark.parametrize(
    ("node", "ending", "status"),
    [("controller", "kill -9 $$", -9), ("simulator", "exit 1", 1), ("teleop", "exit 0", 0)],
)
def test_a_node_that_dies_fails_the_launch(launch, node, ending, status):
    done = launch(**{node: ending})
    assert (done.returncode, done.stderr) == (1, f"the {node} ended with status {status}\n")
