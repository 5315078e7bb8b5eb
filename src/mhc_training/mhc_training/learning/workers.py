"""Runs one single-threaded trainer on each core: here over loopback, or under `torchrun`."""

import multiprocessing
import os
import socket
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import torch

# Optimisers import this lazily, and its default arguments would then keep the group alive. Its
# threads would outlive `destroy_process_group`, and at times abort the process as it exits.
import torch.distributed.nn
from joblib import cpu_count
from torch import distributed

from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_training.learning.trainer import Job, work


def leads() -> bool:
    """Whether this process keeps the run's files. Under `torchrun`, only one does."""
    return not distributed.is_torchelastic_launched() or os.environ["RANK"] == "0"


def _join_and_work(job: Job, address: str, rank: int = -1, workers: int = -1) -> bool:
    interrupted = Stop.on_signals()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    distributed.init_process_group("gloo", address, timedelta(minutes=10), workers, rank)
    try:
        return work(job, distributed.get_rank(), distributed.get_world_size(), interrupted)
    finally:
        distributed.destroy_process_group()


def _assist(job: Job, address: str, rank: int, workers: int) -> None:
    with suppress(ConnectionError):  # rank 0 reports it, or is gone itself
        _join_and_work(job, address, rank, workers)


def _work_here(job: Job, workers: int) -> bool:
    os.environ["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)  # the loopback interface
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        address = (Path(folder) / "workers").as_uri()
        assistants = [
            spawn.Process(target=_assist, args=(job, address, rank, workers), daemon=True)
            for rank in range(1, workers)
        ]
        for process in assistants:
            process.start()
        finished = _join_and_work(job, address, 0, workers)
        for process in assistants:
            process.join()
    return finished


def run_workers(job: Job, workers: int | None) -> bool:
    """Returns whether the job ran to its end. `workers` is one for each core by default."""
    try:
        if distributed.is_torchelastic_launched():
            return _join_and_work(job, "env://")
        return _work_here(job, workers or cpu_count())
    except ConnectionError:
        raise MhcError(f"a worker died; the same command resumes {job.run}") from None
