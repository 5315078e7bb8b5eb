"""The whole policy: setpoint = a physical prior + the network's offset."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from mhc_core import digit
from mhc_core.pose import DT
from mhc_training.agent import footwork, leg, restraint, sides
from mhc_training.agent.memory import Memory
from mhc_training.agent.network import Actor
from mhc_training.agent.perception import Body, Sensors, Wish, begin, interpret, sense
from mhc_training.agent.sides import ARM, constant, join, left_part
from mhc_training.config import Network

_GAINS = {
    "hip_roll": (200, 13),
    "hip_yaw": (120, 8),
    "hip_pitch": (200, 12),
    "knee": (240, 14),
    "toe_a": (60, 4),
    "toe_b": (60, 4),
    "shoulder_roll": (280, 15),
    "shoulder_pitch": (280, 15),
    "shoulder_yaw": (170, 8),
    "elbow": (280, 12),
}
KP, KD = np.array([_GAINS[name.split("_", 1)[1]] for name in digit.MOTORS], float).T
_ACTION_SCALE = constant([0.25, 0.2, 0.3, 0.3, 0.3, 0.3])  # radians for one unit of action
_STAND = tuple(left_part(digit.STAND).tolist())
_ARM_LEAD_TICKS = left_part((KD + 2) / KP / DT - 0.6)[ARM]
_ARM_INERTIA_TICKS = constant([3, 3, 1.5, 1.5])
_MOST_ARM_BIAS = constant([0.07, 0.15, 0.06, 0.07])  # holds a load, yet yields to an obstacle
_SERVO = leg.Servo(KP)

SENSES, FEATURES, ACTIONS = 44, 119, 8  # actions: the leg's offsets, the urge to step, its pace
ESTIMATES = 7  # base velocity, height, this sole's clearance, and the burden
BURDEN_UNIT = 0.1  # m


class Situation(NamedTuple):
    body: Body
    wish: Wish
    memory: Memory
    features: Tensor


@cache
def _scaling(layout: tuple[tuple[Any, ...], ...]) -> tuple[Tensor, ...]:
    return tuple(
        constant(np.hstack([np.broadcast_to(row[column], row[0]) for row in layout]))
        for column in (1, 2)
    )


def _features(body: Body, wish: Wish, memory: Memory) -> Tensor:
    """The network's input, each part less its usual value and scaled to about 1.

    The first `SENSES` feed the LSTM.
    """
    parts: list[tuple[Tensor, Any, Any]] = [
        (body.angles, _STAND, 2),
        (body.speeds, 0, 0.35),
        (memory.setpoint - body.angles, 0, (4,) * 6 + (5.6,) * 4),
        (body.tilt, 0, 4),
        (body.gyro, 0, 1),
        (body.ankle, (0, 0.13, -0.9), 6),
        (body.ankle_step, 0, 75),
        (memory.unload, 0, 2),
        (memory.lift, 0, 15),
        (memory.swing, 0, 1),
        ((memory.swing * constant([np.pi, 2 * np.pi, 3 * np.pi])).sin(), 0, 1),
        (memory.fatigue, 0, 1),
        (memory.action, 0, 1),
        ((wish.angles - body.angles).where(wish.given, 0.0), 0, 3),
        (wish.speeds, 0, 0.35),
        (join(wish.given, wish.walking).float(), 0, 0.5),
        (wish.goal, (0, 0, 0, 0, 0, digit.STAND_HEIGHT), (2, 3, 1, 4, 3, 6)),
        (wish.goal - memory.goal, 0, (20, 20, 4, 40, 40, 80)),
        (wish.goal[..., 3:5] - body.tilt, 0, 12),
        (wish.heading_error, 0, 8),
        (memory.drift, 0, 12),
        (wish.anchor - body.foot, 0, (10, 10, 5)),
        (wish.anchor_step, 0, (70, 70, 30)),
        (wish.lift, 0, 20),
        (memory.arm_bias[..., :2], 0, 21),
        (wish.travel - wish.goal[..., :3], 0, (2, 3, 1)),
        (memory.burden, 0, 15),
        (memory.caution, 0, 2),
    ]
    values = [part for part, _, _ in parts]
    layout = tuple((int(part.shape[-1]), usual, scale) for part, usual, scale in parts)
    usual, scale = _scaling(layout)
    return ((join(*values) - usual) * scale).clamp(-6, 6)


def _leg_prior(body: Body, wish: Wish, feet: footwork.Footwork, burden: Tensor) -> Tensor:
    # A planted leg brings the torso to its goal; a lifted one allows for where the torso is.
    righting = (wish.goal[..., 3:] - body.posture) * (1 - 0.8 * feet.airborne)
    force = leg.support(body.ankle, body.tilt, burden, feet.toewards)
    force = force * (0.5 - leg.HANGING - feet.unload)
    reach = (feet.aim - join(body.foot, body.clearance)).clamp(-0.5, 0.5)  # the servo is linear
    toes = leg.level_toes(body.leg_posture) + wish.tiptoe
    return join(body.angles[..., :4], toes) + _SERVO(body.waves, join(reach, righting, force))


def _arm_prior(body: Body, wish: Wish, memory: Memory) -> tuple[Tensor, Tensor, Tensor]:
    """Setpoints, and the next `arm_step` and `arm_bias`. Learned offsets only added error."""
    step = wish.arm - memory.arm
    bias = memory.arm_bias + 0.04 * (memory.arm - body.arm).clamp(-0.03, 0.03)
    bias = bias.clamp(-_MOST_ARM_BIAS, _MOST_ARM_BIAS)
    speeding = (step - memory.arm_step).clamp(-0.03, 0.03)
    return wish.arm + _ARM_LEAD_TICKS * step + _ARM_INERTIA_TICKS * speeding + bias, step, bias


class Agent(nn.Module):
    def __init__(self, sizes: Network) -> None:
        super().__init__()
        self.lstm = sizes.lstm
        self.memory_size = 2 * sum(Memory.sizes(sizes.lstm))
        self.actor = Actor(SENSES, FEATURES, ESTIMATES, ACTIONS, sizes.lstm, *sizes.actor)

    def perceive(self, sensors: Sensors, target: Tensor, mask: Tensor, flat: Tensor) -> Situation:
        memory = Memory.unpack(flat, self.lstm)
        body = sense(sensors, memory)
        memory = begin(body, memory)
        wish = interpret(target, mask, body, memory)
        return Situation(body, wish, memory, _features(body, wish, memory))

    def act(self, situation: Situation, noise: Tensor | None = None) -> tuple[Tensor, Memory]:
        """The 20 setpoints and the next memory. Training explores by adding `noise` to actions."""
        body, wish, memory, features = situation
        action, estimate, hidden, cell = self.actor(features, memory.hidden, memory.cell)
        if noise is not None:
            action = action + noise
        offset, urge, pace = action.split([6, 1, 1], -1)
        velocity, _, burden = estimate.split([2, 3, 2], -1)
        burden = memory.burden + 0.1 * (burden * BURDEN_UNIT - memory.burden)
        chase = memory.drift.clamp(-0.1, 0.1) * (0.5 + wish.free)  # to make up lost ground
        surplus = (velocity - wish.goal[..., :2] - chase).clamp(-1.8, 1.8)
        memory = memory._replace(caution=restraint.caution(memory.caution, surplus))
        feet = footwork.plan(body, wish, memory, surplus, urge, pace)
        arm, arm_step, arm_bias = _arm_prior(body, wish, memory)
        setpoint = join(_leg_prior(body, wish, feet, burden) + offset * _ACTION_SCALE, arm)
        setpoint = sides.approach(body.angles, setpoint, 1.0)  # all the torque there is
        drift = 0.98 * memory.drift + (wish.travel[..., :2] - velocity) * DT
        return setpoint.flatten(1) @ sides.MOTORS.T, Memory(
            started=memory.started.clamp(min=1),
            tilt=body.tilt,
            facing=body.facing,
            heading_error=wish.heading_error + wish.travel[..., 2:] * DT,
            goal=wish.goal,
            drift=drift.clamp(-0.25, 0.25),
            caution=memory.caution,
            burden=burden,
            anchor=wish.anchor,
            anchor_step=wish.anchor_step,
            foot=feet.foot,
            lift=feet.lift,
            unload=feet.unload,
            swing=feet.swing,
            fatigue=feet.fatigue,
            arm=wish.arm,
            arm_step=arm_step,
            arm_bias=arm_bias,
            setpoint=setpoint,
            action=action,
            hidden=hidden,
            cell=cell,
        )
