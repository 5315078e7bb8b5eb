"""From sensors and a masked target to a full picture of where the robot is and should be."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transforms3d.quaternions import quat2mat

from mhc_core import digit, pose
from mhc_core.pose import DT
from mhc_training.agent import leg, restraint, sides
from mhc_training.agent.memory import Memory
from mhc_training.agent.sides import ARM, approach, constant, join, length, other, seen

TARGET_LOW = np.concatenate([digit.MOTOR_LOW, -digit.MAX_SPEED, [-1, -1, -6, -0.5, -0.4, 0.6]])
TARGET_HIGH = np.concatenate([digit.MOTOR_HIGH, digit.MAX_SPEED, [1.6, 1, 6, 0.5, 1.2, 1.05]])

ACROSS = constant([1, -1, -1])  # the other side's x, y and yaw, as this side sees them

_LOW, _HIGH, _REST = map(sides.left_part, (TARGET_LOW, TARGET_HIGH, pose.REST))
_STANCE = constant([0, 0.13])  # m from the balance point to a foot
_GOAL_STEP = constant([4, 4, 40, 2, 2.5, 0.9]) * DT  # so that a switch of directive is no shock
_ANCHOR_ACCELERATION = 45 * DT**2
_ARM_STEP = float(digit.MAX_SPEED.min()) * DT
_GYRO_TRUST = 0.7


def _quaternion_selector() -> Tensor:
    """From the 16 products of a quaternion's parts, to the rotation matrix's last row and first
    column: the vertical in the base frame, and the base's forward axis in the world."""
    quaternions = np.random.RandomState(0).normal(size=(64, 4))
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    products = np.einsum("ni,nj->nij", quaternions, quaternions).reshape(-1, 16)
    entries = [[*matrix[2], *matrix[:, 0]] for matrix in map(quat2mat, quaternions)]
    weights = constant(np.linalg.lstsq(products, entries)[0].round())
    return weights @ sides.together(sides.VECTOR * constant([-1, 1, 1] * 2), sides.VECTOR)


_SENSORS = sides.together(sides.MOTORS, sides.MOTORS, sides.SPIN, _quaternion_selector())


class Sensors(NamedTuple):
    motor_position: Tensor
    motor_velocity: Tensor
    orientation: Tensor
    angular_velocity: Tensor


class Body(NamedTuple):
    """What the robot knows of itself."""

    angles: Tensor
    arm: Tensor
    speeds: Tensor
    gyro: Tensor
    tilt: Tensor  # roll, pitch
    facing: Tensor  # cosine and sine of the yaw
    leg_posture: Tensor
    waves: Tensor
    ankle: Tensor
    ankle_step: Tensor  # its velocity times one tick
    foot: Tensor  # x, y, hip yaw
    clearance: Tensor  # above the other ankle
    posture: Tensor  # roll, pitch, and the height over the lower foot


class Wish(NamedTuple):
    """The directive, with its gaps filled and its jumps smoothed."""

    angles: Tensor
    speeds: Tensor
    given: Tensor  # the angles' mask
    scripted: Tensor  # the directive says where this foot goes
    free: Tensor  # it says so of neither foot
    walking: Tensor  # the feet are free and it asks for travel
    travel: Tensor  # vx, vy and turn rate, unsmoothed
    goal: Tensor  # those three, roll, pitch and height
    heading_error: Tensor
    balance: Tensor  # the x and y to stand over
    stance: Tensor  # the x and y of a foot, when the directive leaves that open
    anchor: Tensor
    anchor_step: Tensor
    lift: Tensor
    tiptoe: Tensor  # toe motor angles beyond those of a level sole
    arm: Tensor


