"""Runs a stack's processes without `ros2 launch`."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock, Timeout

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.stopping import Stop

Processes = dict[str, subprocess.Popen[bytes]]

_GRACE_SECONDS = 10


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    process.kill()
    process.wait()


def stop_all(processes: Processes) -> None:
    """The bridge goes first, so that the robot is handed back while the controller still runs."""
    for name in sorted(processes, key=lambda name: name != "bridge"):
        processes[name].terminate()  # Ctrl-C would draw a traceback from one still importing
        if name == "bridge":
            _stop(processes[name])
    for process in processes.values():
        _stop(process)


def _run(stack: Stack) -> int:
    stopping = Stop.on_signals()
    environment = os.environ | stack.environment()
    processes = {
        name: subprocess.Popen(command, env=environment, process_group=0, stdin=subprocess.DEVNULL)
        for name, command in stack.commands().items()
    }
    while not stopping.wait(0.05) and all(process.poll() is None for process in processes.values()):
        pass
    stop_all(processes)
    failures = 0
    for name, process in processes.items():
        if process.returncode not in (0, -signal.SIGTERM):
            print(f"mhc: the {name} ended with status {process.returncode}", file=sys.stderr)
            failures += 1
    return min(failures, 1)


def run_stack(stack: Stack) -> int:
    """Until Ctrl-C or until a process ends. Returns 0 if all of them ended well."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    try:  # two stacks on the same topics would disengage each other's robots
        with FileLock(Path(gettempdir()) / f"mhc-{os.getuid()}-domain-{domain}.lock", timeout=0):
            return _run(stack)
    except Timeout:
        raise MhcError(
            f"a stack is already up in ROS domain {domain}: stop it, or set another ROS_DOMAIN_ID"
        ) from None
