"""The parts in which our method and the published one differ, chosen by `Network.kind`."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn

from mhc_training.agents import paper
from mhc_training.agents.inputs import Sensors, Targets
from mhc_training.agents.prior.agent import PriorAgent
from mhc_training.agents.prior.network import MirrorMlp
from mhc_training.config import Recipe
from mhc_training.env import facts, paper_rewards, rewards
from mhc_training.env.scorer import PriorScorer
from mhc_training.env.truth import Truth

AnyAgent = PriorAgent | paper.PaperAgent


class Scorer(Protocol):
    """Knows the truth. Situations and memories are those of the agent of its kind."""

    def restart(self, ids: np.ndarray) -> None: ...

    def observe(self, truth: Truth) -> None: ...

    def privileged(self, situation: Any, /) -> Tensor:
        """The critic's extra input. It starts with what the actor estimates, if anything."""

    def score(self, situation: Any, memory: Any, fallen: np.ndarray) -> tuple[Tensor, np.ndarray]:
        """The step's reward, and which robots have failed."""

    def errors(self, situation: Any, memory: Any, /) -> dict[str, Tensor]:
        """Figures for the learning curves."""


class Graph(nn.Module):
    """An agent as the policy file runs it: on sensors, targets and memory, in that order."""

    def __init__(self, policy: AnyAgent) -> None:
        super().__init__()
        self.policy: Any = policy

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        sensors, targets = Sensors(*inputs[:4]), Targets(*inputs[4:-1])
        setpoint, memory = self.policy.act(self.policy.perceive(sensors, targets, inputs[-1]))
        return setpoint, memory.pack()


def new_agent(recipe: Recipe) -> AnyAgent:
    network, drives = recipe.network, recipe.prior.drives
    kp, kd = recipe.robot.gains(*np.tile([drives.kp, drives.kd], 2).astype(float))
    if network.kind == "paper":
        return paper.PaperAgent(network, kp, kd)
    return PriorAgent(recipe.prior, kp, kd, network.lstm, network.actor)


def new_scorer(recipe: Recipe, kp: np.ndarray, weights: Mapping[rewards.Term, float]) -> Scorer:
    if recipe.network.kind == "prior":
        return PriorScorer(recipe.ppo.robots, kp, weights)
    return paper_rewards.PaperScorer(recipe.ppo.robots, recipe.network.aids)


def new_critic(recipe: Recipe, features: int) -> nn.Module:
    widths, aids = recipe.network.critic, recipe.network.aids
    if recipe.network.kind == "prior":
        return MirrorMlp(features + facts.PRIVILEGED, *widths, 1, output_gain=0.3)
    return paper.Critic(aids, paper_rewards.privileged_mirror(aids.insight), *widths)
