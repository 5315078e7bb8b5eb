"""The truth as each side of our agent sees it, and what its estimator and its critic are told."""

from types import SimpleNamespace
from typing import NamedTuple

from torch import Tensor

from mhc_core import digit
from mhc_training.agents.prior import leg, sides
from mhc_training.agents.prior.agent import Situation
from mhc_training.agents.prior.outputs import ESTIMATES, SHIFT_UNIT
from mhc_training.agents.prior.sides import other, seen
from mhc_training.agents.tensors import constant, join, length
from mhc_training.env.truth import Truth

PRIVILEGED = ESTIMATES + 22

_MIRRORED, _ROLL_MIRRORED = constant([[1, 1, 1], [1, -1, 1]]), constant([[1, 1, 1], [-1, 1, 1]])


class Facts(NamedTuple):
    """The fields of `Truth`."""

    angles: Tensor
    velocity: Tensor
    gyro: Tensor
    yaw: Tensor
    tilt: Tensor
    height: Tensor
    ankle: Tensor
    sole_velocity: Tensor
    sole_tilt: Tensor
    clearance: Tensor
    grounded: Tensor
    power: Tensor
    torque: Tensor
    push: Tensor
    pull: Tensor
    payload: Tensor
    mass_centre: Tensor
    obstacle: Tensor
    hardship: Tensor

    @classmethod
    def of(cls, truth: Truth) -> "Facts":
        true = SimpleNamespace(**{name: constant(part) for name, part in truth._asdict().items()})
        posture = true.posture[:, None] * _ROLL_MIRRORED
        return cls(
            angles=seen(true.angles, sides.MOTORS),
            velocity=seen(true.velocity, sides.VECTOR),
            gyro=seen(true.gyro, sides.SPIN),
            yaw=true.yaw[:, None, None] * _MIRRORED[:, 1:2],
            tilt=posture[..., :2],
            height=posture[..., 2:],
            ankle=true.ankles * _MIRRORED,
            sole_velocity=true.sole_velocity * _MIRRORED,
            sole_tilt=length(true.sole_attitude[..., :2]),
            clearance=true.clearance[..., None],
            grounded=(true.clearance[..., None] < 0.004).float(),
            power=true.power[:, None, None].expand(-1, 2, 1),
            torque=seen(true.torque, sides.MOTORS),
            push=seen(true.push, sides.VECTOR)[..., :2],
            pull=seen(true.pull, sides.VECTOR)[..., :2],
            payload=true.payload[..., None],
            mass_centre=seen(true.mass_centre, sides.VECTOR),
            obstacle=true.obstacle,
            hardship=true.hardship[:, None].expand(-1, 2, -1),
        )


def privileged(true: Facts, situation: Situation, drift: Tensor, heading_error: Tensor) -> Tensor:
    """It starts with the right values of an `Estimate`."""
    goal, load = situation.command.goal, 0.5 - situation.memory.unload
    misjudged = (situation.body.ankle - true.ankle) * load
    misjudged = (misjudged + other(misjudged) * leg.MIRROR)[..., :2]
    return join(
        true.velocity,
        (true.height - digit.STAND_HEIGHT) / 0.2,
        true.clearance * 8,
        (true.mass_centre - leg.mass_centre(true.ankle, true.tilt))[..., :2] / SHIFT_UNIT,
        (true.pull + misjudged) / SHIFT_UNIT,
        true.grounded,
        (goal[..., :2] - true.velocity[..., :2]) * 3,
        (goal[..., 5:] - true.height) * 20,
        drift * 12,
        true.sole_velocity,
        true.sole_tilt * 5,
        true.push / 30,
        true.payload / 3,
        true.power / 300,
        heading_error * 15,
        true.obstacle * 8,
        true.hardship,
    ).clamp(-6, 6)