def sense(sensors: Sensors, memory: Memory) -> Body:
    quaternion = sensors.orientation
    products = (quaternion[:, :, None] * quaternion[:, None]).flatten(1)
    readings = seen(join(*sensors[:2], sensors.angular_velocity, products), _SENSORS)
    angles, speeds, gyro, sin_pitch, left, up, facing, _ = readings.split(
        [10, 10, 3, 1, 1, 1, 2, 1], -1
    )
    measured = join((left / up.clamp(min=0.05)).atan(), sin_pitch.clamp(-1, 1).asin())
    turned = join(speeds[..., :4], gyro[..., :2]) * DT
    tilt = measured + _GYRO_TRUST * memory.started * (memory.tilt + turned[..., 4:] - measured)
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
        facing=facing / length(facing).clamp(min=1e-6),
        leg_posture=leg_posture,
        waves=waves,
        ankle=ankle,
        ankle_step=ankle - leg.ankle(leg.waves(leg_posture - turned)),
        foot=join(spot, angles[..., 1:2]),
        clearance=z - lowest,
        posture=join(tilt, leg.ANKLE_HEIGHT - lowest),
    )


def begin(body: Body, memory: Memory) -> Memory:
    """On the first step, take over from wherever the robot is."""
    started = memory.started.bool()
    present = join(memory.anchor, body.posture, body.foot, body.foot, body.arm, body.angles)
    stored = join(memory.goal, memory.anchor, memory.foot, memory.arm, memory.setpoint)
    goal, anchor, foot, arm, setpoint = stored.where(started, present).split([6, 3, 3, 4, 10], -1)
    return memory._replace(goal=goal, anchor=anchor, foot=foot, arm=arm, setpoint=setpoint)


def interpret(target: Tensor, mask: Tensor, body: Body, memory: Memory) -> Wish:
    mask = seen(mask, sides.MASK).bool()
    filled = seen(target, sides.POSE).clamp(_LOW, _HIGH).where(mask, _REST)
    hip_and_knee, toes, arm, speeds, travel, tilt, height = filled.split([4, 2, 4, 10, 3, 2, 1], -1)
    _, hip_given, knee_given, toes_given, _, travel_given, _, height_given = mask.split(
        [2, 1, 1, 2, 14, 3, 2, 1], -1
    )
    scripted = hip_given & knee_given
    other_scripted = other(scripted)
    both, free = scripted & other_scripted, ~(scripted | other_scripted)

    leg_posture = join(hip_and_knee, tilt)
    spot, z = leg.ankle(leg.waves(leg_posture)).split([2, 1], -1)
    depth = (leg.ANKLE_HEIGHT - z).where(scripted, float(TARGET_LOW[-1]))
    floor = torch.maximum(depth, other(depth))
    height = height.where(height_given | free, floor)
    balance = leg.balance_point(memory.goal[..., 3:5], memory.burden.where(free, 0.0))
    stance = balance + _STANCE
    anchor = join(spot.where(scripted, stance), hip_and_knee[..., 1:2])
    step = approach(memory.anchor_step, anchor - memory.anchor, _ANCHOR_ACCELERATION)

    # Where both legs are given and the travel is not, the planted foot says how the base moves.
    pushed = step * (0.5 - memory.unload) * (constant([-1, -1, 1]) / DT)
    travel = (pushed + other(pushed) * ACROSS).where(both & ~travel_given, travel)
    posture = join(tilt, height)
    travel = restraint.walkable(travel, posture).where(free, travel)
    goal = restraint.cautious_goal(travel, posture, memory.caution, free)
    goal = approach(memory.goal, goal, _GOAL_STEP)

    sin_turned = (memory.facing * body.facing.flip(-1)) @ constant([[1], [-1]])
    return Wish(
        angles=filled[..., :10],
        speeds=speeds,
        given=mask[..., :10],
        scripted=scripted,
        free=free,
        walking=free & (length(goal[..., :3]) > 0.02),
        travel=travel,
        goal=goal,
        heading_error=(0.995 * memory.heading_error - sin_turned).clamp(-0.6, 0.6),
        balance=balance,
        stance=stance,
        anchor=anchor,
        anchor_step=step,
        lift=(floor.where(both, height) - depth).clamp(0, 0.4).where(scripted, 0.0),
        tiptoe=(toes - leg.level_toes(leg_posture)).clamp(-0.3, 0.3).where(toes_given, 0.0),
        arm=approach(memory.arm, arm, _ARM_STEP),
    )
