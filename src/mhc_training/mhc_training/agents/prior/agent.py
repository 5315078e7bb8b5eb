"""The whole policy: one tick of the prior, as the network steers it."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_training.agents.inputs import Sensors, Targets, target_range
from mhc_training.agents.prior import arms, balance, features, leg, placement, restraint, timing
from mhc_training.agents.prior.body import Body, sense, take_over
from mhc_training.agents.prior.command import Command, interpret
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.network import Actor
from mhc_training.agents.prior.outputs import ACTIONS, ESTIMATES, SHIFT_UNIT, Action, Estimate
from mhc_training.agents.prior.settings import Prior
from mhc_training.agents.prior.sides import MOTORS, PER_SIDE, PLANAR
from mhc_training.agents.tensors import approach, constant, join

_TURN = constant([0, 0, 1, 0, 0, 0])


class Situation(NamedTuple):
    body: Body
    command: Command
    memory: Memory
    features: Tensor


def _relaxed(command: Command, recovery: Tensor, turn_release: float) -> Command:
    """In a recovery the feet leave the directive's footwork for a plain stance."""
    kept, home = 1 - recovery, command.stance @ PLANAR
    released = turn_release * recovery
    return command._replace(
        foot=home + kept * (command.foot - home),
        foot_step=command.foot_step * kept,
        lift=command.lift * kept,
        heading_error=command.heading_error * (1 - released),
        goal=command.goal * (1 - released * _TURN),
    )


class PriorAgent(nn.Module):
    def __init__(
        self, prior: Prior, kp: np.ndarray, kd: np.ndarray, lstm: int, widths: tuple[int, ...]
    ) -> None:
        super().__init__()
        self.prior, self._lstm, self.ahead_steps = prior, lstm, prior.commands.ahead_steps
        if any((gains != np.roll(gains, PER_SIDE)).any() for gains in (kp, kd)):
            raise MhcError("this agent is mirror-symmetric, so both sides need the same gains")
        self.kp, self.kd = kp, kd
        self.target_range = target_range(prior.commands.least_height)
        self.memory_size = 2 * sum(Memory.sizes(lstm))
        self.features = features.count(len(self.ahead_steps))
        self.actor = Actor(features.SENSES, self.features, ESTIMATES, ACTIONS, lstm, *widths)
        self._servo = leg.Servo(self.kp)

    def perceive(self, sensors: Sensors, targets: Targets, flat: Tensor) -> Situation:
        memory = Memory.unpack(flat, self._lstm)
        body = sense(sensors, memory, self.prior.estimation)
        memory = take_over(body, memory)
        command = interpret(targets, body, memory, self.prior)
        return Situation(body, command, memory, features.features(body, command, memory, targets))

    def _estimated(
        self, command: Command, memory: Memory, estimate: Estimate
    ) -> tuple[Memory, Tensor]:
        """The memory with the new estimates in it, and the base's velocity less the wanted one."""
        filters, settings = self.prior.estimation, self.prior.placement
        scripted, free = settings.catch_up
        behind = memory.drift.clamp(-settings.max_catch_up, settings.max_catch_up)
        wanted = command.goal[..., :2] + (behind * free).where(command.free, behind * scripted)
        error = estimate.velocity - wanted
        error = error.clamp(-settings.max_velocity_error, settings.max_velocity_error)
        lost = (command.travel[..., :2] - estimate.velocity) * DT
        drift = filters.drift_decay * memory.drift + lost
        return memory._replace(
            drift=drift.clamp(-filters.max_drift, filters.max_drift),
            recovery=restraint.recovery(memory.recovery, error, self.prior.restraint),
            payload=_follow(memory.payload, estimate.payload, filters.payload_rate),
            disturbance=_follow(memory.disturbance, estimate.disturbance, filters.disturbance_rate),
        ), error

    def _legs(
        self, body: Body, command: Command, memory: Memory, action: Action, velocity_error: Tensor
    ) -> tuple[Memory, Tensor]:
        """The memory with this tick's footwork in it, and the legs' setpoints."""
        prior = self.prior
        command = _relaxed(command, memory.recovery, prior.restraint.turn_release)
        displaced = balance.displacement(command, memory)
        pressure = balance.pressure(displaced, velocity_error, prior.balance)
        phase = timing.advance(command, memory, action, velocity_error, pressure, prior)
        foot = placement.place(body, command, memory, action, phase, velocity_error, prior)
        motion = balance.motion(body, command, memory, foot, displaced, prior.balance)
        memory = memory._replace(
            swing=phase.swing,
            landed=phase.landed,
            foot=foot.place,
            lift=foot.lift,
            miss=foot.miss,
            unload=balance.unload(command, memory, action, foot, pressure, prior),
        )
        force = balance.support(body, command, memory, pressure, prior.balance)
        toes = leg.level_toes(body.leg_posture) + command.tiptoe
        setpoint = join(body.angles[..., :4], toes) + self._servo(body.waves, join(motion, force))
        return memory, setpoint + action.offsets * constant(prior.authority.offsets)

    def act(self, situation: Situation, noise: Tensor | None = None) -> tuple[Tensor, Memory]:
        """The 20 setpoints and the next memory. Training explores by adding `noise` to actions."""
        body, command, memory, seen = situation
        action, estimate, hidden, cell = self.actor(seen, memory.hidden, memory.cell)
        if noise is not None:
            action = action + noise
        memory, velocity_error = self._estimated(command, memory, Estimate.unpack(estimate))
        memory, legs = self._legs(body, command, memory, Action.unpack(action), velocity_error)
        arm = arms.servo(body.arm, command.arm, memory, self.kp, self.kd, self.prior.arms)
        setpoint = approach(body.angles, join(legs, arm.setpoint), self.prior.drives.max_error)
        return setpoint.flatten(1) @ MOTORS.T, memory._replace(
            started=memory.started.clamp(min=1),
            tilt=body.tilt,
            facing=body.facing,
            ankle=body.ankle,
            heading_error=command.heading_error + command.travel[..., 2:] * DT,
            goal=command.goal,
            foot_target=command.foot,
            foot_target_step=command.foot_step,
            arm=command.arm,
            arm_step=arm.step,
            arm_bias=arm.bias,
            setpoint=setpoint,
            action=action,
            hidden=hidden,
            cell=cell,
        )


def _follow(filtered: Tensor, estimate: Tensor, rate: float) -> Tensor:
    return filtered + rate * (estimate * SHIFT_UNIT - filtered)
