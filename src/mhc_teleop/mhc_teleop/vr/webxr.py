"""Serves the WebXR page, and turns what it sends into ROS axes."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from websockets.sync.server import ServerConnection

from mhc_core import digit
from mhc_core.settings import setting
from mhc_teleop.web.server import PageServer

PARTS = ("head", "left_hand", "right_hand")

# Of the xr-standard gamepad, which defines the first four. Controllers with more add these two.
_GRIP, _TOUCHPAD, _STICK_CLICK, _LOWER_BUTTON, _UPPER_BUTTON = range(1, 6)
_STICK = slice(2, 4)


@dataclass(frozen=True)
class Reading:
    poses: dict[str, tuple[np.ndarray, np.ndarray]]  # the tracked parts: position, and w x y z
    axes: list[float]
    buttons: list[int]


def _controls(pad: dict[str, Any]) -> tuple[bool, bool, bool]:
    """Grip, rest and stop. A controller with no button to spare for the stop cannot drive."""
    down = pad["buttons"]
    present = [_UPPER_BUTTON, *[_TOUCHPAD] * bool(pad.get("touchpad")), _STICK_CLICK, _LOWER_BUTTON]
    present = [button for button in present if button < len(down)]
    if not present:
        return False, False, False
    stop, *others = present
    return bool(down[_GRIP]), bool(others and down[others[-1]]), bool(down[stop])


def parse(text: str | bytes) -> Reading:
    """WebXR has x right, y up and -z forward, and its sticks read +1 right and -1 forward."""
    message, poses = json.loads(text), {}
    for part in PARTS:
        if message.get(part):
            x, y, z, qx, qy, qz, qw = map(float, message[part])
            poses[part] = np.array([-z, -x, y]), np.array([qw, -qz, -qx, qy])
    pads = [message.get(f"{side}_pad") or {"axes": [], "buttons": []} for side in digit.SIDES]
    axes = [-float(value) for pad in pads for value in [*pad["axes"], 0, 0, 0, 0][_STICK]]
    grips, rests, stops = zip(*map(_controls, pads), strict=True)
    return Reading(poses, axes, list(map(int, [*grips, any(rests), any(stops)])))


@dataclass(frozen=True)
class Listener:
    host: str = setting("127.0.0.1", "The address to serve the page on")
    port: int = setting(8091, "The page's port", (0, 65535))
    certificate: str = setting("", "A PEM file with its key: WebXR needs HTTPS, but on localhost")


def serve_headset(listener: Listener, on_reading: Callable[[Reading], None]) -> PageServer:
    """One headset at a time."""
    in_use = threading.Lock()

    def session(connection: ServerConnection) -> None:
        if not in_use.acquire(blocking=False):
            connection.close(1008, "Another headset is connected.")
            return
        try:
            for text in connection:
                on_reading(parse(text))
        finally:
            in_use.release()

    return PageServer("headset.html", session, listener.port, listener.host, listener.certificate)
