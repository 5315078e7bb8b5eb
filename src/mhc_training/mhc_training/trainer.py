"""One worker's training loop: collect, learn, move the curriculum on."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from mhc_core.clip import Clip
from mhc_core.stopping import Stop
from mhc_training.agent.agent import Agent
from mhc_training.checkpoint import FILE_NAME, Checkpoint, Progress
from mhc_training.config import Recipe
from mhc_training.director import Director
from mhc_training.journal import Journal
from mhc_training.library import Library
from mhc_training.ppo import Learner, averaged
from mhc_training.rollout import Experience, Rollouts
from mhc_training.tally import summarise
from mhc_training.world import World

_CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Job:
    run: Path
    seconds: float
    recipe: Recipe
    shipped_clips: Sequence[Clip]
    own_clips: Sequence[Clip]
    start: Checkpoint | None


class Trainer:
    def __init__(self, job: Job, rank: int = 0, workers: int = 1) -> None:
        recipe = self._recipe = job.recipe
        self._workers = workers
        self.progress = replace(job.start.progress) if job.start else Progress()
        gpus = torch.cuda.device_count()
        self._device = torch.device(f"cuda:{rank % gpus}" if gpus else "cpu")
        torch.manual_seed(recipe.seed)  # every worker starts from the same weights
        self._agent = Agent(recipe.network)
        actor = copy.deepcopy(self._agent.actor)
        self._learner = Learner(actor, recipe.network.critic, recipe.ppo, self._device)
        if job.start:
            self._learner.load_state_dict(job.start.weights)
            self._learner.optimizer.load_state_dict(job.start.optimizer)
        rng = np.random.default_rng([recipe.seed, rank, self.progress.samples])
        torch.manual_seed(rng.integers(2**62))
        library = Library(job.shipped_clips, job.own_clips, rng)
        self._director = Director(recipe.ppo.robots, library, self._whole_body_share(), rng)
        world = World(recipe, rng)
        self._rollouts = Rollouts(self._agent, world, self._director, rng)

    def _whole_body_share(self) -> float:
        plan = self._recipe.curriculum
        ramp = (self.progress.samples - plan.whole_body_from) / max(plan.whole_body_ramp, 1)
        return plan.whole_body_share * min(max(ramp, 0), 1)

    def iterate(self) -> dict[str, float]:
        progress, plan = self.progress, self._recipe.curriculum
        self._agent.actor.load_state_dict(self._learner.actor.state_dict())
        self._director.whole_body_share = self._whole_body_share()
        experience, counts = self._rollouts.collect(self._recipe.ppo.steps, progress.push)
        figures = self._learner.update(
            Experience(*(part.to(self._device, copy=True) for part in experience))
        )
        summed = averaged(torch.tensor(list(counts.values()), dtype=torch.float64)) * self._workers
        totals = dict(zip(counts, summed.tolist(), strict=True))
        progress.samples += round(totals["samples"])
        spared = plan.push_falls * totals["pushes"] - totals["push_falls"]
        progress.push += min(max(0.15 * spared, -1), 1)
        progress.push = min(max(progress.push, Progress.push), plan.max_push)
        return figures | summarise(totals) | {"push_ns": progress.push}

    def checkpoint(self) -> Checkpoint:
        weights = {name: value.cpu() for name, value in self._learner.state_dict().items()}
        return Checkpoint(
            self._recipe, self.progress, weights, self._learner.optimizer.state_dict()
        )


def work(job: Job, rank: int, workers: int, interrupted: Stop) -> None:
    """Train until the time is up or any worker is `interrupted`. Rank 0 keeps the records."""
    trainer = Trainer(job, rank, workers)
    progress = trainer.progress
    journal = Journal(job.run, progress.samples, job.seconds) if rank == 0 else None
    started = saved = now = time.monotonic()
    stopping = False
    while not stopping:
        samples, earlier = progress.samples, now
        figures = trainer.iterate()
        now = time.monotonic()
        progress.seconds += now - earlier
        stop = interrupted.requested or now - started >= job.seconds
        stopping = bool(averaged(torch.tensor(float(stop))))
        if journal:
            figures["samples_per_second"] = (progress.samples - samples) / (now - earlier)
            journal.write(progress.samples, progress.seconds, now - earlier, figures)
            if stopping or now - saved > _CHECKPOINT_SECONDS:
                trainer.checkpoint().save(job.run / FILE_NAME)
                saved = now
    if journal:
        journal.close()
