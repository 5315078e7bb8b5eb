"""The recipes by name: ours, and the published method with its baselines and ablations."""

import math
from dataclasses import replace
from typing import Literal

from mhc_training.agents.prior.settings import Drives, Prior
from mhc_training.config import Aids, Curriculum, Network, Ppo, Recipe, Stage

Name = Literal[
    "default", "paper", "locomotion-offsets", "locomotion-train", "no-curriculum", "loco-mask"
]

_ROOT_ONLY, _WITH_ARMS = (1, 0, 0, 0), (1, 2, 0, 0)
_LOCOMOTION = Stage(
    0.25,
    _ROOT_ONLY,
    episode=300,
    window=(40, 100),
    push_steps=(1, 1),
    push_force=(80, 800),
    pass_marks=(0.2, 0.22),
)
_STABILITY = Stage(
    0.5,
    _ROOT_ONLY,
    episode=800,
    window=(100, 400),
    push_chance=0.004,
    push_steps=(20, 50),
    push_force=(20, 150),
    pass_marks=(0.05, 0.14),
)
_WHOLE_BODY = replace(_STABILITY, ends=1, odds=(1, 2, 1, 0), standing=0.5, pass_marks=None)

_AIDS = Aids(gyro=True, mirror=True, insight=True, leash=0.5, overhang=math.inf)
_NETWORK = Network("paper", lstm=64, actor=(160,), critic=(256, 128), aids=_AIDS)
_SOFT = Drives(kp=(80, 80, 110, 140, 40, 40, 80, 80, 50, 80), kd=(8, 8, 10, 12, 6, 6, 9, 9, 7, 9))
_PPO = Ppo(
    robots=4096,
    batch=512,
    count="together",
    discount=0.98,
    gae_lambda=0.95,
    entropy=0.005,
    smoothness=0,
    advantages="undisturbed",
)


def _published(name: Name, *stages: Stage, network: Network = _NETWORK) -> Recipe:
    curriculum = Curriculum(
        stages, "A", "published", max_payload=0, flawed=0, rough=0, pulled=0, carrying=0
    )
    return Recipe(name, 300e6, network, Prior(_SOFT), _PPO, curriculum)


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
