"""The whole policy: setpoint = a physical prior + the network's offset."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from mhc_core import digit
from mhc_core.pose import DT
from mhc_training.agent import footwork, leg, sides
from mhc_training.agent.memory import Memory
from mhc_training.agent.network import Actor
from mhc_training.agent.perception import Body, Sensors, Wish, begin, interpret, sense
from mhc_training.agent.sides import ARM, blend, constant, join, left_part, other
from mhc_training.config import Network

# Gains, and the radians that one unit of action adds.
_MOTOR_SETTINGS = {
    "hip_roll": (200, 13, 0.25),
    "hip_yaw": (120, 8, 0.2),
    "hip_pitch": (200, 12, 0.3),
    "knee": (240, 14, 0.3),
    "toe_a": (60, 4, 0.3),
    "toe_b": (60, 4, 0.3),
    "shoulder_roll": (200, 14, 0.1),
    "shoulder_pitch": (200, 14, 0.1),
    "shoulder_yaw": (120, 7, 0.08),
    "elbow": (200, 11, 0.08),
}
KP, KD, _SCALE = np.array([_MOTOR_SETTINGS[name.split("_", 1)[1]] for name in digit.MOTORS]).T
ACTION_SCALE, SIDE_KP = left_part(_SCALE), left_part(KP)
_LOW, _HIGH = left_part(digit.MOTOR_LOW), left_part(digit.MOTOR_HIGH)
_TORQUE_REACH = left_part(digit.MAX_TORQUE / KP)
_ARM_LEAD_TICKS = left_part((KD + 2) / KP / DT - 0.5)[ARM]

SENSES, FEATURES, ACTIONS = 44, 115, 12  # actions: ten offsets, the urge to step and its pace
ESTIMATES = 5  # base velocity, height above the stand in units of 0.2 m, this sole's clearance


class Situation(NamedTuple):
    body: Body
    wish: Wish
    memory: Memory
    features: Tensor


def _features(body: Body, wish: Wish, memory: Memory) -> Tensor:
    """The network's input, each part scaled to about 1. The first `SENSES` feed the LSTM."""
    phase = 2 * np.pi * memory.swing
    stand = constant([0, 0, 0, 0, 0, digit.STAND_HEIGHT])
    parts = [
        (body.angles - leg.STAND, 2),
        (body.speeds, 0.35),
        (memory.setpoint - body.angles, 4),
        (body.tilt, 4),
        (body.gyro, 1),
        (body.ankle - constant([0, 0.13, -0.9]), 6),
        (body.ankle_velocity, 1.5),
        (memory.load - 0.5, 2),
        (memory.lift, 15),
        (memory.swing, 1),
        (phase.sin(), 1),
        (phase.cos(), 1),
        (memory.swing.sign(), 1),
        (memory.fatigue, 1),
        (memory.action, 1),
        ((wish.angles - body.angles) * wish.given, 3),
        (wish.speeds, 0.35),
        (wish.given[..., :7], 0.5),
        (wish.scripted, 1),
        (wish.walking, 1),
        (wish.goal - stand, [2, 3, 1, 4, 3, 6]),
        (wish.goal - memory.goal, [20, 20, 4, 40, 40, 80]),
        (wish.goal[..., 3:5] - body.tilt, 12),
        (wish.heading_error, 8),
        (memory.drift, 12),
        (wish.anchor - body.foot, [10, 10, 5]),
        (wish.anchor_step, [70, 70, 30]),
        (wish.lift, 20),
        (memory.arm_bias[..., :2], 15),
    ]
    scales = np.concatenate([np.broadcast_to(scale, int(part.shape[-1])) for part, scale in parts])
    return (join(*(part for part, _ in parts)) * constant(scales)).clamp(-6, 6)


def _leg_prior(situation: Situation, feet: footwork.Footwork) -> Tensor:
    body, wish, memory, _ = situation
    spot, hip_yaw, lift = feet.aim.split([2, 1, 1], -1)
    # A planted leg brings the torso to its goal; a lifted one allows for where the torso is.
    goal = (wish.goal + 2 * (wish.goal - memory.goal))[..., 3:]
    actual = join(body.tilt, leg.ANKLE_HEIGHT - other(body.ankle[..., 2:]))
    tilt, height = blend(goal, actual, 0.7 * feet.airborne).split([2, 1], -1)
    ankle = join(spot, lift + leg.ANKLE_HEIGHT - height)
    angles = leg.reach(ankle, hip_yaw.clamp(-0.7, 0.7), tilt)
    tiptoe = wish.angles[..., 4:6] - leg.level_toes(wish.angles[..., :4], wish.goal[..., 3:5])
    tiptoe = tiptoe.clamp(-0.25, 0.25) * wish.given[..., 4:6] * wish.scripted
    toes = leg.level_toes(angles, tilt) + tiptoe
    torque = leg.carrying_torque(body.angles[..., :4], body.ankle, body.tilt) * feet.load
    angles = angles.clamp(_LOW[:4], _HIGH[:4])
    return join(angles + torque / SIDE_KP[:4], toes.clamp(_LOW[4:6], _HIGH[4:6]))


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
        action, estimate, hidden, cell = self.actor(features[None], memory.hidden, memory.cell)
        if noise is not None:
            action = action + noise
        offset, urge, pace = action.clamp(-4, 4).split([10, 1, 1], -1)
        velocity = estimate[..., :2]
        feet = footwork.plan(body, wish, memory, velocity, urge, (0.5 * pace.tanh()).exp())
        arm_bias = (memory.arm_bias + 0.04 * (memory.arm - body.angles[..., ARM])).clamp(-0.15, 0.15)
        arm = wish.arm + _ARM_LEAD_TICKS * (wish.arm - memory.arm) + arm_bias
        setpoint = join(_leg_prior(situation, feet), arm) + offset * ACTION_SCALE
        setpoint = sides.approach(body.angles, setpoint, _TORQUE_REACH)
        drift = 0.98 * memory.drift + (wish.goal[..., :2] - velocity) * DT
        return setpoint.flatten(1) @ sides.MOTORS.T, Memory(
            started=memory.started,
            up=body.up,
            facing=body.facing,
            heading_error=wish.heading_error,
            goal=wish.goal,
            drift=drift.clamp(-0.25, 0.25),
            anchor=wish.anchor,
            anchor_step=wish.anchor_step,
            foot=feet.foot,
            lift=feet.lift,
            load=feet.load,
            swing=feet.swing,
            fatigue=feet.fatigue,
            arm=wish.arm,
            arm_bias=arm_bias,
            setpoint=setpoint,
            action=action,
            hidden=hidden,
            cell=cell,
        )

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The policy file's graph: the sensors, target, mask and memory, in that order."""
        *sensors, target, mask, flat = inputs
        setpoint, memory = self.act(self.perceive(Sensors(*sensors), target, mask, flat))
        return setpoint, memory.pack()
