"""From gamepad readings to directives, with a deadman that fails safe."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mhc_core import digit
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError
from mhc_core.settings import check_settings, setting

STUCK_SECONDS = 20.0  # a pad out of range can repeat its last reading for ever
WITHDRAWAL = Directive.of(source=JOYSTICK)

_LAYOUTS = Path(__file__).with_name("layouts.toml")
_STICKS = ("vx", "vy", "turn_rate", "height")
_RISE = 0.03  # m above the easy stand, at full stick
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
        axes = [layout.axes[field] for field in _STICKS]
        if all(i in range(layout.axis_count) for i in axes) and all(
            i in range(64) for i in indices
        ):
            return layout
    except (ValueError, TypeError, KeyError, OSError):
        pass
    raise MhcError(
        f"{name}: a layout is TOML with axis_count, the axes of {', '.join(_STICKS)} "
        f"and the buttons of {', '.join(_BUTTONS)}"
    )


@dataclass(frozen=True)
class Sticks:
    """How sticks between -1 and 1 become a motion."""

    deadzone: float = setting(0.1, "The share of a stick's travel that does nothing", (0.02, 0.5))
    forward_speed: float = setting(1.0, "At full stick, m/s", (0, 2))
    backward_speed: float = setting(0.5, "At full stick, m/s", (0, 1))
    sideways_speed: float = setting(0.3, "At full stick, m/s", (0, 0.6))
    turn_rate: float = setting(1.0, "At full stick, rad/s", (0, 2))
    crouch: float = setting(0.25, "How far the body sinks at full stick, m", (0, 0.4))
    silence: float = setting(0.3, "A pad that is silent this long is let go of, s", (0.1, 0.5))

    def __post_init__(self) -> None:
        check_settings(self)

    def deflection(self, stick: float) -> float:
        share = max(abs(stick) - self.deadzone, 0) / (1 - self.deadzone)
        return math.copysign(min(share, 1), stick)

    def travel(self, forward: float, left: float, turn: float) -> dict[str, float]:
        speed = self.forward_speed if forward > 0 else self.backward_speed
        return {
            "vx": self.deflection(forward) * speed,
            "vy": self.deflection(left) * self.sideways_speed,
            "turn_rate": self.deflection(turn) * self.turn_rate,
        }

    def posture(self, up: float) -> dict[str, float]:
        change = self.deflection(up) * (_RISE if up > 0 else self.crouch)
        return {"height": digit.STAND_HEIGHT + change} if change else {}


class Joystick:
    """It arms on seeing the deadman released and the sticks centred. Any doubt disarms it."""

    def __init__(self, layout: Layout, sticks: Sticks = Sticks()) -> None:
        self._layout, self._settings, self._pad = layout, sticks, ""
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

    def _distrust(self) -> None:
        """What is held now was not pressed for this pad or these settings. A stop still counts."""
        self._armed, self._pressed = False, set(_BUTTONS) - {"stop"}

    def set_layout(self, layout: Layout) -> None:
        self._layout = layout
        self._distrust()

    def set_sticks(self, sticks: Sticks) -> None:
        """Like a new layout, it takes a new press of the deadman: the speed never jumps."""
        self._settings = sticks
        self._distrust()

    def silent(self, now: float) -> bool:
        return now - self._heard > self._settings.silence

    def watch(self, now: float) -> Directive | None:
        """Call this between readings: a pad that is unplugged just goes silent."""
        if not self.silent(now):
            return None
        self._distrust()
        return self._disarm("")

    def read(
        self, axes: Sequence[float], buttons: Sequence[int], now: float, pad: str = ""
    ) -> tuple[Directive | None, str | None]:
        """The directive to send and the service to call, if any. `pad` says whose reading it is."""
        if pad != self._pad:
            self._pad = pad
            self._distrust()
        layout, withdrawal = self._layout, self.watch(now)
        self._heard, self.complaint = now, ""
        if len(axes) != layout.axis_count or len(buttons) <= max(layout.buttons.values()):
            shape = f"{len(axes)} axes and {len(buttons)} buttons"
            return self._disarm(f"a pad with {shape} does not fit the layout") or withdrawal, None
        held = {name for name in _BUTTONS if buttons[layout.buttons[name]]}
        pressed, self._pressed = held - self._pressed, held
        sticks = [float(axes[layout.axes[field]]) for field in _STICKS]
        directive = self._steer(sticks, "deadman" in held, now) or withdrawal
        if not self._driving or any(map(self._settings.deflection, sticks)):
            pressed.discard("engage")
        verb = next((verb for verb in ("stop", "disengage", "engage") if verb in pressed), None)
        if verb in ("stop", "disengage"):
            directive = self._disarm("") or withdrawal or directive
        return directive, verb

    def _steer(self, sticks: list[float], deadman: bool, now: float) -> Directive | None:
        if not all(map(math.isfinite, sticks)):
            return self._disarm("the sticks are not finite")
        deflections = list(map(self._settings.deflection, sticks))
        if sticks != self._sticks or not any(deflections):
            self._sticks, self._changed = sticks, now
        if not deadman:
            self._armed |= not any(deflections)
            return self._release()
        if not self._armed or now - self._changed > STUCK_SECONDS:
            return self._disarm("let go of the deadman and centre the sticks to drive")
        fields = self._settings.travel(*sticks[:3]) | self._settings.posture(sticks[3])
        self._driving = True
        return Directive.holding(fields, JOYSTICK, TOP_PRIORITY)
