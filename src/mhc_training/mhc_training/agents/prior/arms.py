"""The arms' servo. Learned offsets only added error, so the network has no say here."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from mhc_core.pose import DT
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.settings import Arms
from mhc_training.agents.prior.sides import ARM
from mhc_training.agents.tensors import constant


class Arm(NamedTuple):
    setpoint: Tensor
    step: Tensor
    bias: Tensor


def servo(
    measured: Tensor, wanted: Tensor, memory: Memory, kp: np.ndarray, kd: np.ndarray, settings: Arms
) -> Arm:
    """Feeds speed and acceleration forward, and integrates the error to hold up a load."""
    step = wanted - memory.arm
    lead_ticks = constant(((kd + settings.joint_damping) / kp / DT - settings.lag_ticks)[ARM])
    error = (memory.arm - measured).clamp(-settings.max_bias_error, settings.max_bias_error)
    max_bias = constant(settings.max_bias)
    bias = (memory.arm_bias + settings.bias_rate * error).clamp(-max_bias, max_bias)
    speeding = (step - memory.arm_step).clamp(-settings.max_acceleration, settings.max_acceleration)
    feedforward = lead_ticks * step + constant(settings.inertia_ticks) * speeding
    return Arm(wanted + feedforward + bias, step, bias)
