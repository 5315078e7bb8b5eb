"""What the policy carries from one step to the next. All zeros means "just started"."""

from typing import NamedTuple

import torch
from torch import Tensor

from mhc_training.agents.prior.outputs import ACTIONS


class Memory(NamedTuple):
    started: Tensor
    tilt: Tensor  # roll and pitch, filtered
    facing: Tensor  # cosine and sine of the yaw
    ankle: Tensor
    heading_error: Tensor  # as it will be if the robot does not turn
    goal: Tensor  # the six root fields being followed
    drift: Tensor  # the distance recently lost against the directive, by the estimate
    recovery: Tensor  # 1 in a stumble, then fading
    payload: Tensor  # the estimates of that name, filtered
    disturbance: Tensor
    foot_target: Tensor  # where the directive wants the foot: x, y, hip yaw
    foot_target_step: Tensor
    foot: Tensor  # where the prior holds the foot: x, y, hip yaw
    lift: Tensor
    miss: Tensor  # how much further out than the foot its foothold is
    unload: Tensor  # how much less than half of the weight this leg carries
    swing: Tensor  # progress of the step that this leg is taking; 0 on the ground
    landed: Tensor  # 1 as this leg lands, then fading: makes the legs take turns
    arm: Tensor  # the angles being followed
    arm_step: Tensor
    arm_bias: Tensor  # integrates the arm's error, which holds up an unknown load
    setpoint: Tensor
    action: Tensor
    hidden: Tensor
    cell: Tensor

    @staticmethod
    def sizes(lstm: int) -> list[int]:
        sizes = dict.fromkeys(Memory._fields, 1) | {"hidden": lstm, "cell": lstm}
        sizes |= dict.fromkeys(("tilt", "facing", "drift", "payload", "disturbance"), 2)
        sizes |= dict.fromkeys(("ankle", "foot_target", "foot_target_step", "foot"), 3)
        sizes |= dict.fromkeys(("arm", "arm_step", "arm_bias"), 4)
        sizes |= {"goal": 6, "setpoint": 10, "action": ACTIONS}
        return list(sizes.values())

    @classmethod
    def unpack(cls, flat: Tensor, lstm: int) -> "Memory":
        sizes = cls.sizes(lstm)
        return cls(*flat.reshape(-1, 2, sum(sizes)).split(sizes, -1))

    @property
    def on_both(self) -> Tensor:
        """1 with the weight shared evenly, 0 on one foot."""
        return 1 - 4 * self.unload.square()

    def pack(self) -> Tensor:
        return torch.cat(self, dim=-1).flatten(1)
