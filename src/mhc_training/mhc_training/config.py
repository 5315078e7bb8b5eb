"""Every setting of a training run, with the default recipe's values. Each is a flag."""

import math
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Literal, get_args, get_type_hints

from tyro.conf import Suppress

from mhc_core.errors import MhcError
from mhc_sim.models.variant import STOCK, Variant
from mhc_training.agents.prior.settings import Prior


@dataclass(frozen=True)
class Aids:
    """What helps the published agent to learn. The defaults are those of release 0.1.0."""

    gyro: bool = False  # among the inputs
    mirror: bool = False  # weights are tied, so that both sides act alike
    insight: bool = False  # the critic knows more, and the LSTM learns to estimate the velocity
    leash: float = math.pi  # rad: the commanded heading gets no further from the robot's
    overhang: float = 0.25  # m: an episode ends with the centre of mass this far off the feet


@dataclass(frozen=True)
class Network:
    kind: Suppress[Literal["prior", "paper"]] = "prior"
    """Which agent, and with it which rewards."""
    arms: Suppress[Literal["learned", "direct", "direct-unseen"]] = "learned"
    """The paper's baselines send arm targets straight to the motors."""
    lstm: int = 48
    actor: tuple[int, ...] = (256, 128)
    critic: tuple[int, ...] = (256, 128)
    aids: Suppress[Aids] = Aids()


@dataclass(frozen=True)
class Ppo:
    robots: int = 768
    steps: int = 24
    """Of each robot between updates."""
    batch: int = 64
    """Episodes in a minibatch, or as much of each as came since the last update."""
    count: Literal["each", "together"] = "each"
    """Whether robots and batch are for each worker, or for all of them together."""
    epochs: int = 1
    discount: float = 0.985
    gae_lambda: float = 0.9
    clip: float = 0.2
    max_gradient: float = 1.0
    learning_rate: float = 6e-4
    target_kl: float = 0.012
    """The actor's learning rate is adapted to keep an update's divergence near this; 0 fixes it."""
    optimizer: Literal["soap", "adam"] = "soap"
    entropy: float = 0.0
    """Weight of the bonus that keeps the exploration from dying out in a long run."""
    cooling: float = 0.6
    """The last share of each sitting, in which that target falls to take the noise out."""
    smoothness: float = 0.3
    """Weight of the penalty on jitter in the mean action."""
    advantages: Literal["by-setting", "undisturbed", "plain"] = "by-setting"
    """by-setting stops them at pushes and switches, and scales calm and recovery apart.
    undisturbed stops the critic's targets there too."""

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
    # It ends early once root commands are followed with no more falls a minute, and m/s of error.
    pass_marks: tuple[float, float] | None = None


@dataclass(frozen=True)
class Curriculum:
    stages: Suppress[tuple[Stage, ...]] = (
        Stage(0.25, (0.45, 0.55, 0, 0), latest=2e6, push_chance=0.02),
        Stage(1, (0.21, 0.19, 0.52, 0.08), push_chance=0.02),
    )
    sets: Literal["A", "AB", "ABC", "all"] = "all"
    """Which shipped clips to learn from. all is every one that is not held out."""
    variety: Literal["wide", "published"] = "wide"
    """wide augments the clips and masks, and draws robots from nominal to beyond the ranges."""
    max_push: float = 200.0
    """N s. Pushes grow towards this while few of them end in a fall."""
    push_falls: float = 0.12
    """The share of pushes that should end in a fall."""
    max_payload: float = 10.0
    """kg in both hands together."""
    randomization: float = 1.0
    """1 is the published ranges; 0 makes every robot the same."""
    flawed: float = 0.45
    """The share of robots with flawed drives, sensors or floors."""
    rough: float = 0.12
    """The share on ramps, steps, stairs and rubble."""
    pulled: float = 0.08
    """The share that is pulled steadily by the arms."""
    max_pull: float = 170.0
    """N."""
    carrying: float = 0.2
    """The share that holds boxes, which come and go and must be squeezed."""
    easing: float = 8e6
    """Samples over which flaws, ground and pulls grow to their worst."""


