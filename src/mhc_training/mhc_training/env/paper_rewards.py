"""The published reward table."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, pose
from mhc_core.pose import DT
from mhc_core.robot import kinematics
from mhc_training.agents import symmetry
from mhc_training.agents.paper import Memory, Situation
from mhc_training.agents.tensors import constant
from mhc_training.config import Aids
from mhc_training.env.truth import Truth

TASK = {"velocity": 0.15, "tracking": 0.2, "yaw": 0.1, "tilt": 0.2, "height": 0.05}
STYLE = {
    "feet_orientation": 0.05,
    "feet_position": 0.05,
    "air_time": 1.0,
    "contact": 0.1,
    "arms": 0.03,
}
REGULAR = {"acceleration": 0.1, "action_change": 0.02, "torque": 0.02}

_STAND = kinematics.link_frames(kinematics.joint_angles(digit.STAND))
STANDING_ANKLES = np.array([_STAND[f"{side}_toe_roll"].position for side in digit.SIDES])


class Step(NamedTuple):
    """What the terms need beside the truth. Each has a row for each robot."""

    target: np.ndarray
    mask: np.ndarray
    heading_error: np.ndarray
    action_change: np.ndarray
    landed_after: np.ndarray  # (robots, 2): seconds in the air, or 0 unless it has just landed
    since_one_foot: np.ndarray  # seconds since exactly one foot was down


def _norm(values: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values.reshape(len(values), -1), axis=1)


def _tilt_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 - (q·q')² for two attitudes of roll and pitch alone."""
    return 1 - np.cos((first - second) / 2).prod(axis=1) ** 2


def terms(truth: Truth, step: Step) -> dict[str, np.ndarray]:
    travel, posture = step.target[:, pose.TRAVEL], step.target[:, pose.POSTURE]
    standing, miss = ~travel.any(axis=1), _norm(truth.velocity[:, :2] - travel[:, :2])
    angle_error = (truth.angles - step.target[:, pose.ANGLES]) * step.mask[:, pose.ANGLES]
    air_time = ((step.landed_after - 0.4) * (step.landed_after > 0)).sum(axis=1)
    return {
        "velocity": np.exp(-5 * np.where(standing, miss, miss**2)),
        "tracking": np.exp(-1.5 * _norm(angle_error)),
        "yaw": np.exp(-300 * np.sin(step.heading_error / 2) ** 2),
        "tilt": np.exp(-30 * _tilt_distance(truth.posture[:, :2], posture[:, :2])),
        "height": np.exp(-20 * np.abs(truth.posture[:, 2] - posture[:, 2])),
        "feet_orientation": np.exp(-np.abs(truth.sole_attitude).sum(axis=(1, 2))),
        "feet_position": np.exp(-3 * _norm(truth.ankles - STANDING_ANKLES) * standing),
        "air_time": np.where(standing, 1, air_time),
        "contact": 1.0 * (standing | (step.since_one_foot <= 0.2)),
        "arms": np.exp(-3 * _norm(truth.angles[:, pose.ARMS[pose.ANGLES]])),
        "acceleration": np.exp(-0.01 * np.abs(truth.acceleration).sum(axis=1)),
        "action_change": np.exp(-0.02 * np.abs(step.action_change).sum(axis=1)),
        "torque": np.exp(-0.02 * (np.abs(truth.torque) / digit.MAX_TORQUE).mean(axis=1)),
    }


def total(values: dict[str, np.ndarray], mask: np.ndarray) -> np.ndarray:
    """Style does not count where the directive gives the legs."""
    always, style = (
        np.sum([weight * values[name] for name, weight in table.items()], axis=0)
        for table in (TASK | REGULAR, STYLE)
    )
    return always + style * ~mask[:, pose.LEGS].any(axis=1)


def overhang(truth: Truth) -> np.ndarray:
    """How far the centre of mass is off the line between the ankles: an early sign of a fall."""
    left, right = truth.ankles[..., :2].swapaxes(0, 1)
    span, centre = right - left, truth.mass_centre[:, :2] - left
    along = (centre * span).sum(axis=1) / (span * span).sum(axis=1).clip(1e-9)
    return _norm(centre - span * along.clip(0, 1)[:, None])


def privileged_mirror(insight: bool) -> Tensor:
    """Of what `PaperScorer.privileged` gives."""
    vector, spin, same = symmetry.VECTOR, symmetry.SPIN, symmetry.SAME
    each, vectors = symmetry.sides(same), symmetry.sides(vector)
    posture = symmetry.POSE[pose.POSTURE, pose.POSTURE]
    basics = vector, spin, posture, vectors, each, vector[:2, :2], each, same
    return torch.block_diag(*basics, *(vector, vectors, symmetry.sides(spin), same, same) * insight)


class PaperScorer:
    def __init__(self, count: int, aids: Aids) -> None:
        self._aids = aids
        self._air_time, self._since_one_foot = np.zeros((count, 2)), np.ones(count)

    def restart(self, ids: np.ndarray) -> None:
        self._air_time[ids], self._since_one_foot[ids] = 0, 1

    def observe(self, truth: Truth) -> None:
        self._truth = truth

    def privileged(self, situation: Situation) -> Tensor:
        truth = self._truth
        parts = [
            truth.velocity,
            truth.gyro / 2,
            (truth.posture - pose.REST[pose.POSTURE]) * 4,
            (truth.ankles - STANDING_ANKLES).reshape(-1, 6) * 4,
            truth.clearance * 8,
            truth.push[:, :2] / 30,
            self._air_time * 2,
            self._since_one_foot[:, None].clip(max=0.4) * 4,
        ]
        if self._aids.insight:
            target, mask = situation.target[:, 0].numpy(), situation.mask[:, 0].numpy()
            parts += [
                (truth.mass_centre - truth.ankles.mean(axis=1) - (0, 0, 0.9)) * 10,
                truth.sole_velocity.reshape(-1, 6),
                truth.sole_attitude.reshape(-1, 6) * 4,
                ~target[:, pose.TRAVEL].any(axis=1, keepdims=True) * 2.0,
                mask[:, pose.LEGS].any(axis=1, keepdims=True) * 2.0,
            ]
        return constant(np.hstack(parts).clip(-6, 6))[:, None]

    def score(
        self, situation: Situation, memory: Memory, fallen: np.ndarray
    ) -> tuple[Tensor, np.ndarray]:
        truth = self._truth
        down = truth.clearance < 0.004
        landed_after, self._air_time = self._air_time * down, (self._air_time + DT) * ~down
        self._since_one_foot = (self._since_one_foot + DT) * (down.sum(axis=1) != 1)
        target, mask, (cos, sin) = situation.target, situation.mask, memory.heading[:, 0].numpy().T
        step = self._step = Step(
            target[:, 0].numpy(),
            mask[:, 0].numpy(),
            2 * np.arctan2(sin, cos) - truth.yaw,
            (memory.action - situation.memory.action)[:, 0].numpy(),
            landed_after,
            self._since_one_foot,
        )
        failed = fallen | (overhang(truth) > self._aids.overhang)
        return constant(total(terms(truth, step), step.mask)), failed

    def errors(self, *_: object) -> dict[str, Tensor]:
        truth, target = self._truth, self._step.target
        posture = truth.posture - target[:, pose.POSTURE]
        errors = {
            "velocity_m_s": _norm(truth.velocity[:, :2] - target[:, pose.TRAVEL][:, :2]),
            "tilt_rad": _norm(posture[:, :2]),
            "height_m": np.abs(posture[:, 2]),
            "airborne": (self._air_time > 0).sum(axis=1),
        }
        return {name: constant(values) for name, values in errors.items()}
