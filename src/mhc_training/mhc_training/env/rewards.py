"""What a step of our agent is worth. Each term is a function of a `Step`, for each side."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from mhc_core import digit
from mhc_training.agents.prior import leg, sides
from mhc_training.agents.prior.command import Command
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.outputs import Action
from mhc_training.agents.prior.sides import LEG, other
from mhc_training.agents.tensors import constant, length
from mhc_training.env.facts import Facts

FALL = -80.0
_MAX_TORQUE = sides.left_part(digit.MAX_TORQUE)
_STANCE = constant([0, 0.26])
_WALKING_SLACK = constant([1, 0.5])  # a walking foot is held to the stance's width alone


class Step(NamedTuple):
    """Tensors are (robots, 2, size): the left side's view, and the right side's mirrored."""

    true: Facts
    command: Command
    memory: Memory  # the agent's, after the step
    drift: Tensor  # the x and y recently lost against the directive
    heading_error: Tensor
    jerk: Tensor  # the second difference of the setpoints, in N m


Term = Callable[[Step], Tensor]


def near(error: Tensor, scale: float) -> Tensor:
    """1 at no error. The long tail keeps a slope far from the target, the cusp near it."""
    return 1 / (1 + error / scale).square()


def _near_ground(step: Step) -> Tensor:
    return (1 - step.true.clearance / 0.02).clamp(0, 1)


def _apart(step: Step) -> Tensor:
    return step.true.ankle - other(step.true.ankle) * leg.MIRROR


def misplacement(step: Step) -> Tensor:
    """Of a given foot from its target, and of free feet from a plain stance wherever that is."""
    command = step.command
    stance = (_apart(step)[..., :2] - _STANCE) / 2 * (1 - command.walking * _WALKING_SLACK)
    target = command.ankle[..., :2].where(command.scripted, command.stance)
    return length(stance.where(command.free, step.true.ankle[..., :2] - target))


def velocity(step: Step) -> Tensor:
    return near(length(step.true.velocity[..., :2] - step.command.travel[..., :2]), 0.7)


def drift(step: Step) -> Tensor:
    return near(length(step.drift), 0.15)


def heading(step: Step) -> Tensor:
    return (near(step.heading_error.abs(), 0.05) + near(step.heading_error.abs(), 0.3)) / 2


def spin(step: Step) -> Tensor:
    """Still has a slope in a stumble, where `heading` has none."""
    turn_error = (step.true.gyro[..., 2:] - step.command.travel[..., 2:]).abs().clamp(max=5)
    return step.heading_error.abs() + 0.1 * turn_error


def tilt(step: Step) -> Tensor:
    return near(length(step.true.tilt - step.command.goal[..., 3:5]), 0.15)


def height(step: Step) -> Tensor:
    return near((step.true.height - step.command.goal[..., 5:]).abs(), 0.08)


def legs(step: Step) -> Tensor:
    true, command, given = step.true, step.command, step.command.given[..., LEG]
    error = ((true.angles - command.angles)[..., LEG].abs() * given).sum(-1, keepdim=True)
    twisted = (true.angles[..., 1:2] - command.foot[..., 2:]).abs() * ~command.scripted
    return near(error / given.sum(-1, keepdim=True).clamp(min=2) + 0.3 * twisted, 0.2)


def feet(step: Step) -> Tensor:
    return near(misplacement(step), 0.15)


def lift(step: Step) -> Tensor:
    """A clip's foot is as high as asked, and any other step clears the ground."""
    clearance, command = step.true.clearance, step.command
    low = (0.08 * (torch.pi * step.memory.swing).sin().square() - clearance).clamp(min=0)
    return near((clearance - command.lift).abs().where(command.scripted, low), 0.05)


def unlift(step: Step) -> Tensor:
    """A foot that should be up is down."""
    asked = ((step.command.lift - 0.02) / 0.02).clamp(0, 1)
    return asked * (1.5 - step.true.clearance / 0.02).clamp(0, 1)


def stray(step: Step) -> Tensor:
    """A foot that should be down is up."""
    asked = step.command.scripted & (step.command.lift < 0.006)
    return asked * (step.true.clearance / 0.012 - 0.4).clamp(0, 1)


def alive(step: Step) -> Tensor:
    return torch.ones_like(step.true.height)


def fidgeting(step: Step) -> Tensor:
    """A step that nobody asked for."""
    return step.memory.swing.sign() * ~step.command.walking


def slip(step: Step) -> Tensor:
    return (length(step.true.sole_velocity[..., :2]) * step.true.grounded).clamp(max=1.5)


def stamping(step: Step) -> Tensor:
    return step.true.sole_velocity[..., 2:].clamp(-2, 0).square() * _near_ground(step)


def foot_tilt(step: Step) -> Tensor:
    return step.true.sole_tilt * (0.3 + 0.7 * _near_ground(step))


def crowding(step: Step) -> Tensor:
    return (1 - length(_apart(step) * constant([0.5, 1, 1])) / 0.13).clamp(min=0)


def power(step: Step) -> Tensor:
    return step.true.power.clamp(max=1000)


def strain(step: Step) -> Tensor:
    return (step.true.torque / _MAX_TORQUE).square().mean(-1, keepdim=True)


def wobble(step: Step) -> Tensor:
    return step.true.gyro[..., :2].square().sum(-1, keepdim=True).clamp(max=10)


def jitter(step: Step) -> Tensor:
    return step.jerk[..., LEG].square().clamp(max=2500).mean(-1, keepdim=True)


def overruling(step: Step) -> Tensor:
    """Keeps actions that have no effect at the moment from wandering."""
    _, *decisions = Action.unpack(step.memory.action)
    return torch.cat(decisions, -1).square().sum(-1, keepdim=True)


WEIGHTS: dict[Term, float] = {
    velocity: 0.15,
    drift: 0.6,
    heading: 0.3,
    tilt: 0.2,
    height: 0.3,
    legs: 0.14,
    feet: 0.34,
    lift: 0.08,
    alive: 0.3,
    unlift: -0.9,
    stray: -0.4,
    spin: -0.6,
    fidgeting: -0.4,
    slip: -0.15,
    stamping: -0.08,
    foot_tilt: -0.1,
    crowding: -0.3,
    power: -1.5e-4,
    strain: -0.2,
    wobble: -0.01,
    jitter: -1e-4,
    overruling: -0.002,
}