@dataclass(frozen=True)
class Recipe:
    name: Suppress[str] = "default"
    samples: float = math.inf
    """Stop at this count, which includes those of --start-from. Stages are scaled to it."""
    network: Network = field(default_factory=Network)
    prior: Suppress[Prior] = field(default_factory=Prior)
    ppo: Ppo = field(default_factory=Ppo)
    curriculum: Curriculum = field(default_factory=Curriculum)
    physics_hz: Literal[100, 150, 200, 250] = 150
    """Of the lean model. Higher is truer and slower."""
    seed: int = 0
    clips: Suppress[tuple[str, ...]] = ()
    """What `--clips` named, kept so that a resumed run learns from them too."""
    start: Suppress[str] = ""
    """The checkpoint that `--start-from` named."""
    robot: Suppress[Variant] = STOCK
    rewards: Suppress[dict[str, float]] = field(default_factory=dict)
    """Weights that differ from the usual, by the name of the term's function."""
    digest: Suppress[str] = ""
    """Of the user's file that this recipe came from."""

    def check(self) -> None:
        ppo, plan, network = self.ppo, self.curriculum, self.network
        counts = ("robots", "steps", "batch", "epochs", "clip", "max_gradient", "learning_rate")
        positive = {f"ppo.{name}": getattr(ppo, name) for name in counts}
        sizes = min(network.lstm, *(network.actor or [0]), *(network.critic or [0]))
        for name, value in (positive | {"samples": self.samples, "network sizes": sizes}).items():
            if not value > 0:
                raise MhcError(f"--{name} must be above 0, not {value}")
        shares = ["discount", "gae_lambda", "cooling", "push_falls"]
        shares += ["flawed", "rough", "pulled", "carrying"]
        for group, values in {"": self, "ppo.": ppo, "curriculum.": plan}.items():
            for name, value in vars(values).items():
                most = 1 if name in shares else math.inf
                if isinstance(value, int | float) and not 0 <= value <= most:
                    raise MhcError(f"--{group}{name} must be from 0 to {most}, not {value}")

    def stage_at(self, samples: float, passed: int = 0) -> Stage:
        """The first `passed` stages are over, whatever their share."""
        *early, last = self.curriculum.stages
        unfinished = (s for s in early[passed:] if samples < min(s.ends * self.samples, s.latest))
        return next(unfinished, last)

    def stages_shared_with(self, others: tuple[Stage, ...]) -> int:
        """How many of its first stages are these, whenever they end."""
        pairs = zip(self.curriculum.stages, others, strict=False)
        return [*(own == replace(other, ends=own.ends) for own, other in pairs), False].index(False)


def rebuilt(kind: Any, stored: Any) -> Any:
    """The settings of this `kind` that `dataclasses.asdict` made `stored` from."""
    if kind is Variant:
        return Variant.from_json(stored)
    if is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(**{name: rebuilt(kinds[name], value) for name, value in stored.items()})  # type: ignore[operator]
    if isinstance(stored, list | tuple):
        return tuple(rebuilt(next(iter(get_args(kind)), None), value) for value in stored)
    return stored


def differences(first: Any, second: Any, prefix: str = "") -> list[str]:
    """The dotted names of the settings in which two of a kind differ."""
    if not is_dataclass(first):
        return [prefix.rstrip(".")] * (first != second)
    return [
        found
        for name in (field.name for field in fields(first))
        for found in differences(getattr(first, name), getattr(second, name), f"{prefix}{name}.")
    ]


def overlaid(base: Any, changed: Any, plain: Any) -> Any:
    """`base`, with the settings in which `changed` differs from `plain`."""
    if not is_dataclass(plain):
        return base if changed == plain else changed
    parts = (base, changed, plain)
    names = (f.name for f in fields(plain))
    return replace(base, **{n: overlaid(*(getattr(part, n) for part in parts)) for n in names})
