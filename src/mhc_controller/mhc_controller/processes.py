"""Runs a stack's processes without `ros2 launch`."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from mhc_controller.lock import claim
from mhc_controller.stack import Stack
from mhc_core.stopping import Stop
from mhc_ros.executable import GRACE_SECONDS

Processes = dict[str, subprocess.Popen[bytes]]


def failure(name: str, status: int | None, unasked: bool) -> str:
    """Empty if the node ended well. Only the robot's node may end `unasked`: its time is up."""
    if status is None:
        return f"the {name} could not be started"
    if unasked:
        well = status == 0 and name in ("simulator", "bridge")
    else:  # the signal itself ends a node that is still starting
        well = status in (0, -signal.SIGINT, -signal.SIGTERM)
    return "" if well else f"the {name} ended with status {status}"


def stop_all(processes: Processes) -> None:
    """All at once, as Ctrl-C does: the controller stays until the robot has been handed back."""
    for process in processes.values():
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for process in processes.values():
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        process.kill()
        process.wait()


def run_stack(stack: Stack) -> int:
    """Until Ctrl-C or until a process ends. Returns 0 if all of them ended well."""
    commands, lock = stack.commands(), claim(stack.namespace)
    stopping, environment = Stop.on_signals(), os.environ | stack.environment()
    # Linux shares the cores out by session. In one with all else that this terminal runs, the
    # controller can wait longer than the robot's watchdog does.
    processes = {
        name: subprocess.Popen(
            line, env=environment, start_new_session=True, stdin=subprocess.DEVNULL, pass_fds=[lock]
        )
        for name, line in commands.items()
    }
    ended: list[str] = []
    while not (ended or stopping.wait(0.05)):
        ended = [name for name, process in processes.items() if process.poll() is not None]
    stop_all(processes)
    os.close(lock)
    failures = [failure(name, one.returncode, name in ended) for name, one in processes.items()]
    for text in filter(None, failures):
        print(f"mhc: {text}", file=sys.stderr)
    return int(any(failures))
