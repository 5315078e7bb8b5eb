"""Real-time priority for the processes that a robot's balance waits on."""

import os
from contextlib import suppress

import psutil

FAST_LOOP, CONTROL_LOOP, EMULATOR = 10, 5, 1


def take_priority(level: int) -> None:
    """For every thread of this process, if the system allows it."""
    for thread in psutil.Process().threads():
        with suppress(PermissionError, ProcessLookupError):
            os.sched_setscheduler(thread.id, os.SCHED_FIFO, os.sched_param(level))


def give_way() -> None:
    """This thread's work can wait for everything else."""
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    os.nice(5)
