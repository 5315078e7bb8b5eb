"""Reads whichever gamepad is in use, through SDL, however often pads come and go."""

import warnings
from typing import Any, NamedTuple

from mhc_core.errors import MhcError
from mhc_teleop.gamepad.joystick import load_layout

with warnings.catch_warnings(action="ignore"):  # it announces where it found its library
    import sdl2

_STOP = load_layout("game_controller").buttons["stop"]


class Reading(NamedTuple):
    """As ROS's `game_controller_node` has it."""

    pad: str  # another for each time that a pad is plugged in
    axes: list[float]
    buttons: list[int]


def _read(number: int, pad: Any) -> Reading:
    axes = (sdl2.SDL_GameControllerGetAxis(pad, i) for i in range(sdl2.SDL_CONTROLLER_AXIS_MAX))
    buttons = range(sdl2.SDL_CONTROLLER_BUTTON_MAX)
    return Reading(
        f"pad_{number}",
        [max(min(-value / 32767, 1.0), -1.0) for value in axes],
        [sdl2.SDL_GameControllerGetButton(pad, i) for i in buttons],
    )


class Pads:
    """A pad takes over by a press while the one in use has no button down. Any pad can stop."""

    def __init__(self) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        sdl2.SDL_SetHint(sdl2.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")
        if sdl2.SDL_Init(sdl2.SDL_INIT_GAMECONTROLLER):
            raise MhcError(f"cannot read gamepads: {sdl2.SDL_GetError().decode()}")
        self._open: dict[int, Any] = {}  # by SDL's number for the connection
        self._in_use = -1

    def _refresh(self) -> None:
        sdl2.SDL_PumpEvents()
        sdl2.SDL_FlushEvents(sdl2.SDL_FIRSTEVENT, sdl2.SDL_LASTEVENT)
        for number, pad in list(self._open.items()):
            if not sdl2.SDL_GameControllerGetAttached(pad):
                sdl2.SDL_GameControllerClose(self._open.pop(number))
        for index in range(sdl2.SDL_NumJoysticks()):
            number = sdl2.SDL_JoystickGetDeviceInstanceID(index)
            if number not in self._open and (pad := sdl2.SDL_GameControllerOpen(index)):
                self._open[number] = pad

    def read(self) -> Reading | None:
        self._refresh()
        readings = {number: _read(number, pad) for number, pad in self._open.items()}
        if not readings:
            return None
        self._in_use = max(readings, key=lambda n: (any(readings[n].buttons), n == self._in_use))
        reading = readings[self._in_use]
        reading.buttons[_STOP] = max(other.buttons[_STOP] for other in readings.values())
        return reading

    def close(self) -> None:
        sdl2.SDL_Quit()
