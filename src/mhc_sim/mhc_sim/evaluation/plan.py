"""Everything about one episode that is settled before it starts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import mujoco
import numpy as np

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_sim.evaluation.flaws import Flaw

SHOVE_SECONDS = 0.2

_STEERING_RANGE = (-0.5, -0.3, -0.4), (1.0, 0.3, 0.4)  # vx, vy and turn rate
_TRAVEL = pose.mask_of(pose.FIELDS[pose.TRAVEL])


@dataclass(frozen=True)
class Plan:
    """Arrays have a row for each control step. Forces are in the world frame."""

    target: np.ndarray
    mask: np.ndarray
    foreseen: np.ndarray | bool = False  # the fields whose later frames are known, as a clip's are
    frames: np.ndarray | None = None  # of the clip
    on_torso: np.ndarray | None = None
    on_hands: np.ndarray | None = None  # shared between the two
    flaw: Flaw = field(default_factory=Flaw)
    scene: mujoco.MjSpec | None = None
    finish: float = -np.inf  # the x that the robot must get beyond


@dataclass(frozen=True)
class Draw:
    """What a case makes its plan from."""

    steps: int
    index: int  # counts a case's episodes, so that it can take directions or gaits in turn
    rng: np.random.Generator
    clip: Clip | None

    @property
    def times(self) -> np.ndarray:
        return np.arange(self.steps) * pose.DT

    def bearing(self, count: int) -> np.ndarray:
        """The next of `count` horizontal directions."""
        return direction(2 * np.pi * self.index / count)


Case = Callable[[Draw], Plan]


def direction(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle), 0])


def commanded(draw: Draw, **fields: float | np.ndarray) -> Plan:
    """These fields, each constant or given for every step. Other travel is commanded to be none."""
    target = np.zeros((draw.steps, pose.SIZE))
    for name, values in fields.items():
        target[:, pose.INDEX[name]] = values
    return Plan(target, np.tile(pose.mask_of(fields) | _TRAVEL, (draw.steps, 1)))


def steering(draw: Draw) -> np.ndarray:
    """(steps, 3) travel: a new random command every 2 to 8 s."""
    lengths = draw.rng.integers(2 * pose.RATE_HZ, 8 * pose.RATE_HZ, draw.steps // pose.RATE_HZ + 1)
    commands = draw.rng.uniform(*_STEERING_RANGE, (len(lengths), 3))
    return np.repeat(commands, lengths, axis=0)[: draw.steps]


def steered(draw: Draw) -> Plan:
    vx, vy, turn_rate = steering(draw).T
    return commanded(draw, vx=vx, vy=vy, turn_rate=turn_rate)


def playing(clip: Clip, frames: np.ndarray) -> Plan:
    return Plan(clip.pose[frames], clip.mask[frames], foreseen=True, frames=frames)


def looped(draw: Draw) -> Plan:
    """The clip three times round from a random frame, then from another."""
    assert draw.clip
    length = len(draw.clip.pose)
    starts = draw.rng.integers(length, size=draw.steps // (3 * length) + 1)
    frames = np.repeat(starts, 3 * length)[: draw.steps] + np.arange(draw.steps)
    return playing(draw.clip, frames % length)


def shoved(plan: Plan, shoves: list[tuple[float, np.ndarray]]) -> Plan:
    """With shoves on the torso, each a time and an impulse."""
    force = np.zeros((len(plan.target), 3))
    for time, impulse in shoves:
        first = round(time * pose.RATE_HZ)
        force[first : first + round(SHOVE_SECONDS * pose.RATE_HZ)] = impulse / SHOVE_SECONDS
    return replace(plan, on_torso=force)


def jostled(plan: Plan, draw: Draw, impulse: float) -> Plan:
    """With a shove from any side every 2 to 4 s, which leaves 2 s at the end for a fall to show."""
    seconds = draw.steps * pose.DT
    times = np.cumsum(draw.rng.uniform(2, 4, int(seconds))) - 1
    times = times[times < max(seconds - 2, times[0] + pose.DT)]
    return shoved(plan, [(t, impulse * direction(draw.rng.uniform(0, 2 * np.pi))) for t in times])
