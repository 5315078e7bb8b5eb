"""The network's outputs for each side: actions that PPO learns, estimates that truth teaches."""

from typing import NamedTuple

from torch import Tensor

_ACTION_SIZES, _ESTIMATE_SIZES = [6, 1, 1, 2, 1, 1], [2, 3, 2, 2]
ACTIONS, ESTIMATES = sum(_ACTION_SIZES), sum(_ESTIMATE_SIZES)
SHIFT_UNIT = 0.1  # m for each unit of `payload` and `disturbance`


class Action(NamedTuple):
    """All zeros leave everything to the prior."""

    offsets: Tensor  # of the leg's six setpoints
    trigger: Tensor  # for or against a step now, and with this leg
    pace: Tensor
    foothold: Tensor  # x, y
    lift: Tensor
    weight: Tensor

    @classmethod
    def unpack(cls, values: Tensor) -> "Action":
        return cls(*values.split(_ACTION_SIZES, -1))


class Estimate(NamedTuple):
    velocity: Tensor  # of the base: x, y
    vertical: Tensor  # its speed and height, and this sole's clearance
    payload: Tensor  # how far arms and loads move the centre of mass: x, y
    disturbance: Tensor  # how far a steady force or a miscalibration moves the balance point

    @classmethod
    def unpack(cls, values: Tensor) -> "Estimate":
        return cls(*values.split(_ESTIMATE_SIZES, -1))
