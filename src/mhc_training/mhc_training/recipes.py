"""The recipes by name: ours, and the published method with its baselines and ablations."""

from dataclasses import replace
from typing import Literal

from mhc_training.config import Curriculum, Network, Ppo, Recipe, Stage

Name = Literal[
    "default", "paper", "locomotion-offsets", "locomotion-train", "no-curriculum", "loco-mask"
]

_ROOT_ONLY, _WITH_ARMS = (1, 0, 0, 0), (1, 2, 0, 0)
_LOCOMOTION = Stage(
    0.25, _ROOT_ONLY, episode=300, window=(40, 100), push_steps=(1, 1), push_force=(80, 800)
)
_STABILITY = Stage(
    0.5,
    _ROOT_ONLY,
    episode=800,
    window=(100, 400),
    push_chance=0.004,
    push_steps=(20, 50),
    push_force=(20, 150),
)
_WHOLE_BODY = replace(_STABILITY, ends=1, odds=(1, 2, 1, 0), standing=0.5)

_NETWORK = Network("paper", lstm=64, actor=(160,), critic=(128, 128))
_PPO = Ppo(
    robots=130,
    steps=384,
    batch=8,
    count="together",
    epochs=5,
    discount=0.95,
    gae_lambda=0.95,
    max_gradient=0.05,
    learning_rate=3e-4,
    target_kl=0,
    optimizer="adam",
    persistence=0,
    tuning=0,
    smoothness=0,
)


def _published(name: Name, *stages: Stage, network: Network = _NETWORK) -> Recipe:
    curriculum = Curriculum(stages, "A", "published", max_payload=0, flawed=0, rough=0, pulled=0)
    return Recipe(name, 300e6, network, ppo=_PPO, curriculum=curriculum)


_ALL = (
    Recipe(),
    _published("paper", _LOCOMOTION, _STABILITY, _WHOLE_BODY),
    _published(
        "locomotion-offsets",
        replace(_LOCOMOTION, ends=0.5),
        _STABILITY,
        network=replace(_NETWORK, arms="direct-unseen"),
    ),
    _published(
        "locomotion-train",
        replace(_LOCOMOTION, ends=0.5, odds=_WITH_ARMS),
        replace(_STABILITY, odds=_WITH_ARMS),
        network=replace(_NETWORK, arms="direct"),
    ),
    _published("no-curriculum", _WHOLE_BODY),
    _published("loco-mask", _LOCOMOTION, _WHOLE_BODY),
)
RECIPES = {recipe.name: recipe for recipe in _ALL}
