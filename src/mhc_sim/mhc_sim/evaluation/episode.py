"""One episode on the full model. It depends on nothing but its name, its clip and the policy."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_core.tracking import Trace
from mhc_sim.evaluation.figures import measure
from mhc_sim.evaluation.flaws import FlawedRobot
from mhc_sim.evaluation.plan import Draw, Plan
from mhc_sim.evaluation.trials import TRIALS
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import position_index
from mhc_sim.models.variant import Variant

SHORTEST, LONGEST = 2, 600  # s

_NAME = re.compile(r"(.+?):(.+):(\d+(?:\.\d+)?)s:seed(\d+)\.(\d+)(:randomized)?(:live)?")


@dataclass(frozen=True)
class Episode:
    trial: str
    case: str
    steps: int
    seed: int
    index: int  # among the episodes of its case and clip
    randomize: bool
    live: bool  # the policy is shown no frames ahead
    clip: Path | None

    @property
    def name(self) -> str:
        options = ":randomized" * self.randomize + ":live" * self.live
        seconds = self.steps / pose.RATE_HZ
        return f"{self.trial}:{self.case}:{seconds:g}s:seed{self.seed}.{self.index}{options}"

    @classmethod
    def named(cls, name: str, clip: Path | None) -> "Episode":
        if not (parts := _NAME.fullmatch(name)):
            example = "track:whole body:50s:seed0.0"
            raise MhcError(
                f"{name!r} is no episode; `mhc eval --report` lists some, like {example!r}"
            )
        trial, case, seconds, seed, index, randomize, live = parts.groups()
        if trial not in TRIALS or case not in TRIALS[trial].cases:
            valid = TRIALS[trial].cases if trial in TRIALS else TRIALS
            raise MhcError(f"{name!r} is no episode; valid in its place: {'; '.join(valid)}")
        if not SHORTEST <= float(seconds) <= LONGEST:
            raise MhcError(f"{name!r}: an episode lasts {SHORTEST} to {LONGEST} s")
        if TRIALS[trial].with_clips != bool(clip):
            raise MhcError(f"the episode {name!r} {'takes no' if clip else 'needs its'} clip")
        steps = round(float(seconds) * pose.RATE_HZ)
        return cls(trial, case, steps, int(seed), int(index), bool(randomize), bool(live), clip)


@dataclass(frozen=True)
class Result:
    episode: Episode
    seconds: float  # on its feet
    fell: bool
    failed: bool  # it fell, or did not get as far as it had to
    figures: dict[str, float]


@dataclass(frozen=True)
class Run:
    """A result, and what it takes to watch the episode, fall included."""

    result: Result
    trace: Trace
    model: mujoco.MjModel
    qpos: np.ndarray
    scene: mujoco.MjSpec | None
    clip: Clip | None
    frames: np.ndarray | None  # of the clip, at each step


def _ahead(plan: Plan, steps: tuple[int, ...], step: int) -> tuple[np.ndarray, np.ndarray]:
    later = np.add(steps, step)
    within = (later < len(plan.target))[:, None]
    mask = plan.mask.take(later, axis=0, mode="clip") & within & plan.foreseen
    return plan.target.take(later, axis=0, mode="clip")[None], mask[None]


def _apply_forces(plan: Plan, robots: Robots, step: int) -> None:
    if plan.on_torso is not None:
        robots.wrench[0, :3] = plan.on_torso[step]
    if plan.on_hands is not None:
        robots.pull_hands(plan.on_hands[step] / 2)


def run(episode: Episode, policy: Policy, variant: Variant) -> Run:
    """Targets reach the policy raw: loops and jumps are not blended."""
    clip = load_clip(episode.clip) if episode.clip else None
    label = f"{episode.trial} {episode.case} {clip.name if clip else ''}".encode(errors="replace")
    seeds = np.random.default_rng([episode.seed, episode.index, zlib.crc32(label)])
    for_plan, for_body, for_sensors = seeds.spawn(3)
    trial = TRIALS[episode.trial]
    plan = trial.cases[episode.case](Draw(episode.steps, episode.index, for_plan, clip))
    robots = Robots(1, plan.scene, variant=variant)
    if episode.randomize:
        robots.randomize(for_body, askew=True)
    robot = FlawedRobot(robots, plan.flaw, policy.kp, policy.kd, for_sensors)
    looks_ahead = policy.ahead_steps and not episode.live
    policy.reset()
    log, fell = [], False
    for step in range(episode.steps):
        ahead = _ahead(plan, policy.ahead_steps, step) if looks_ahead else ()
        setpoint = policy.act(robot.sense(), plan.target[step], plan.mask[step], *ahead)
        _apply_forces(plan, robots, step)
        robot.step(setpoint)
        log.append((robots.qpos.copy(), robots.feet_down, robots.ground, setpoint))
        if fell := bool(robots.fallen()[0]):
            break
    qpos, feet_down, ground, setpoints = map(np.concatenate, zip(*log, strict=True))
    turns = qpos[:, 3:7] if robots.slope is None else rotations.multiply(robots.slope, qpos[:, 3:7])
    steps = len(qpos)
    trace = Trace(
        plan.target[:steps],
        plan.mask[:steps],
        qpos[:, position_index(robots.model, digit.MOTORS + digit.JOINTS)],
        qpos[:, :3],
        rotations.quaternion_attitude(turns),
        feet_down,
        ground,
    )
    figures = measure(trial.figures, trace, setpoints * policy.kp)
    failed = fell or bool(qpos[:, 0].max() < plan.finish)
    result = Result(episode, steps * pose.DT, fell, failed, figures)
    frames = None if plan.frames is None else plan.frames[:steps]
    return Run(result, trace, robots.model, qpos, plan.scene, clip, frames)


def replay(name: str, policy: Path | str = "default", clip: Path | str | None = None) -> Run:
    """The very episode that a report names."""
    episode, loaded = Episode.named(name, find_clip(str(clip)) if clip else None), Policy(policy)
    return run(episode, loaded, Variant.of(loaded))
