"""What the policy carries from one step to the next. All zeros means "just started"."""

from typing import NamedTuple

import torch
from torch import Tensor


class Memory(NamedTuple):
    started: Tensor
    tilt: Tensor  # roll and pitch, filtered
    facing: Tensor  # cosine and sine of the yaw
    heading_error: Tensor  # as it will be if the robot does not turn
    goal: Tensor  # the six root fields being followed
    drift: Tensor  # the distance recently lost against the directive, by the estimate
    caution: Tensor  # 1 in a stumble, then fading
    burden: Tensor  # how far arms and loads move the centre of mass, filtered: x, y
    anchor: Tensor  # where the directive wants the foot: x, y, hip yaw
    anchor_step: Tensor
    foot: Tensor  # where the prior holds the foot: x, y, hip yaw
    lift: Tensor
    unload: Tensor  # how much less than half of the weight this leg carries
    swing: Tensor  # progress of the step that this leg is taking; 0 on the ground
    fatigue: Tensor  # 1 as this leg lands, then fading: makes the legs take turns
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
        sizes |= {"tilt": 2, "facing": 2, "goal": 6, "drift": 2, "anchor": 3, "anchor_step": 3}
        sizes |= {"burden": 2, "foot": 3, "arm": 4, "arm_step": 4, "arm_bias": 4}
        sizes |= {"setpoint": 10, "action": 8}
        return list(sizes.values())

    @classmethod
    def unpack(cls, flat: Tensor, lstm: int) -> "Memory":
        sizes = cls.sizes(lstm)
        return cls(*flat.reshape(-1, 2, sum(sizes)).split(sizes, -1))

    def pack(self) -> Tensor:
        return torch.cat(self, dim=-1).flatten(1)
