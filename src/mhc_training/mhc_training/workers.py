"""Runs one single-threaded trainer on each core, joined over loopback."""

import multiprocessing
import os
import socket
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_training.trainer import Job, work


def _join_and_work(job: Job, rank: int, workers: int, meeting_point: Path) -> None:
    interrupted = Stop.on_signals()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    distributed.init_process_group(
        "gloo", meeting_point.as_uri(), timedelta(minutes=10), world_size=workers, rank=rank
    )
    try:
        work(job, rank, workers, interrupted)
    finally:
        distributed.destroy_process_group()


def _assist(job: Job, rank: int, workers: int, meeting_point: Path) -> None:
    with suppress(ConnectionError):  # rank 0 reports it, or is gone itself
        _join_and_work(job, rank, workers, meeting_point)


def run_workers(job: Job, workers: int) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)  # the loopback interface
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        meeting_point = Path(folder) / "workers"
        for rank in range(1, workers):
            arguments = (job, rank, workers, meeting_point)
            spawn.Process(target=_assist, args=arguments, daemon=True).start()
        try:
            _join_and_work(job, 0, workers, meeting_point)
        except ConnectionError:
            raise MhcError(f"a worker died; the same command resumes {job.run}") from None
        for process in spawn.active_children():
            process.join()
