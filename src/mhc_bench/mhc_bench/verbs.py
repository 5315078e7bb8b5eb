"""`mhc bench`."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.files import require_file

# A module is imported only when one of its benchmarks runs, since it may need ROS or an extra.


def _control() -> ModuleType:
    from mhc_bench import control

    return control


def _nodes() -> ModuleType:
    from mhc_bench.ros import nodes

    return nodes


def _bridge() -> ModuleType:
    from mhc_bench.ros import bridge

    return bridge


def _offline() -> ModuleType:
    from mhc_bench import offline

    return offline


def _environments() -> ModuleType:
    from mhc_bench import environments

    return environments


def _retarget() -> ModuleType:
    from mhc_bench import retarget

    return retarget


_TABLE: dict[str, Callable[[], ModuleType]] = {
    **dict.fromkeys(("start_up", "control_step", "vr"), _control),
    **dict.fromkeys(("latency", "one_core", "replay"), _nodes),
    "bridge_loop": _bridge,
    **dict.fromkeys(("simulation", "evaluation", "training"), _offline),
    **dict.fromkeys(("environment", "vector_environment", "snapshot"), _environments),
    "retargeting": _retarget,
}
_TRIALS = {"hands": _control} | dict.fromkeys(("compare", "faults", "visitors", "soak"), _bridge)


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
            simulation, evaluation, training, environment, vector_environment, snapshot and
            retargeting, which are the default; or of the trials hands, compare, faults, visitors
            and soak.
        motions: Human motion files to time retargeting on, one of each format that matters.
    """
    modules = _TABLE | _TRIALS
    if unknown := [name for name in names if name not in modules]:
        raise MhcError(f"unknown benchmark {unknown[0]!r}; valid: {', '.join(modules)}")
    if motions and "retargeting" not in (names or _TABLE):
        raise MhcError("--motions is only for the benchmark retargeting")
    for path in motions:
        require_file(path)
    domain = next(filter(_is_unused, range(100, 0, -1)))  # never command a stack that is running
    os.environ.update(Stack().environment(), ROS_DOMAIN_ID=str(domain), OPENBLAS_NUM_THREADS="1")
    table = ["| | usual | ten times that |", "|---|---|---|"]
    try:
        for name in names or _TABLE:
            print(f"measuring {name}", file=sys.stderr)
            benchmark = getattr(modules[name](), name)
            rows = benchmark(motions) if name == "retargeting" else benchmark()
            table.extend(f"| {' | '.join(row)} |" for row in rows)
    finally:  # in one piece, after the nodes' logs
        if table[2:]:
            print("\n".join(table))
