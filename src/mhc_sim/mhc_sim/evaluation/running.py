"""Runs episodes on the full model. Targets reach the policy raw: nothing is blended or limited."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_core.robot import SENSOR_SIZES, Sensors
from mhc_core.tracking import Trace
from mhc_sim.evaluation.episode import Episode, Result
from mhc_sim.evaluation.figures import measure
from mhc_sim.evaluation.flaws import FlawedRobot
from mhc_sim.evaluation.plan import Draw
from mhc_sim.evaluation.trials import TRIALS
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import position_index
from mhc_sim.models.variant import Variant

# Episodes share a call of the policy, which costs little more for many than for one. The batch is
# always filled to this size, because the last bits of a row's result depend on the size.
SIDE_BY_SIDE = 16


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


class _Attempt:
    """An episode in progress."""

    def __init__(self, episode: Episode, policy: Policy, variant: Variant) -> None:
        self._episode, self._policy = episode, policy
        clip = self._clip = load_clip(episode.clip) if episode.clip else None
        label = f"{episode.trial} {episode.case} {clip.name if clip else ''}"
        seeds = [episode.seed, episode.index, zlib.crc32(label.encode(errors="replace"))]
        for_plan, for_body, for_sensors = np.random.default_rng(seeds).spawn(3)
        draw = Draw(episode.steps, episode.index, for_plan, clip)
        plan = self._plan = TRIALS[episode.trial].cases[episode.case](draw)
        robots = self._robots = Robots(1, plan.scene, variant=variant)
        if episode.randomize:
            robots.randomize(for_body, askew=True)
        self._robot = FlawedRobot(robots, plan.flaw, policy.kp, policy.kd, for_sensors)
        self._log: list[tuple[np.ndarray, ...]] = []
        self._fell = False

    @property
    def over(self) -> bool:
        return self._fell or len(self._log) == self._episode.steps

    def sense(self) -> Sensors:
        return self._robot.sense()

    def directive(self) -> tuple[np.ndarray, np.ndarray]:
        """Targets and masks: this step's, and then those of the policy's steps ahead."""
        plan, steps = self._plan, np.add((0, *self._policy.ahead_steps), len(self._log))
        mask = plan.mask.take(steps, axis=0, mode="clip")
        mask[1:] &= (steps[1:, None] < len(plan.mask)) & plan.foreseen & (not self._episode.live)
        return plan.target.take(steps, axis=0, mode="clip"), mask

    def advance(self, setpoint: np.ndarray) -> None:
        plan, robots, step = self._plan, self._robots, len(self._log)
        if plan.on_torso is not None:
            robots.wrench[0, :3] = plan.on_torso[step]
        if plan.on_hands is not None:
            robots.pull_hands(plan.on_hands[step] / 2)
        self._robot.step(setpoint)
        self._log.append((robots.qpos.copy(), robots.feet_down, robots.ground, setpoint.copy()))
        self._fell = bool(robots.fallen()[0])

    def finish(self) -> Run:
        plan, robots, steps = self._plan, self._robots, len(self._log)
        qpos, feet_down, ground, setpoints = map(np.concatenate, zip(*self._log, strict=True))
        turns = qpos[:, 3:7]
        trace = Trace(
            plan.target[:steps],
            plan.mask[:steps],
            qpos[:, position_index(robots.model, digit.MOTORS + digit.JOINTS)],
            qpos[:, :3],
            rotations.quaternion_attitude(
                turns if robots.slope is None else rotations.multiply(robots.slope, turns)
            ),
            feet_down,
            ground,
        )
        figures = measure(TRIALS[self._episode.trial].figures, trace, setpoints * self._policy.kp)
        failed = self._fell or bool(qpos[:, 0].max() < plan.finish)
        result = Result(self._episode, steps * pose.DT, self._fell, failed, figures)
        frames = None if plan.frames is None else plan.frames[:steps]
        return Run(result, trace, robots.model, qpos, plan.scene, self._clip, frames)


def run(episodes: Sequence[Episode], policy: Policy, variant: Variant) -> list[Run]:
    """At most `SIDE_BY_SIDE` of them."""
    attempts = [_Attempt(episode, policy, variant) for episode in episodes]
    sensors = {name: np.zeros((SIDE_BY_SIDE, size)) for name, size in SENSOR_SIZES.items()}
    sensors["orientation"][:, 0], sensors["motor_position"][:] = 1, digit.STAND  # for idle rows
    shape = SIDE_BY_SIDE, 1 + len(policy.ahead_steps), pose.SIZE
    targets, masks = np.zeros(shape), np.zeros(shape, bool)
    policy.reset(SIDE_BY_SIDE)
    while going := [(row, attempt) for row, attempt in enumerate(attempts) if not attempt.over]:
        for row, attempt in going:
            targets[row], masks[row] = attempt.directive()
            for name, values in attempt.sense().items():
                sensors[name][row] = values
        setpoints = policy.act(sensors, targets[:, 0], masks[:, 0], targets[:, 1:], masks[:, 1:])
        for row, attempt in going:
            attempt.advance(setpoints[row : row + 1])
    return [attempt.finish() for attempt in attempts]


def replay(name: str, policy: Path | str = "default", clip: Path | str | None = None) -> Run:
    """The very episode that a report names."""
    episode, loaded = Episode.named(name, find_clip(str(clip)) if clip else None), Policy(policy)
    return run([episode], loaded, Variant.of(loaded))[0]
