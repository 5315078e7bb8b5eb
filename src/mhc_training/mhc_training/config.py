"""Every setting of a training run, with the default recipe's values. Each is a flag."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tyro.conf import Suppress


@dataclass(frozen=True)
class Network:
    kind: Suppress[Literal["prior", "paper"]] = "prior"
    """Which agent, and with it which rewards."""
    arms: Suppress[Literal["learned", "direct", "direct-unseen"]] = "learned"
    """The paper's baselines send arm targets straight to the motors."""
    lstm: int = 48
    actor: tuple[int, ...] = (256, 128)
    critic: tuple[int, ...] = (256, 128)


@dataclass(frozen=True)
class Ppo:
    robots: int = 640
    steps: int = 24
    """Of each robot between updates."""
    batch: int = 64
    """Episodes in a minibatch, or as much of each as came since the last update."""
    count: Literal["each", "together"] = "each"
    """Whether robots and batch are for each worker, or for all of them together."""
    epochs: int = 1
    discount: float = 0.98
    gae_lambda: float = 0.9
    clip: float = 0.2
    max_gradient: float = 1.0
    learning_rate: float = 6e-4
    target_kl: float = 0.012
    """The actor's learning rate is adapted to keep an update's divergence near this; 0 fixes it."""
    smoothness: float = 0.3
    """Weight of the penalty on jitter in the mean action."""
    advantages: Literal["by-setting", "plain"] = "by-setting"
    """by-setting stops them at pushes and switches, and scales calm and recovery apart."""

    def for_one_of(self, workers: int) -> "Ppo":
        parts = workers if self.count == "together" else 1
        robots, batch = (math.ceil(total / parts) for total in (self.robots, self.batch))
        return replace(self, robots=robots, batch=batch)


@dataclass(frozen=True)
class Stage:
    """Times are in policy steps, and ranges include both ends."""

    ends: float  # as a share of the run's samples
    odds: tuple[float, float, float, float]  # of root, arm, whole-body and partial directives
    latest: float = math.inf  # samples by which it ends, however long the run
    standing: float = 0.3  # the share of root commands that ask for no travel
    episode: int = 1000
    window: tuple[int, int] = (75, 450)  # how long a directive lasts
    push_chance: float = 0.01  # a step
    push_steps: tuple[int, int] = (4, 16)
    push_force: tuple[float, float] | None = None  # N; without it, pushes grow with the skill


@dataclass(frozen=True)
class Curriculum:
    stages: Suppress[tuple[Stage, ...]] = (
        Stage(0.25, (0.45, 0.55, 0, 0), latest=4e6),
        Stage(1, (0.2, 0.25, 0.44, 0.11)),
    )
    sets: Literal["A", "AB", "ABC", "all"] = "all"
    """Which shipped clips to learn from. all adds the authored, video and rollout clips."""
    variety: Literal["wide", "published"] = "wide"
    """wide augments the clips and masks, and draws robots from nominal to beyond the ranges."""
    max_push: float = 170.0
    """N s. Pushes grow towards this while few of them end in a fall."""
    push_falls: float = 0.2
    """The share of pushes that should end in a fall."""
    max_payload: float = 10.0
    """kg in both hands together."""
    randomization: float = 1.0
    """1 is the published ranges; 0 makes every robot the same."""


@dataclass(frozen=True)
class Recipe:
    name: Suppress[str] = "default"
    samples: float = math.inf
    """Stop at this count, which includes those of --start-from. Stages are scaled to it."""
    network: Network = field(default_factory=Network)
    ppo: Ppo = field(default_factory=Ppo)
    curriculum: Curriculum = field(default_factory=Curriculum)
    physics_hz: Literal[100, 150, 200, 250] = 100
    """Of the lean model. Higher is truer and slower."""
    seed: int = 0
    clips: Suppress[tuple[str, ...]] = ()
    """What `--clips` named, kept so that a resumed run learns from them too."""

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Recipe":
        stages = tuple(Stage(**stage) for stage in fields["curriculum"]["stages"])
        parts: dict[str, Any] = {
            "network": Network(**fields["network"]),
            "ppo": Ppo(**fields["ppo"]),
            "curriculum": Curriculum(**fields["curriculum"] | {"stages": stages}),
        }
        return cls(**fields | parts)

    def stage_at(self, samples: float) -> Stage:
        *early, last = self.curriculum.stages
        unfinished = (s for s in early if samples < min(s.ends * self.samples, s.latest))
        return next(unfinished, last)
