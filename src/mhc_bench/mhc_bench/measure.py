"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import psutil

from mhc_core.errors import MhcError

MHC = (sys.executable, "-m", "mhc_core")

Row = tuple[str, str, str]
Rows = Iterator[Row]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of its largest process


def at_both_sizes(label: str, measure: Callable[[int], str], usual: int) -> Row:
    return label, measure(usual), measure(10 * usual)


def timed(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def spread(seconds: Sequence[float] | np.ndarray) -> str:
    median, worst = np.percentile(seconds, [50, 99]) * 1e3
    return f"{median:.2f} ms, p99 {worst:.2f}"


def megabytes(processes: Iterable[psutil.Process]) -> float:
    """What these and their children hold now."""
    family = [one for process in processes for one in (process, *process.children())]
    return float(sum(one.memory_info().rss for one in family) / 1e6)


def _run(words: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([*MHC, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise MhcError(f"`mhc {' '.join(words)}` failed")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit
    )


def cost_of(*arguments: object) -> Cost:
    """Of one `mhc` command, start-up included."""
    # A child's peak memory starts from its parent's, so the parent must be small.
    with ProcessPoolExecutor(1, get_context("spawn")) as parent:
        return parent.submit(_run, list(map(str, arguments))).result()
