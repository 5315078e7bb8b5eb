"""What a step is worth, and what the critic and the estimator are told that the robot is not."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit
from mhc_core.pose import DT
from mhc_training.agent import leg, sides
from mhc_training.agent.agent import BURDEN_UNIT, ESTIMATES, Situation
from mhc_training.agent.memory import Memory
from mhc_training.agent.perception import Wish
from mhc_training.agent.sides import LEG, constant, join, length, other, seen
from mhc_training.world import Truth

WEIGHTS = {
    "velocity": 0.10,
    "drift": 0.20,
    "heading": 0.10,
    "tilt": 0.14,
    "height": 0.11,
    "legs": 0.14,
    "feet": 0.34,
    "lift": 0.07,
    "alive": 0.12,
    "fidgeting": -0.08,
    "slip": -0.15,
    "stamping": -0.1,
    "foot_tilt": -0.1,
    "crowding": -0.3,
    "power": -2e-4,
    "strain": -0.3,
    "wobble": -0.01,
    "whims": -0.004,
}
FALL = -10.0
PRIVILEGED = ESTIMATES + 14

_MIRRORED = constant([[1, 1, 1], [1, -1, 1]])
_MAX_TORQUE = sides.left_part(digit.MAX_TORQUE)


class Facts(NamedTuple):
    """`Truth`, as each side sees it."""

    angles: Tensor
    velocity: Tensor
    gyro: Tensor
    tilt: Tensor
    height: Tensor
    ankle: Tensor
    sole_velocity: Tensor
    sole_tilt: Tensor
    clearance: Tensor
    power: Tensor
    torque: Tensor
    push: Tensor
    payload: Tensor
    mass_centre: Tensor

    @classmethod
    def of(cls, truth: Truth) -> "Facts":
        true = SimpleNamespace(**{name: constant(part) for name, part in truth._asdict().items()})
        posture = seen(true.posture, sides.VECTOR.abs()) * constant([[1, 1, 1], [-1, 1, 1]])
        return cls(
            angles=seen(true.angles, sides.MOTORS),
            velocity=seen(true.velocity, sides.VECTOR),
            gyro=seen(true.gyro, sides.SPIN),
            tilt=posture[..., :2],
            height=posture[..., 2:],
            ankle=true.ankles * _MIRRORED,
            sole_velocity=true.sole_velocity * _MIRRORED,
            sole_tilt=length(true.sole_attitude[..., :2]),
            clearance=true.clearance[..., None],
            power=true.power[:, None, None].expand(-1, 2, 1),
            torque=seen(true.torque, sides.MOTORS),
            push=seen(true.push, sides.VECTOR)[..., :2],
            payload=true.payload[..., None],
            mass_centre=seen(true.mass_centre, sides.VECTOR),
        )


def _privileged(facts: Facts, goal: Tensor, drift: Tensor) -> Tensor:
    return join(
        facts.velocity,
        (facts.height - digit.STAND_HEIGHT) / 0.2,
        facts.clearance * 8,
        (facts.mass_centre - leg.mass_centre(facts.ankle, facts.tilt))[..., :2] / BURDEN_UNIT,
        (facts.clearance < 0.004).float(),
        (goal[..., :2] - facts.velocity[..., :2]) * 3,
        (goal[..., 5:] - facts.height) * 20,
        drift * 12,
        facts.sole_velocity,
        facts.sole_tilt * 5,
        facts.push / 30,
        facts.payload / 3,
        facts.power / 300,
    ).clamp(-6, 6)


def _near(error: Tensor, scale: float) -> Tensor:
    """1 at no error. The long tail keeps a slope far from the target, the cusp near it."""
    return 1 / (1 + error / scale).square()


def terms(facts: Facts, wish: Wish, memory: Memory, drift: Tensor) -> dict[str, Tensor]:
    """Each reward term before its weight, for each side."""
    goal, leg_given = wish.goal, wish.given[..., LEG]
    leg_error = ((facts.angles - wish.angles)[..., LEG].abs() * leg_given).sum(-1, keepdim=True)
    leg_error = leg_error / leg_given.sum(-1, keepdim=True).clamp(min=2)
    # A walking foot is held to the stance's width alone.
    placed = 1 - wish.walking * constant([1, 0.5])
    misplaced = length((facts.ankle - wish.anchor)[..., :2] * placed)
    twisted = (facts.angles[..., 1:2] - wish.anchor[..., 2:]).abs() * ~wish.scripted
    grounded = (facts.clearance < 0.004).float()
    near_ground = (1 - facts.clearance / 0.02).clamp(0, 1)
    gap = length((facts.ankle - other(facts.ankle) * _MIRRORED[1]) * constant([0.5, 1, 1]))
    needless = ~wish.walking & (wish.lift < 0.005) & (~wish.scripted | (misplaced < 0.04))
    return {
        "velocity": _near(length(facts.velocity[..., :2] - wish.travel[..., :2]), 0.7),
        "drift": _near(length(drift), 0.15),
        "heading": _near(wish.heading_error.abs(), 0.2),
        "tilt": _near(length(facts.tilt - goal[..., 3:5]), 0.15),
        "height": _near((facts.height - goal[..., 5:]).abs(), 0.08),
        "legs": _near(leg_error + 0.3 * twisted, 0.2),
        "feet": _near(misplaced, 0.15),
        "lift": _near((facts.clearance - wish.lift.where(wish.scripted, memory.lift)).abs(), 0.05),
        "alive": torch.ones_like(grounded),
        "fidgeting": 2 * memory.swing.sign() * needless,
        "slip": (length(facts.sole_velocity[..., :2]) * grounded).clamp(max=1.5),
        "stamping": (facts.sole_velocity[..., 2:].clamp(-2, 0).square() * near_ground),
        "foot_tilt": facts.sole_tilt * (0.3 + 0.7 * near_ground),
        "crowding": (1 - gap / 0.13).clamp(min=0),
        "power": facts.power.clamp(max=1000),
        "strain": (facts.torque / _MAX_TORQUE).square().mean(-1, keepdim=True),
        "wobble": facts.gyro[..., :2].square().sum(-1, keepdim=True).clamp(max=10),
        "whims": memory.action[..., -2:].square().sum(-1, keepdim=True),
    }


def total(values: dict[str, Tensor]) -> Tensor:
    return (join(*values.values()) @ constant([WEIGHTS[name] for name in values])).mean(-1)


class PriorScorer:
    def __init__(self, count: int) -> None:
        self._drift = torch.zeros(count, 2, 2)

    def restart(self, ids: np.ndarray) -> None:
        self._drift[ids] = 0

    def observe(self, truth: Truth) -> None:
        self._facts = Facts.of(truth)

    def privileged(self, situation: Situation) -> Tensor:
        return _privileged(self._facts, situation.wish.goal, self._drift)

    def score(
        self, situation: Situation, memory: Memory, fallen: np.ndarray
    ) -> tuple[Tensor, np.ndarray]:
        facts, wish = self._facts, situation.wish
        lost = (wish.travel - facts.velocity)[..., :2] * DT
        self._drift = (0.98 * self._drift + lost).clamp(-0.25, 0.25)
        failed = fallen | (facts.height < wish.goal[..., 5:] - 0.35)[:, 0, 0].numpy()
        reward = total(terms(facts, wish, memory, self._drift))
        return reward + FALL * torch.from_numpy(failed), failed

    def errors(self, situation: Situation, memory: Memory) -> dict[str, Tensor]:
        facts, wish = self._facts, situation.wish
        return {
            "drift_m": length(self._drift),
            "heading_rad": wish.heading_error.abs(),
            "tilt_rad": length(facts.tilt - wish.goal[..., 3:5]),
            "height_m": (facts.height - wish.goal[..., 5:]).abs(),
            "foot_m": length((facts.ankle - wish.anchor)[..., :2]) * ~wish.walking,
            "stepping": 2 * memory.swing.sign() * ~wish.walking,
        }
