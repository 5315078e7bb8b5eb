"""Lets the agent loose in the world and writes down what happens."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_training import tally
from mhc_training.agent.perception import Sensors
from mhc_training.config import Stage
from mhc_training.director import Director, Kind
from mhc_training.methods import AnyAgent, Scorer
from mhc_training.world import World

_RESTART_EVERY = 24  # steps: standing robots up is cheap only in bulk, so the fallen wait
_PUSH_BLAME_STEPS = 100
_PUSH_SHARE = np.array([1, 1, 0.3, 0.3])  # by Kind: a clip's footwork leaves less room to recover


class Experience(NamedTuple):
    """Time first, then robots. An episode ends at a fall, or before a step that is not valid."""

    features: Tensor  # one step longer than the rest, to value where the rollout ends
    privileged: Tensor  # likewise
    action: Tensor
    noise: Tensor  # in standard deviations
    reward: Tensor
    valid: Tensor  # the episode was still on, and its simulation sound
    fell: Tensor
    ambushed: Tensor  # a push began or the directive jumped, which no action brought about
    setting: Tensor  # 0 to 3: on root commands or in a clip, and calm or lately pushed
    hidden: Tensor  # at the start, so without a time axis
    cell: Tensor


class Rollouts:
    def __init__(self, agent: AnyAgent, scorer: Scorer, world: World, director: Director) -> None:
        self._agent: Any = agent
        self._scorer, self._world, self._director = scorer, world, director
        self._memory = torch.zeros(world.count, agent.memory_size)
        self._alive = np.ones(world.count, bool)
        self._age = np.arange(world.count) / world.count  # as a share of an episode; staggered

    def _look(self) -> tuple[Any, Tensor]:
        sensors = Sensors(*map(torch.from_numpy, self._world.sense()))
        target, mask = map(torch.from_numpy, (self._director.target, self._director.mask))
        situation = self._agent.perceive(sensors, target, mask, self._memory)
        return situation, self._scorer.privileged(situation)

    def _restart(self) -> None:
        if len(ids := np.flatnonzero(~self._alive)):
            self._world.reset(ids)
            self._director.restart(ids)
            self._scorer.restart(ids)
            self._memory[ids], self._age[ids], self._alive[ids] = 0, 0, True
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
            noise = torch.randn_like(start.action)
            setpoint, memory = self._agent.act(situation, noise * std)
            self._memory = memory.pack()
            pushed = world.push(stage, push * _PUSH_SHARE[director.kind])
            blown = world.step(setpoint.numpy(), self._alive)
            scorer.observe(world.truth())
            reward, failed = scorer.score(situation, memory, world.fallen())
            valid = self._alive & ~blown & (self._age < 1)
            fell = valid & failed
            commanded = director.kind < Kind.WHOLE_BODY
            shoved = world.since_push < _PUSH_BLAME_STEPS
            counts.update(tally.count_step(valid, fell, commanded, shoved))
            counts.update(blowups=blown.sum(), pushes=(valid & commanded & pushed).sum())
            counts.update(episodes=(self._alive & (fell | ~valid)).sum())
            self._alive, self._age = valid & ~fell, self._age + 1 / stage.episode
            director.note_falls(np.flatnonzero(fell))
            director.advance(world.angles)
            notes = valid, fell, (director.jumped | pushed) & ~fell, 2 * ~commanded + shoved
            rows.append((memory.action, noise, reward, *map(torch.from_numpy, notes)))
        errors = scorer.errors(situation, memory)
        counts.update(tally.count_errors(errors, self._alive & ~shoved, commanded))
        situation, privileged = self._look()
        looks.append((situation.features, privileged))
        stacked = (
            torch.stack(column) for table in (looks, rows) for column in zip(*table, strict=True)
        )
        return Experience._make([*stacked, start.hidden, start.cell]), dict(counts)
