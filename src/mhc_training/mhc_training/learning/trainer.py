"""One worker's training loop: collect, learn, move the curriculum on."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from mhc_core.clip import Clip
from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_training.config import Recipe
from mhc_training.env.director import Director
from mhc_training.env.library import Library
from mhc_training.env.world import World
from mhc_training.learning.examiner import Examiner
from mhc_training.learning.ppo import Learner, averaged
from mhc_training.learning.rollout import Experience, Rollouts
from mhc_training.learning.tally import summarise
from mhc_training.methods import new_agent, new_critic, new_scorer
from mhc_training.runs.checkpoint import FILE_NAME, Checkpoint, Progress
from mhc_training.runs.journal import Journal
from mhc_training.runs.own_recipe import keep_copy, reward_weights

_CHECKPOINT_SECONDS = 30
_LEAST_BOLDNESS = 0.08


@dataclass(frozen=True)
class Job:
    run: Path
    seconds: float
    recipe: Recipe
    shipped_clips: Sequence[tuple[Clip, float]]  # each with its odds
    own_clips: Sequence[Clip]
    start: Checkpoint | None
    file: Path | None = None  # of the recipe, if it is a user's own


class Trainer:
    def __init__(self, job: Job, rank: int = 0, workers: int = 1) -> None:
        self._recipe, self._workers = job.recipe, workers
        recipe = replace(job.recipe, ppo=job.recipe.ppo.for_one_of(workers))
        self.progress = replace(job.start.progress) if job.start else Progress()
        gpus = torch.cuda.device_count()
        self._device = torch.device(f"cuda:{rank % gpus}" if gpus else "cpu")
        torch.manual_seed(recipe.seed)  # every worker starts from the same weights
        agent = self._agent = new_agent(recipe)
        actor = copy.deepcopy(agent.actor)
        self._learner = Learner(actor, new_critic(recipe, agent.features), recipe.ppo, self._device)
        if job.start:
            self._learner.load_state_dict(job.start.weights)
            self._learner.optimizer.load_state_dict(job.start.optimizer)
        rng = np.random.default_rng([recipe.seed, rank, self.progress.samples])
        torch.manual_seed(rng.integers(2**62))
        robots, augment = recipe.ppo.robots, recipe.curriculum.variety == "wide"
        library = Library(job.shipped_clips, job.own_clips, augment, rng)
        stage = recipe.stage_at(self.progress.samples, self.progress.passed)
        director = Director(robots, library, stage, augment, rng, agent.ahead_steps)
        world = self._world = World(recipe, agent.kp, agent.kd, rng)
        scorer = new_scorer(recipe, agent.kp, reward_weights(recipe, job.file))
        self._examiner = Examiner()
        self._rollouts = Rollouts(agent, scorer, world, director)

    def iterate(self, done: float = 0) -> dict[str, float]:
        """`done` is the share of the sitting that has passed."""
        boldness = min(max((1 - done) / (self._recipe.ppo.cooling + 1e-9), _LEAST_BOLDNESS), 1)
        progress, plan = self.progress, self._recipe.curriculum
        self._agent.actor.load_state_dict(self._learner.actor.state_dict())
        stage = self._recipe.stage_at(progress.samples, progress.passed)
        self._world.severity = min(0.3 + progress.samples / max(plan.easing, 1), 1)
        experience, counts = self._rollouts.collect(self._recipe.ppo.steps, stage, progress.push)
        figures = self._learner.update(
            Experience(*(part.to(self._device) for part in experience)), boldness
        )
        summed = averaged(torch.tensor(list(counts.values()), dtype=torch.float64)) * self._workers
        totals = dict(zip(counts, summed.tolist(), strict=True))
        progress.samples += round(totals["samples"])
        spared = plan.push_falls * totals["pushes"] - totals["push_falls"]
        progress.push += min(max(0.15 * spared, -1), 1.5)
        progress.push = min(max(progress.push, Progress.push), plan.max_push)
        figures |= summarise(totals)
        index = plan.stages.index(stage)
        if self._examiner.passes(stage, totals):
            progress.passed = index + 1
        return figures | {"push_ns": progress.push, "stage": index + 1}

    def checkpoint(self) -> Checkpoint:
        weights = {name: value.cpu() for name, value in self._learner.state_dict().items()}
        return Checkpoint(
            self._recipe, self.progress, weights, self._learner.optimizer.state_dict()
        )


def work(job: Job, rank: int, workers: int, interrupted: Stop) -> bool:
    """Train until the time or the samples are up, or else until any worker is `interrupted`.

    Returns whether it was the former. Rank 0 keeps the records.
    """
    trainer = Trainer(job, rank, workers)
    progress = trainer.progress
    first, budget = progress.samples, job.recipe.samples
    if averaged(torch.tensor(first, dtype=torch.float64)).round() != first:
        raise MhcError(f"{job.run} is not the same folder for every worker: it must be shared")
    journal = Journal(job.run, first) if rank == 0 else None
    started = saved = now = time.monotonic()
    stopping, done = False, 0.0
    while not stopping:
        samples, earlier = progress.samples, now
        figures = trainer.iterate(done)
        now = time.monotonic()
        progress.seconds += now - earlier
        done = max((now - started) / job.seconds, (progress.samples - first) / (budget - first))
        # All workers must agree on these, or their weights would part.
        votes = torch.tensor([done, done >= 1, interrupted.requested])
        done, finished, halted = averaged(votes).tolist()
        stopping = bool(finished or halted)
        if journal:
            figures["samples_per_second"] = (progress.samples - samples) / (now - earlier)
            journal.write(progress.samples, progress.seconds, done, figures)
            if stopping or now - saved > _CHECKPOINT_SECONDS:
                keep_copy(job.file, job.run)
                trainer.checkpoint().save(job.run / FILE_NAME)
                saved = now
    if journal:
        journal.close()
    return not halted
