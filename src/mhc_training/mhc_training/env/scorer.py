"""Scores our agent's steps against the truth."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from mhc_core.errors import MhcError
from mhc_core.pose import DT
from mhc_training.agents.prior.agent import Situation
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.sides import left_part
from mhc_training.agents.tensors import constant, join, length
from mhc_training.env import rewards
from mhc_training.env.facts import Facts, privileged
from mhc_training.env.truth import Truth

_MAX_SAG = 0.35  # m under the goal's height that count as a fall


def _value(term: rewards.Term, step: rewards.Step) -> Tensor:
    value = term(step)
    if getattr(value, "shape", None) != step.heading_error.shape:
        raise MhcError(f"the reward term {term.__name__} must give a tensor of (robots, 2, 1)")
    return value


class PriorScorer:
    def __init__(self, count: int, kp: np.ndarray, weights: Mapping[rewards.Term, float]) -> None:
        self._kp, self._setpoint_step = left_part(kp), torch.zeros(())
        self._terms, self._weights = list(weights), constant(list(weights.values()))
        self._drift, self._heading_error = torch.zeros(count, 2, 2), torch.zeros(count, 2, 1)

    def restart(self, ids: np.ndarray) -> None:
        self._drift[ids] = self._heading_error[ids] = 0

    def observe(self, truth: Truth) -> None:
        self._true = Facts.of(truth)

    def privileged(self, situation: Situation) -> Tensor:
        self._earlier_yaw = self._true.yaw
        return privileged(self._true, situation, self._drift, self._heading_error)

    def score(
        self, situation: Situation, memory: Memory, fallen: np.ndarray
    ) -> tuple[Tensor, np.ndarray]:
        true, command = self._true, situation.command
        turned = (true.yaw - self._earlier_yaw).sin()
        lost = (command.travel[..., :2] - true.velocity[..., :2]) * DT
        self._drift = (0.98 * self._drift + lost).clamp(-0.25, 0.25)
        heading_error = 0.99 * self._heading_error + command.travel[..., 2:] * DT - turned
        self._heading_error = heading_error.clamp(-0.6, 0.6)
        setpoint_step = memory.setpoint - situation.memory.setpoint
        jerk, self._setpoint_step = self._kp * (setpoint_step - self._setpoint_step), setpoint_step
        step = rewards.Step(true, command, memory, self._drift, self._heading_error, jerk)
        self._step = step
        reward = (join(*(_value(term, step) for term in self._terms)) @ self._weights).mean(-1)
        failed = fallen | (true.height < command.goal[..., 5:] - _MAX_SAG)[:, 0, 0].numpy()
        return reward + rewards.FALL * torch.from_numpy(failed), failed

    def errors(self, situation: Situation, memory: Memory) -> dict[str, Tensor]:
        step, true, goal = self._step, self._true, situation.command.goal
        return {
            "drift_m": length(step.drift),
            "heading_rad": step.heading_error.abs(),
            "tilt_rad": length(true.tilt - goal[..., 3:5]),
            "height_m": (true.height - goal[..., 5:]).abs(),
            "foot_m": rewards.misplacement(step),
            "stepping": 2 * memory.swing.sign() * ~step.command.walking,
            "unlift": rewards.unlift(step),
            "stray": rewards.stray(step),
        }
