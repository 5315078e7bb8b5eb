"""Lets the agent loose in the world and writes down what happens."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core.pose import DT
from mhc_training import rewards, tally
from mhc_training.agent.agent import ACTIONS, Agent, Situation
from mhc_training.agent.memory import Memory
from mhc_training.agent.perception import Sensors, Wish
from mhc_training.agent.sides import length
from mhc_training.director import Director, Kind
from mhc_training.world import World

_EPISODE_STEPS = 1000  # on average, for a robot that does not fall
_PUSH_BLAME_STEPS = 100
_PUSH_SHARE = np.array([1, 1, 0.3, 0.3])  # by Kind: a clip's footwork leaves less room to recover


class Experience(NamedTuple):
    """Time first, then robots. A fallen robot waits, so that no sequence spans two episodes."""

    features: Tensor  # one step longer than the rest, to value where the rollout ends
    privileged: Tensor  # likewise
    action: Tensor
    noise: Tensor  # in standard deviations
    reward: Tensor
    valid: Tensor  # the robot was up, and its simulation sound
    fell: Tensor
    ambushed: Tensor  # a push began or the directive jumped, which no action brought about
    setting: Tensor  # 0 to 3: on root commands or in a clip, and calm or lately pushed
    hidden: Tensor  # at the start, so without a time axis
    cell: Tensor


class Rollouts:
    def __init__(self, agent: Agent, world: World, director: Director, rng: np.random.Generator):
        self._agent, self._world, self._director, self._rng = agent, world, director, rng
        self._memory = torch.zeros(world.count, agent.memory_size)
        self._drift = torch.zeros(world.count, 2, 2)

    def _look(self, facts: rewards.Facts) -> tuple[Situation, Tensor]:
        sensors = Sensors(*map(torch.from_numpy, self._world.sense()))
        target, mask = map(torch.from_numpy, (self._director.target, self._director.mask))
        situation = self._agent.perceive(sensors, target, mask, self._memory)
        return situation, rewards.privileged(facts, situation.wish.goal, self._drift)

    @torch.inference_mode()
    def collect(self, steps: int, push: float) -> tuple[Experience, dict[str, float]]:
        """The experience and its counts. `push` is the hardest shove, in N s."""
        world, director = self._world, self._director
        counts: Counter[str] = Counter()
        alive, std = np.ones(world.count, bool), self._agent.actor.log_std.exp()
        start = Memory.unpack(self._memory, self._agent.lstm)
        facts = rewards.Facts.of(world.truth())
        looks, rows = [], []
        for _ in range(steps):
            situation, privileged = self._look(facts)
            looks.append((situation.features, privileged))
            noise = torch.randn(world.count, 2, ACTIONS)
            setpoint, memory = self._agent.act(situation, noise * std)
            self._memory = memory.pack()
            pushed = world.push(push * _PUSH_SHARE[director.kind])
            blown = world.step(setpoint.numpy(), alive)
            facts, wish = rewards.Facts.of(world.truth()), situation.wish
            lost = (wish.goal[..., :2] - facts.velocity[..., :2]) * DT
            self._drift = (0.98 * self._drift + lost).clamp(-0.25, 0.25)
            valid = alive & ~blown
            sunk = (facts.height < wish.goal[..., 5:] - 0.35)[:, 0, 0].numpy()
            fell = valid & (world.fallen() | sunk)
            reward = rewards.total(rewards.terms(facts, wish, memory, self._drift))
            reward += rewards.FALL * torch.from_numpy(fell)
            commanded, shoved = (
                director.kind < Kind.WHOLE_BODY,
                world.since_push < _PUSH_BLAME_STEPS,
            )
            counts.update(tally.count_step(valid, fell, commanded, shoved))
            counts.update(blowups=blown.sum(), pushes=(valid & commanded & pushed).sum())
            director.note_falls(np.flatnonzero(fell))
            alive = valid & ~fell
            director.advance(world.angles)
            notes = valid, fell, (director.jumped | pushed) & ~fell, 2 * ~commanded + shoved
            rows.append((memory.action, noise, reward, *map(torch.from_numpy, notes)))
        situation, privileged = self._look(facts)
        looks.append((situation.features, privileged))
        counts.update(
            tally.count_errors(self._errors(facts, wish, memory), alive & ~shoved, commanded)
        )
        self._restart(~alive | (self._rng.random(world.count) < steps / _EPISODE_STEPS))
        stacked = (
            torch.stack(column) for table in (looks, rows) for column in zip(*table, strict=True)
        )
        return Experience._make([*stacked, start.hidden, start.cell]), dict(counts)

    def _restart(self, ended: np.ndarray) -> None:
        if len(ids := np.flatnonzero(ended)):
            self._world.reset(ids)
            self._director.restart(ids)
            self._memory[ids], self._drift[ids] = 0, 0

    def _errors(self, facts: rewards.Facts, wish: Wish, memory: Memory) -> dict[str, Tensor]:
        return {
            "drift_m": length(self._drift),
            "heading_rad": wish.heading_error.abs(),
            "tilt_rad": length(facts.tilt - wish.goal[..., 3:5]),
            "height_m": (facts.height - wish.goal[..., 5:]).abs(),
            "foot_m": length((facts.ankle - wish.anchor)[..., :2]) * ~wish.walking,
            "stepping": 2 * memory.swing.sign() * ~wish.walking,
        }
