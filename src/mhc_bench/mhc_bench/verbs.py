"""`mhc bench`."""

import os
import socket
import sys
from importlib import import_module
from pathlib import Path

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError

# Each benchmark's module. It is imported only when it is run, since it may need ROS or an extra.
_TABLE = dict.fromkeys(("start_up", "control_step", "vr"), "control")
_TABLE |= dict.fromkeys(("latency", "one_core", "replay"), "ros.nodes") | {
    "bridge_loop": "ros.bridge"
}
_TABLE |= dict.fromkeys(("simulation", "evaluation", "training"), "offline") | {
    "retargeting": "retarget"
}
_TRIALS = {"hands": "control"}
_TRIALS |= dict.fromkeys(("compare", "faults", "visitors", "soak"), "ros.bridge")


def _is_unused(domain: int) -> bool:
    """Whether the ports that DDS gives to the first few nodes of a ROS domain are all free."""
    try:
        for node in range(8):
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7410 + 250 * domain + 2 * node))
    except OSError:
        return False
    return True


def bench(names: tuple[str, ...] = (), /, motions: tuple[Path, ...] = ()) -> None:
    """Measure speed and latency, at a usual size and at ten times that. Run it when idle.

    Args:
        names: Any of start_up, control_step, vr, latency, one_core, replay, bridge_loop,
            simulation, evaluation, training and retargeting, which are the default; or of the
            trials hands, compare, faults, visitors and soak.
        motions: Human motion files to time retargeting on, one of each format that matters.
    """
    modules = _TABLE | _TRIALS
    if unknown := [name for name in names if name not in modules]:
        raise MhcError(f"unknown benchmark {unknown[0]!r}; valid: {', '.join(modules)}")
    if missing := [path for path in motions if not path.is_file()]:
        raise MhcError(f"{missing[0]}: no such file")
    domain = next(filter(_is_unused, range(100, 0, -1)))  # never command a stack that is running
    os.environ.update(Stack().environment(), ROS_DOMAIN_ID=str(domain))
    table = ["| | usual | ten times that |", "|---|---|---|"]
    try:
        for name in names or _TABLE:
            print(f"measuring {name}", file=sys.stderr)
            benchmark = getattr(import_module(f"mhc_bench.{modules[name]}"), name)
            rows = benchmark(motions) if name == "retargeting" else benchmark()
            table.extend(f"| {' | '.join(row)} |" for row in rows)
    finally:  # in one piece, after the nodes' logs
        print("\n".join(table))
