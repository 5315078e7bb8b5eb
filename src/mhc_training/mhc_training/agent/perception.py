"""From sensors and a masked target to a full picture of where the robot is and should be."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, pose
from mhc_core.pose import DT
from mhc_training.agent import leg, sides
from mhc_training.agent.memory import Memory
from mhc_training.agent.sides import ARM, approach, blend, constant, join, length, other, seen

TARGET_LOW = np.concatenate([digit.MOTOR_LOW, -digit.MAX_SPEED, [-1, -1, -3, -0.5, -0.4, 0.6]])
TARGET_HIGH = np.concatenate([digit.MOTOR_HIGH, digit.MAX_SPEED, [1.6, 1, 3, 0.5, 1.2, 1.05]])

ACROSS = constant([1, -1, -1])  # the other side's x, y and yaw, as this side sees them
HALF_STANCE = 0.13

_LOW, _HIGH, _REST = map(sides.left_part, (TARGET_LOW, TARGET_HIGH, pose.REST))
_GOAL_STEP = constant([4, 4, 20, 2, 2.5, 0.9]) * DT  # so that a switch of directive is no shock
_ANCHOR_ACCELERATION = constant([40, 40, 80]) * DT**2
_ARM_STEP = sides.left_part(digit.MAX_SPEED)[ARM] * DT
_GYRO_TRUST = 0.8

# Products of quaternion components (ww, wx, ... zz), to the vertical in the base frame and the
# base's forward axis in the world.
_FROM_PRODUCTS = torch.zeros(4, 4, 6)
for _column, _terms in enumerate(
    ("+xz+xz-wy-wy", "+yz+yz+wx+wx", "+ww+zz-xx-yy", "+ww+xx-yy-zz", "+xy+xy+wz+wz")
):
    for _sign, _a, _b in zip(_terms[::3], _terms[1::3], _terms[2::3], strict=True):
        _FROM_PRODUCTS["wxyz".index(_a), "wxyz".index(_b), _column] += int(_sign + "1")
_UP, _FACING = (part @ sides.VECTOR for part in _FROM_PRODUCTS.reshape(16, 6).split(3, -1))


class Sensors(NamedTuple):
    motor_position: Tensor
    motor_velocity: Tensor
    orientation: Tensor
    angular_velocity: Tensor


class Body(NamedTuple):
    """What the robot knows of itself."""

    angles: Tensor
    speeds: Tensor
    gyro: Tensor
    up: Tensor
    tilt: Tensor  # roll, pitch
    facing: Tensor
    ankle: Tensor
    ankle_velocity: Tensor
    foot: Tensor  # x, y, hip yaw


class Wish(NamedTuple):
    """The directive, with its gaps filled and its jumps smoothed."""

    angles: Tensor
    speeds: Tensor
    given: Tensor  # the angles' mask
    scripted: Tensor  # 1 if the directive says where this foot goes
    walking: Tensor  # 1 if it asks for travel and leaves both feet to the robot
    goal: Tensor  # vx, vy, turn rate, roll, pitch, height
    heading_error: Tensor
    anchor: Tensor
    anchor_step: Tensor
    lift: Tensor
    arm: Tensor


def sense(sensors: Sensors, memory: Memory) -> Body:
    angles, speeds = (seen(values, sides.MOTORS) for values in sensors[:2])
    gyro, quaternion = seen(sensors.angular_velocity, sides.SPIN), sensors.orientation
    products = (quaternion[:, :, None] * quaternion[:, None]).flatten(1)
    carried = memory.up + torch.linalg.cross(memory.up, gyro) * DT
    up = blend(seen(products, _UP), carried, _GYRO_TRUST)
    up = up / length(up).clamp(min=1e-6)
    facing = seen(products, _FACING)[..., :2]
    up_x, up_y, up_z = up.split(1, -1)
    tilt = join((up_y / up_z.clamp(min=0.05)).atan(), -up_x.clamp(-1, 1).asin())
    now, rates = join(angles[..., :4], tilt), join(speeds[..., :4], gyro[..., :2])
    ankle, earlier = leg.ankle(*torch.stack([now, now - rates * DT]).split([4, 2], -1))
    foot = join(ankle[..., :2], angles[..., 1:2])
    facing = facing / length(facing).clamp(min=1e-6)
    return Body(angles, speeds, gyro, up, tilt, facing, ankle, (ankle - earlier) / DT, foot)


def begin(body: Body, memory: Memory) -> Memory:
    """On the first step, take over from wherever the robot is."""
    new = 1 - memory.started
    height = leg.ANKLE_HEIGHT - torch.minimum(body.ankle, other(body.ankle))[..., 2:]
    return memory._replace(
        started=memory.started + new,
        goal=memory.goal + new * join(0 * body.up, body.tilt, height),
        anchor=memory.anchor + new * body.foot,
        foot=memory.foot + new * body.foot,
        load=memory.load + new / 2,
        arm=memory.arm + new * body.angles[..., ARM],
        setpoint=memory.setpoint + new * body.angles,
    )


def interpret(target: Tensor, mask: Tensor, body: Body, memory: Memory) -> Wish:
    mask = seen(mask, sides.MASK)
    filled = blend(_REST, seen(target, sides.POSE).clamp(_LOW, _HIGH), mask)
    angles, speeds, travel, tilt, height = filled.split([10, 10, 3, 2, 1], -1)
    given, _, travel_given, _, height_given = mask.split([10, 10, 3, 2, 1], -1)
    scripted = given[..., 2:3] * given[..., 3:4]  # hip pitch and knee
    other_scripted = other(scripted)

    spot, z = leg.ankle(angles[..., :4], tilt).split([2, 1], -1)
    depth = leg.ANKLE_HEIGHT - z
    depth = blend(blend(height, other(depth), other_scripted * (1 - height_given)), depth, scripted)
    floor = torch.maximum(depth, other(depth))
    height = blend(floor.clamp(TARGET_LOW[-1], TARGET_HIGH[-1]), height, height_given)
    stance = leg.balance_point(memory.goal[..., 3:5]) + constant([0, HALF_STANCE])
    anchor = join(blend(stance, spot, scripted), angles[..., 1:2])
    step = approach(memory.anchor_step, anchor - memory.anchor, _ANCHOR_ACCELERATION)

    # Where both legs are given and the travel is not, the planted foot says how the base moves.
    pushed = step * memory.load * (constant([-1, -1, 1]) / DT)
    implied = (pushed + other(pushed) * ACROSS) * (scripted * other_scripted)
    travel = blend(implied, travel, travel_given)
    goal = approach(memory.goal, join(travel, tilt, height), _GOAL_STEP)
    moving = length(goal[..., :3] * constant([1, 1, 0.5])) > 0.02
    walking = moving.float() * (1 - scripted) * (1 - other_scripted)

    sin_turned = (memory.facing * body.facing.flip(-1)) @ constant([[1], [-1]])
    heading_error = 0.995 * memory.heading_error + memory.goal[..., 2:3] * DT - sin_turned
    return Wish(
        angles=angles,
        speeds=speeds,
        given=given,
        scripted=scripted,
        walking=walking,
        goal=goal,
        heading_error=heading_error.clamp(-0.5, 0.5),
        anchor=anchor,
        anchor_step=step,
        lift=(floor - depth) * scripted,
        arm=approach(memory.arm, angles[..., ARM], _ARM_STEP),
    )
