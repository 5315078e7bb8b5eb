"""From gamepad readings to directives, with a deadman that fails safe."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mhc_core import digit
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError

SILENCE_SECONDS = 0.3
STUCK_SECONDS = 20.0  # a pad out of range can repeat its last reading for ever
WITHDRAWAL = Directive.of(source=JOYSTICK)

_LAYOUTS = Path(__file__).with_name("layouts.toml")
_DEADZONE = 0.1
_FULL_STICK = {"vx": (0.5, 1.0), "vy": (0.3, 0.3), "turn_rate": (1.0, 1.0), "height": (0.25, 0.03)}
_BUTTONS = ("deadman", "engage", "disengage", "stop")


@dataclass(frozen=True)
class Layout:
    axes: dict[str, int]
    buttons: dict[str, int]
    axis_count: int


def load_layout(name: str) -> Layout:
    """A shipped layout by name, or a TOML file that holds one."""
    shipped = tomllib.loads(_LAYOUTS.read_text())
    if name not in shipped and not Path(name).is_file():
        raise MhcError(f"unknown layout {name!r}; valid: {', '.join(shipped)}, or a TOML file")
    try:
        layout = Layout(**shipped.get(name) or tomllib.loads(Path(name).read_text("utf-8-sig")))
        indices = [layout.buttons[button] for button in _BUTTONS]
        axes = [layout.axes[field] for field in _FULL_STICK]
        if all(i in range(layout.axis_count) for i in axes) and all(
            i in range(64) for i in indices
        ):
            return layout
    except (ValueError, TypeError, KeyError):
        pass
    raise MhcError(
        f"{name}: a layout is TOML with axis_count, the axes of {', '.join(_FULL_STICK)} "
        f"and the buttons of {', '.join(_BUTTONS)}"
    )


def _deflection(value: float) -> float:
    return math.copysign(min(max(abs(value) - _DEADZONE, 0) / (1 - _DEADZONE), 1), value)


def _scaled(field: str, stick: float) -> float:
    return _deflection(stick) * _FULL_STICK[field][stick > 0]


def travel_fields(forward: float, left: float, turn: float) -> dict[str, float]:
    """What sticks between -1 and 1 ask for."""
    sticks = {"vx": forward, "vy": left, "turn_rate": turn}
    return {field: _scaled(field, stick) for field, stick in sticks.items()}


class Joystick:
    """It arms on seeing the deadman released and the sticks centred. Any doubt disarms it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._armed = self._driving = False
        self._heard = self._changed = -math.inf
        self._sticks: list[float] = []
        self._pressed = set(_BUTTONS)  # so that one held from the start is no press
        self.complaint = ""

    def _release(self) -> Directive | None:
        driving, self._driving = self._driving, False
        return WITHDRAWAL if driving else None

    def _disarm(self, complaint: str) -> Directive | None:
        self._armed, self.complaint = False, complaint
        return self._release()

    def watch(self, now: float) -> Directive | None:
        """Call this between readings: a pad that is unplugged just goes silent."""
        if now - self._heard <= SILENCE_SECONDS:
            return None
        self._pressed = set(_BUTTONS) - {"stop"}
        return self._disarm("")

    def read(
        self, axes: Sequence[float], buttons: Sequence[int], now: float
    ) -> tuple[Directive | None, str | None]:
        """The directive to send and the service to call, if any."""
        layout, withdrawal = self._layout, self.watch(now)
        self._heard, self.complaint = now, ""
        if len(axes) != layout.axis_count or len(buttons) <= max(layout.buttons.values()):
            shape = f"{len(axes)} axes and {len(buttons)} buttons"
            return self._disarm(f"a pad with {shape} does not fit the layout") or withdrawal, None
        held = {name for name in _BUTTONS if buttons[layout.buttons[name]]}
        pressed, self._pressed = held - self._pressed, held
        sticks = [float(axes[layout.axes[field]]) for field in _FULL_STICK]
        directive = self._steer(sticks, "deadman" in held, now) or withdrawal
        if not self._driving or any(map(_deflection, sticks)):
            pressed.discard("engage")
        verb = next((verb for verb in ("stop", "disengage", "engage") if verb in pressed), None)
        if verb in ("stop", "disengage"):
            directive = self._disarm("") or withdrawal or directive
        return directive, verb

    def _steer(self, sticks: list[float], deadman: bool, now: float) -> Directive | None:
        if not all(map(math.isfinite, sticks)):
            return self._disarm("the sticks are not finite")
        deflections = list(map(_deflection, sticks))
        if sticks != self._sticks or not any(deflections):
            self._sticks, self._changed = sticks, now
        if not deadman:
            self._armed |= not any(deflections)
            return self._release()
        if not self._armed or now - self._changed > STUCK_SECONDS:
            return self._disarm("let go of the deadman and centre the sticks to drive")
        fields = travel_fields(*sticks[:3])
        if crouch := _scaled("height", sticks[3]):
            fields["height"] = digit.STAND_HEIGHT + crouch
        self._driving = True
        return Directive.holding(fields, JOYSTICK, TOP_PRIORITY)
