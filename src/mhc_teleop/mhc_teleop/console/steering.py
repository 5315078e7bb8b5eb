"""The console's sliders and arm poses, and the directive that they make."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import numpy as np

from mhc_core import pose
from mhc_core.directive import Directive
from mhc_core.robot.arm_ik import Arm

SOURCE, _PRIORITY = "console", 50


@dataclass(frozen=True)
class _Slider:
    field: str
    label: str
    low: float
    high: float
    more: str  # the letters of its keys
    less: str
    pace: float  # while a key is down: the value of a travel field, or the change in a second
    travel: bool = False
    leftward: bool = False  # it grows towards the robot's left, and so does the slider

    @property
    def rest(self) -> float:
        return float(pose.REST[pose.INDEX[self.field]])


_SLIDERS = (
    _Slider("vx", "Forward", -0.75, 1.5, "WI", "SK", 0.5, travel=True),
    _Slider("vy", "Sideways", -0.3, 0.3, "QU", "EO", 0.2, travel=True, leftward=True),
    _Slider("turn_rate", "Turn", -1.2, 1.2, "AJ", "DL", 0.6, travel=True, leftward=True),
    _Slider("height", "Height", 0.68, 1.02, "Y", "H", 0.2),
    _Slider("pitch", "Bow", -0.2, 0.8, "B", "N", 0.5),
    _Slider("roll", "Lean", -0.25, 0.25, "V", "C", 0.3),
)
_LEFT_HANDS = {
    "Guard": (0.33, 0.15, 0.48),
    "Carry": (0.42, 0.2, 0.12),
    "Forward": (0.64, 0.22, 0.4),
    "Wide": (0.15, 0.82, 0.35),
    "Overhead": (0.15, 0.35, 1.02),
}


def offer() -> dict[str, Any]:
    sliders = [asdict(slider) | {"rest": slider.rest} for slider in _SLIDERS]
    return {"sliders": sliders, "arms": list(_LEFT_HANDS)}


@cache
def _arm_fields(name: str) -> dict[str, float]:
    hand = np.array(_LEFT_HANDS[name])
    return Arm("left").reach(hand) | Arm("right").reach(hand * (1, -1, 1))


def directive(values: Mapping[str, float], arms: str = "") -> Directive:
    """Only what has been moved from rest, so that other sources keep the other fields."""
    moved = {
        slider.field: min(max(values[slider.field], slider.low), slider.high)
        for slider in _SLIDERS
        if abs(values.get(slider.field, slider.rest) - slider.rest) > 1e-6
    }
    return Directive.holding(moved | (_arm_fields(arms) if arms else {}), SOURCE, _PRIORITY)
