"""The program behind every node's executable. Packages offer nodes under `mhc.nodes`.

It imports little, since `ros2 launch` reads it with the system's Python.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from mhc_core.errors import MhcError

LAUNCHER = "MHC_LAUNCHER_PID"
GRACE_SECONDS = 10  # to stand the robot, hand it back and exit


def find_node(name: str) -> EntryPoint:
    for node in entry_points(group="mhc.nodes", name=name):
        return node
    raise MhcError(f"the {name} node is not installed: build every package of MHC")


def command(name: str) -> list[str]:
    """Starts a node with this interpreter, whether or not colcon has made its executable."""
    return [sys.executable, "-m", __name__, find_node(name).name]


def _end_with(launcher: int) -> None:
    """A launcher that is killed cannot tell its nodes to stop, so each tells itself."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(launcher)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)


def _run(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from a node that is still importing
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    # A thread pool in each node would only take turns with the control loop.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        serve_node = find_node(name).load()
    except ModuleNotFoundError as error:
        sys.exit(
            f"mhc: the {name} node needs {error.name}, which {sys.executable} does not have: "
            "install MHC's libraries in a virtual environment, and build with that active"
        )
    if launcher := os.environ.pop(LAUNCHER, ""):
        threading.Thread(target=_end_with, args=(int(launcher),), daemon=True).start()
    serve_node()


def main() -> None:
    _run(Path(sys.argv[0]).name)


if __name__ == "__main__":
    _run(sys.argv.pop(1))
