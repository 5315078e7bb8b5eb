"""A Digit that differs from the stock one on purpose: heavier links, a tool, other motors."""

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mhc_core import digit
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError


@dataclass(frozen=True)
class Tool:
    """A solid rod that carries on from the end of a hand."""

    mass: float  # kg
    length: float = 0.1  # m
    radius: float = 0.02  # m


@dataclass(frozen=True)
class Variant:
    """Each mapping holds only what differs. A name without its side, such as `elbow`, means both.

    A policy file carries the variant that it was trained for, as the metadata `robot`.
    """

    masses: Mapping[str, float] = field(default_factory=dict)  # kg by link; inertia scales along
    tools: Mapping[str, Tool] = field(default_factory=dict)  # by side
    torques: Mapping[str, float] = field(default_factory=dict)  # most N m, by motor
    speeds: Mapping[str, float] = field(default_factory=dict)  # top rad/s, by motor
    kp: Mapping[str, float] = field(default_factory=dict)  # N m/rad, by motor
    kd: Mapping[str, float] = field(default_factory=dict)  # N m s/rad, by motor

    def __post_init__(self) -> None:
        object.__setattr__(self, "masses", _by_full_name("masses", self.masses, digit.LINKS))
        for kind in ("torques", "speeds", "kp", "kd"):
            object.__setattr__(self, kind, _by_full_name(kind, getattr(self, kind), digit.MOTORS))
        for side, tool in self.tools.items():
            if side not in digit.SIDES or not isinstance(tool, Tool):
                raise MhcError(f"tools[{side!r}] is {tool}; valid: a Tool for left or right")
            _by_full_name(f"the {side} tool", asdict(tool), asdict(tool))
        for kind, most in (("kp", digit.MAX_KP), ("kd", digit.MAX_DAMPING)):
            if (beyond := _by_motor(getattr(self, kind), np.zeros(len(digit.MOTORS))) > most).any():
                motor = digit.MOTORS[beyond.argmax()]
                raise MhcError(f"{kind} of {motor} is more than the drive accepts")

    @classmethod
    def of(cls, policy: Policy) -> "Variant":
        try:
            return cls.from_json(policy.metadata.get("robot", {}))
        except MhcError as error:
            raise MhcError(f"{policy.path}: metadata 'robot': {error}") from None

    @classmethod
    def from_json(cls, values: Any) -> "Variant":
        try:
            tools = {side: Tool(**tool) for side, tool in values.get("tools", {}).items()}
            return cls(**values | {"tools": tools})
        except (TypeError, AttributeError) as error:
            raise MhcError(f"not a robot variant: {error}") from None

    def to_json(self) -> dict[str, Any]:
        """Empty for the stock robot."""
        return {kind: values for kind, values in asdict(self).items() if values}

    def link(self, name: str) -> digit.Link:
        link = digit.LINKS[name]
        if name not in self.masses:
            return link
        scale = self.masses[name] / link.mass
        (xx, yy, zz), (xy, xz, yz) = np.multiply((link.moments, link.products), scale)
        return replace(link, mass=self.masses[name], moments=(xx, yy, zz), products=(xy, xz, yz))

    @cached_property
    def max_torque(self) -> np.ndarray:
        return _by_motor(self.torques, digit.MAX_TORQUE)

    @cached_property
    def max_speed(self) -> np.ndarray:
        return _by_motor(self.speeds, digit.MAX_SPEED)

    def gains(self, kp: np.ndarray, kd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A recipe's gains, with this variant's in their place."""
        return _by_motor(self.kp, kp), _by_motor(self.kd, kd)


def _by_motor(given: Mapping[str, float], stock: np.ndarray) -> np.ndarray:
    return np.array(
        [given.get(name, usual) for name, usual in zip(digit.MOTORS, stock, strict=True)]
    )


def _by_full_name(
    kind: str, given: Mapping[str, float], valid: Collection[str]
) -> dict[str, float]:
    both: dict[str, float] = {}
    single: dict[str, float] = {}
    for name, value in given.items():
        if not (isinstance(value, int | float | np.number) and 0 < value < math.inf):
            raise MhcError(f"{kind}: {name} is {value!r}; valid: a number above 0")
        if name in valid:
            single[name] = float(value)
        elif f"left_{name}" in valid:
            both |= {f"{side}_{name}": float(value) for side in digit.SIDES}
        else:
            raise MhcError(f"{kind}: there is no {name!r}; valid: {', '.join(valid)}")
    return both | single


STOCK = Variant()
