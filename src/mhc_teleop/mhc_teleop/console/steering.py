"""The console's sliders and keys for walking, posture and arms."""

from functools import partial
from typing import Any

import numpy as np
import viser

from mhc_core import pose
from mhc_core.directive import Directive
from mhc_core.robot.arm_ik import Arm

_PRIORITY = 50
# Label, lowest, highest, one key press, and the keys for more and for less.
_SLIDERS: dict[str, tuple[str, float, float, float, Any, Any]] = {
    "vx": ("Forward (I, K)", -0.75, 1.5, 0.25, "I", "K"),
    "vy": ("Left (U, O)", -0.3, 0.3, 0.15, "U", "O"),
    "turn_rate": ("Turn (J, L)", -1.2, 1.2, 0.4, "J", "L"),
    "height": ("Height (Y, H)", 0.68, 1.02, 0.05, "Y", "H"),
    "pitch": ("Bow (B, N)", -0.2, 0.8, 0.1, "B", "N"),
    "roll": ("Lean (V, C)", -0.25, 0.25, 0.05, "V", "C"),
}
_AT_REST = "At rest"
_LEFT_HANDS = {
    "Guard": (0.33, 0.15, 0.48),
    "Carry": (0.42, 0.2, 0.12),
    "Forward": (0.64, 0.22, 0.4),
    "Wide": (0.15, 0.82, 0.35),
    "Overhead": (0.15, 0.35, 1.02),
}


def _arm_fields(hand: tuple[float, float, float]) -> dict[str, float]:
    return Arm("left").reach(np.array(hand)) | Arm("right").reach(np.multiply(hand, (1, -1, 1)))


class Steering:
    def __init__(self, gui: viser.GuiApi) -> None:
        self._sliders: dict[str, Any] = {}
        self._poses = {name: _arm_fields(hand) for name, hand in _LEFT_HANDS.items()}
        with gui.add_folder("Drive"):
            for field, (label, low, high, step, more, less) in _SLIDERS.items():
                rest = float(pose.REST[pose.INDEX[field]])
                self._sliders[field] = gui.add_slider(label, low, high, 0.01, rest, marks=())
                for word, key, change in (("More", more, step), ("Less", less, -step)):
                    command = gui.add_command(f"{word} {field}", hotkey=key)
                    command.on_trigger(partial(self._nudge, field, change))
            self._arms: Any = gui.add_dropdown("Arms", (_AT_REST, *_LEFT_HANDS))
            # Not the space bar, which also presses whichever button has the focus.
            gui.add_button("Stand still (X)").on_click(self._halt)
            gui.add_command("Stand still", hotkey="X").on_trigger(self._halt)

    def _nudge(self, field: str, change: float, _: object) -> None:
        slider = self._sliders[field]
        slider.value = round(min(max(slider.value + change, slider.min), slider.max), 2)

    def _halt(self, _: object) -> None:
        for field in pose.FIELDS[pose.TRAVEL]:
            self._sliders[field].value = 0.0

    def reset(self) -> None:
        self._arms.value = _AT_REST
        for field, slider in self._sliders.items():
            slider.value = float(pose.REST[pose.INDEX[field]])

    def directive(self) -> Directive:
        """Only what has been moved from rest, so that other sources keep the other fields."""
        values = {field: slider.value for field, slider in self._sliders.items()}
        moved = {f: v for f, v in values.items() if abs(v - pose.REST[pose.INDEX[f]]) > 1e-6}
        return Directive.holding(
            moved | self._poses.get(self._arms.value, {}), "console", _PRIORITY
        )
