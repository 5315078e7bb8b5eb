"""What a step is worth, and what the critic and the estimator are told that the robot is not."""

from types import SimpleNamespace
from typing import NamedTuple

import torch
from torch import Tensor

from mhc_core import digit
from mhc_training.agent import sides
from mhc_training.agent.agent import ESTIMATES
from mhc_training.agent.memory import Memory
from mhc_training.agent.perception import Wish
from mhc_training.agent.sides import ARM, LEG, constant, join, length, other, seen
from mhc_training.world import Truth

WEIGHTS = {
    "velocity": 0.10,
    "drift": 0.20,
    "heading": 0.10,
    "tilt": 0.14,
    "height": 0.11,
    "arms": 0.08,
    "legs": 0.1,
    "feet": 0.26,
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
    burden: Tensor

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
            sole_tilt=true.sole_tilt[..., None],
            clearance=true.clearance[..., None],
            power=true.power[:, None, None].expand(-1, 2, 1),
            torque=seen(true.torque, sides.MOTORS),
            push=seen(true.push, sides.VECTOR)[..., :2],
            burden=true.burden[..., None],
        )


def privileged(facts: Facts, goal: Tensor, drift: Tensor) -> Tensor:
    """The critic's extra input. It starts with the `ESTIMATES` values that the actor estimates."""
    return join(
        facts.velocity,
        (facts.height - digit.STAND_HEIGHT) / 0.2,
        facts.clearance * 8,
        (facts.clearance < 0.004).float(),
        (goal[..., :2] - facts.velocity[..., :2]) * 3,
        (goal[..., 5:] - facts.height) * 20,
        drift * 12,
        facts.sole_velocity,
        facts.sole_tilt * 5,
        facts.push / 30,
        facts.burden / 3,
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
        "velocity": _near(length(facts.velocity[..., :2] - goal[..., :2]), 0.7),
        "drift": _near(length(drift), 0.15),
        "heading": _near(wish.heading_error.abs(), 0.2),
        "tilt": _near(length(facts.tilt - goal[..., 3:5]), 0.15),
        "height": _near((facts.height - goal[..., 5:]).abs(), 0.08),
        "arms": _near((facts.angles[..., ARM] - wish.arm).abs().mean(-1, keepdim=True), 0.1),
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
        "whims": memory.action[..., 10:].square().sum(-1, keepdim=True),
    }


def total(values: dict[str, Tensor]) -> Tensor:
    return (join(*values.values()) @ constant([WEIGHTS[name] for name in values])).mean(-1)
