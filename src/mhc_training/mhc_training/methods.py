"""The parts in which our method and the published one differ, chosen by `Network.kind`."""

from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn

from mhc_training import rewards
from mhc_training.agent import agent
from mhc_training.agent.network import MirrorMlp
from mhc_training.agent.perception import Sensors
from mhc_training.config import Network
from mhc_training.paper import agent as paper_agent
from mhc_training.paper import rewards as paper_rewards
from mhc_training.world import Truth

AnyAgent = agent.Agent | paper_agent.PaperAgent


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
    """An agent as the policy file runs it: on sensors, target, mask and memory, in that order."""

    def __init__(self, policy: AnyAgent) -> None:
        super().__init__()
        self.policy: Any = policy

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        *sensors, target, mask, flat = inputs
        situation = self.policy.perceive(Sensors(*sensors), target, mask, flat)
        setpoint, memory = self.policy.act(situation)
        return setpoint, memory.pack()


def new_agent(network: Network) -> AnyAgent:
    return agent.Agent(network) if network.kind == "prior" else paper_agent.PaperAgent(network)


def new_scorer(network: Network, count: int) -> Scorer:
    if network.kind == "prior":
        return rewards.PriorScorer(count)
    return paper_rewards.PaperScorer(count)


def new_critic(network: Network) -> nn.Module:
    if network.kind == "prior":
        return MirrorMlp(agent.FEATURES + rewards.PRIVILEGED, *network.critic, 1, output_gain=0.3)
    return paper_agent.Critic(paper_agent.FEATURES + paper_rewards.PRIVILEGED, *network.critic)
