"""Lets the agent loose in the world and writes down what happens."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_training.agents.inputs import Sensors, Targets
from mhc_training.config import Stage
from mhc_training.env.director import Director, Kind
from mhc_training.env.world import World
from mhc_training.learning import tally
from mhc_training.methods import AnyAgent, Scorer

_RESTART_EVERY = 24  # steps: standing robots up is cheap only in bulk, so the fallen wait
_PUSH_BLAME_STEPS = 100
_PUSH_SHARE = 0.4  # for a robot that follows a clip's footwork, or has other troubles


class Experience(NamedTuple):
    """Time first, then robots. An episode ends at a fall, or before a step that is not valid."""

    features: Tensor  # one step longer than the rest, to value where the rollout ends
    privileged: Tensor  # likewise
    action: Tensor
    noise: Tensor  # in standard deviations
    reward: Tensor
    valid: Tensor  # the episode was still on, and its simulation sound
    fell: Tensor
    disturbed: Tensor  # a push began or the directive jumped, which no action brought about
    setting: Tensor  # 0 to 3: on root commands or in a clip, and calm or lately pushed
    hidden: Tensor  # at the start, so without a time axis
    cell: Tensor


class Rollouts:
    def __init__(self, agent: AnyAgent, scorer: Scorer, world: World, director: Director) -> None:
        self._agent: Any = agent
        self._scorer, self._world, self._director = scorer, world, director
        self._memory = torch.zeros(world.count, agent.memory_size)
        self._alive = np.zeros(world.count, bool)
        self._age = np.arange(world.count) / world.count  # as a share of an episode; staggered

    def _look(self) -> tuple[Any, Tensor]:
        sensors = Sensors(*map(torch.from_numpy, self._world.hardware.sense()))
        targets = Targets(*map(torch.from_numpy, self._director.targets))
        situation = self._agent.perceive(sensors, targets, self._memory)
        return situation, self._scorer.privileged(situation)

    def _restart(self) -> None:
        if len(ids := np.flatnonzero(~self._alive)):
            (world := self._world).reset(ids)
            lots = world.commanded_only, world.terrain.rough, world.forces.carrying
            self._director.restart(ids, *(lot[ids] for lot in lots))
            self._scorer.restart(ids)
            self._memory[ids], self._alive[ids] = 0, True
        self._scorer.observe(self._world.truth())

    @torch.inference_mode()
    def collect(self, steps: int, stage: Stage, push: float) -> tuple[Experience, dict[str, float]]:
        """The experience and its counts. `push` is the hardest shove that grows, in N s."""
        world, director, scorer = self._world, self._director, self._scorer
        director.stage, std = stage, self._agent.actor.log_std.exp()
        counts: Counter[str] = Counter()
        looks, rows = [], []
        for step in range(steps):
            if step % _RESTART_EVERY == 0:
                self._restart()
            situation, privileged = self._look()
            looks.append((situation.features, privileged))
            if step == 0:
                start = situation.memory
            # Afresh at each step: correlated noise would bias PPO's gradient.
            noise = torch.randn_like(start.action)
            setpoint, memory = self._agent.act(situation, noise * std)
            self._memory = memory.pack()
            commanded = director.kind < Kind.WHOLE_BODY
            fit = commanded & ~world.burdened
            pushed = world.forces.shove(stage, push * np.where(fit, 1, _PUSH_SHARE))
            blown = world.step(setpoint.numpy(), self._alive)
            scorer.observe(world.truth())
            reward, failed = scorer.score(situation, memory, world.fallen())
            valid = self._alive & ~blown & (self._age < 1)
            fell = valid & failed
            shoved = world.forces.since_shove < _PUSH_BLAME_STEPS
            groups = tally.groups(world, commanded, shoved)
            counts.update(tally.count_step(valid, fell, groups, fit & shoved))
            counts.update(blowups=blown.sum(), pushes=(valid & fit & pushed).sum())
            counts.update(episodes=(self._alive & (fell | ~valid)).sum())
            self._alive = valid & ~fell
            self._age = (self._age + 1 / stage.episode) * self._alive
            director.note_falls(np.flatnonzero(fell))
            director.advance(world.angles)
            notes = valid, fell, (director.jumped | pushed) & ~fell, 2 * ~commanded + shoved
            rows.append((memory.action, noise, reward, *map(torch.from_numpy, notes)))
        errors = scorer.errors(situation, memory)
        counts.update(tally.count_errors(errors, self._alive, groups))
        situation, privileged = self._look()
        looks.append((situation.features, privileged))
        stacked = (
            torch.stack(column) for table in (looks, rows) for column in zip(*table, strict=True)
        )
        return Experience._make([*stacked, start.hidden, start.cell]), dict(counts)
