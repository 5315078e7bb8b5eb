"""Every setting of a training run. Each field is a flag of `mhc train`."""

from dataclasses import dataclass, field
from typing import Literal

from tyro.conf import Suppress


@dataclass(frozen=True)
class Network:
    """Layer sizes, for one side of the body."""

    lstm: int = 32
    actor: tuple[int, ...] = (160, 96)
    critic: tuple[int, ...] = (128, 64)


@dataclass(frozen=True)
class Ppo:
    robots: int = 640
    """Simulated by each worker."""
    steps: int = 24
    """Of each robot between updates."""
    epochs: int = 1
    minibatches: int = 10
    discount: float = 0.98
    gae_lambda: float = 0.9
    clip: float = 0.2
    target_kl: float = 0.015
    """The learning rate is adapted to keep the last epoch's mean divergence near this."""
    entropy: float = 0.0
    smoothness: float = 0.5
    """Weight of the penalty on jitter in the mean action."""


@dataclass(frozen=True)
class Curriculum:
    whole_body_from: float = 3e6
    """Samples of walking and push recovery before leg motion from clips is asked for."""
    whole_body_ramp: float = 3e6
    """Samples over which its share then grows."""
    whole_body_share: float = 0.55
    max_push: float = 170.0
    """N s. Pushes grow towards this while few of them end in a fall."""
    push_falls: float = 0.1
    """The share of pushes that should end in a fall."""
    max_payload: float = 10.0
    """kg in both hands together."""
    randomization: float = 1.0
    """1 is the published ranges; 0 makes every robot the same."""


@dataclass(frozen=True)
class Recipe:
    network: Network = field(default_factory=Network)
    ppo: Ppo = field(default_factory=Ppo)
    curriculum: Curriculum = field(default_factory=Curriculum)
    physics_hz: Literal[100, 150, 200, 250] = 100
    """Of the lean model. Higher is truer and slower."""
    seed: int = 0
    clips: Suppress[tuple[str, ...]] = ()
    """What `--clips` named, kept so that a resumed run learns from them too."""
