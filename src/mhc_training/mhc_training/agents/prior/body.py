"""From the sensors to what the robot knows of itself."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import rotations
from mhc_core.pose import DT
from mhc_training.agents.inputs import Sensors
from mhc_training.agents.prior import leg, sides
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.settings import Estimation
from mhc_training.agents.prior.sides import ARM, other, seen
from mhc_training.agents.tensors import constant, join, length


def _quaternion_selector() -> Tensor:
    """From the 16 products of a quaternion's parts, to the rotation matrix's last row and first
    column: the vertical in the base frame, and the base's forward axis in the world."""
    quaternions = np.random.RandomState(0).normal(size=(64, 4))
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    products = np.einsum("ni,nj->nij", quaternions, quaternions).reshape(-1, 16)
    entries = [[*matrix[2], *matrix[:, 0]] for matrix in rotations.quaternion_matrix(quaternions)]
    weights = constant(np.linalg.lstsq(products, entries)[0].round())
    return weights @ sides.together(sides.VECTOR * constant([-1, 1, 1] * 2), sides.VECTOR)


_SENSORS = sides.together(sides.MOTORS, sides.MOTORS, sides.SPIN, _quaternion_selector())
_CROSS = constant([[1], [-1]])


class Body(NamedTuple):
    angles: Tensor
    arm: Tensor
    speeds: Tensor
    gyro: Tensor
    tilt: Tensor  # roll, pitch
    facing: Tensor  # cosine and sine of the yaw
    turned: Tensor  # since the last tick
    leg_posture: Tensor
    waves: Tensor
    ankle: Tensor
    ankle_step: Tensor  # its velocity times one tick
    foot: Tensor  # x, y, hip yaw
    clearance: Tensor  # above the other ankle
    posture: Tensor  # roll, pitch, and the height over the lower foot


def sense(sensors: Sensors, memory: Memory, settings: Estimation) -> Body:
    quaternion = sensors.orientation
    products = (quaternion[:, :, None] * quaternion[:, None]).flatten(1)
    readings = seen(join(*sensors[:2], sensors.angular_velocity, products), _SENSORS)
    angles, speeds, gyro, sin_pitch, left, up, facing, _ = readings.split(
        [10, 10, 3, 1, 1, 1, 2, 1], -1
    )
    measured = join((left / up.clamp(min=0.05)).atan(), sin_pitch.clamp(-1, 1).asin())
    moved = join(speeds[..., :4], gyro[..., :2]) * DT
    trust = settings.gyro_trust * memory.started
    tilt = measured + trust * (memory.tilt + moved[..., 4:] - measured)
    facing = facing / length(facing).clamp(min=1e-6)
    leg_posture = join(angles[..., :4], tilt)
    waves = leg.waves(leg_posture)
    ankle = leg.ankle(waves)
    spot, z = ankle.split([2, 1], -1)
    lowest = torch.minimum(z, other(z))
    return Body(
        angles=angles,
        arm=angles[..., ARM],
        speeds=speeds,
        gyro=gyro,
        tilt=tilt,
        facing=facing,
        turned=(memory.facing * facing.flip(-1)) @ _CROSS,
        leg_posture=leg_posture,
        waves=waves,
        ankle=ankle,
        ankle_step=ankle - leg.ankle(leg.waves(leg_posture - moved)),
        foot=join(spot, angles[..., 1:2]),
        clearance=z - lowest,
        posture=join(tilt, leg.ANKLE_HEIGHT - lowest),
    )


def take_over(body: Body, memory: Memory) -> Memory:
    """On the first step, start from wherever the robot is."""
    present = {
        "goal": join(torch.zeros_like(body.foot), body.posture),
        "ankle": body.ankle,
        "foot_target": body.foot,
        "foot": body.foot,
        "arm": body.arm,
        "setpoint": body.angles,
    }
    stored = join(*(getattr(memory, name) for name in present))
    values = stored.where(memory.started.bool(), join(*present.values()))
    parts = values.split([int(part.shape[-1]) for part in present.values()], -1)
    return memory._replace(**dict(zip(present, parts, strict=True)))
