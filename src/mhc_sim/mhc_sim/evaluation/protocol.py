"""The published evaluation: three directives for each clip, on the full model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mhc_core import digit, pose
from mhc_core.clip import Clip
from mhc_core.control.policy import Policy
from mhc_core.tracking import Trace
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import Robots

KINDS = WHOLE_BODY, STANDING, WALKING = "whole body", "arms, standing", "arms, walking"

_SIDE_BY_SIDE = 60
_WALKING_RANGE = (-0.5, -0.3, -0.4), (1.0, 0.3, 0.4)


@dataclass(frozen=True)
class Episode:
    clip: str
    kind: str
    target: np.ndarray
    mask: np.ndarray


@dataclass(frozen=True)
class Result:
    clip: str
    kind: str
    seconds: float  # on its feet
    fell: bool
    figures: dict[str, float]


def _looped(clip: Clip, steps: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Three times round from a random frame, then from another."""
    lap = 3 * len(clip.pose)
    starts = np.repeat(rng.integers(len(clip.pose), size=steps // lap + 1), lap)[:steps]
    frames = (starts + np.arange(steps)) % len(clip.pose)
    return clip.pose[frames], clip.mask[frames]


def episodes(clips: Mapping[str, Clip], steps: int, rng: np.random.Generator) -> Iterator[Episode]:
    for name, clip in clips.items():
        for kind in KINDS:
            target, mask = _looped(clip, steps, rng)
            if kind != WHOLE_BODY:
                target[:, pose.ROOT], mask = pose.REST[pose.ROOT], mask & pose.ARMS | pose.ROOT_MASK
            if kind == WALKING:
                lengths = rng.integers(
                    2 * pose.RATE_HZ, 8 * pose.RATE_HZ, steps // pose.RATE_HZ + 1
                )
                commands = rng.uniform(*_WALKING_RANGE, (len(lengths), 3))
                target[:, pose.TRAVEL] = np.repeat(commands, lengths, axis=0)[:steps]
            yield Episode(name, kind, target, mask)


def _play(
    policy: Policy, batch: Sequence[Episode], randomize: bool, rng: np.random.Generator
) -> Iterator[Result]:
    count, steps = len(batch), len(batch[0].target)
    robots = Robots(count, threads=0)
    if randomize:
        robots.randomize(rng, askew=True)
    policy.reset(count)
    targets = np.stack([episode.target for episode in batch], axis=1)
    masks = np.stack([episode.mask for episode in batch], axis=1)
    log = np.zeros((steps, count, len(digit.MOTORS + digit.JOINTS) + 6), np.float32)
    alive, lasted = np.ones(count, bool), np.zeros(count, int)
    for step in range(steps):
        sensors = noisy(robots.sensors(), rng)
        robots.step(policy.act(sensors, targets[step], masks[step]), policy.kp, policy.kd)
        log[step] = np.hstack([robots.joint_angles, robots.qpos[:, :3], robots.attitude])
        alive &= ~robots.fallen()
        lasted += alive
        if not alive.any():
            break
    for episode, end, rows in zip(batch, lasted, log.swapaxes(0, 1), strict=True):
        trace = Trace(episode.target[:end], episode.mask[:end], *np.hsplit(rows[:end], [-6, -3]))
        yield Result(episode.clip, episode.kind, end * pose.DT, end < steps, trace.figures())


def evaluate(
    policy: Policy,
    clips: Mapping[str, Clip],
    repeats: int,
    seconds: float,
    randomize: bool,
    seed: int,
) -> Iterator[Result]:
    """Targets reach the policy raw: loops and jumps are not blended."""
    rng, steps = np.random.default_rng(seed), round(seconds * pose.RATE_HZ)
    pending = (episode for _ in range(repeats) for episode in episodes(clips, steps, rng))
    while batch := list(islice(pending, _SIDE_BY_SIDE)):
        yield from _play(policy, batch, randomize, rng)
