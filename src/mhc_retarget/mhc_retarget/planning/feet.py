"""Where Digit's soles go: footprints that stay put and keep apart, and the swings between them."""

from dataclasses import dataclass

import numpy as np

from mhc_core.pose import DT
from mhc_retarget.human import Human
from mhc_retarget.planning.steps import find_stance
from mhc_retarget.signals import ease, envelope, planar, smooth, spans, unit

LEFTWARD = np.array([1, -1])
_MIN_WIDTH, _MAX_WIDTH = 0.15, 0.9  # between the middles of the soles, across the pelvis
_MAX_STRIDE = 0.66  # along it: a trailing sole stays flat, and its ankle has a stop
_MAX_TWIST = 0.45  # rad between a foot and the pelvis
_TOE_IN, _TOE_OUT = 0.95, 0.7  # rad between the feet
_HOCK = 0.28  # how far behind the sole the leg bends: toes that turn out bring the hocks together
_OUTLINE = np.linspace(-_HOCK, 0.11, 9)  # a leg seen from above, along its foot
_LEG_GAP = 0.135  # between two such outlines
_MIN_LIFT, MAX_LIFT = 0.05, 0.3
_LIFT_SECONDS, _JOIN_SECONDS = 0.14, 0.25


@dataclass(frozen=True)
class Feet:
    """Each array is (frames, 2), for the left and the right sole. Soles stay level."""

    place: np.ndarray  # of the middle, as x + iy
    yaw: np.ndarray
    lift: np.ndarray
    stance: np.ndarray


def _within_stride(gap: np.ndarray) -> np.ndarray:
    """The gap between the soles, as forward + i leftward, shrunk to what the legs can span."""
    return gap / np.cbrt(abs(gap.real / _MAX_STRIDE) ** 3 + abs(gap.imag / _MAX_WIDTH) ** 3).clip(1)


def _wanted(human: Human) -> tuple[np.ndarray, np.ndarray]:
    """The human's foot places and yaws, uncrossed and untwisted to suit Digit's legs."""
    heading = smooth(human.heading, 0.1)[:, None]
    forward = np.exp(1j * heading)
    place = smooth(planar(human["ankle"] + human["toe"]) / 2, 0.02)
    gap = (place[:, :1] - place[:, 1:]) / forward
    allowed = _within_stride(gap.real + 1j * gap.imag.clip(_MIN_WIDTH))
    place = place + smooth(allowed - gap, 0.08) / 2 * LEFTWARD * forward
    # A foot on tiptoe points nowhere, and then follows the pelvis.
    pointing = planar(unit(human["toe"] - human["ankle"])) / forward
    twist = np.angle(pointing + 0.6).clip(-_MAX_TWIST, _MAX_TWIST)
    splay = (twist[:, :1] - twist[:, 1:]).clip(
        0, ((allowed.imag - _LEG_GAP) / 2 / _HOCK).clip(0, 0.4)
    )
    twist = twist.mean(axis=1, keepdims=True) + splay / 2 * LEFTWARD
    return place, smooth(heading + twist, 0.06)


def _untwisted(yaw: np.ndarray, foot: int) -> np.ndarray:
    """This foot's yaw, as near as the hips allow to (..., 2) `yaw`."""
    other, outwards = yaw[..., 1 - foot], LEFTWARD[foot]
    return other + outwards * (outwards * (yaw[..., foot] - other)).clip(-_TOE_IN, _TOE_OUT)


def _sidestep(place: np.ndarray, yaw: np.ndarray, foot: int) -> tuple[np.ndarray, np.ndarray]:
    """How far this foot must move for the legs to be clear and uncrossed, and which way."""
    forward = np.exp(1j * yaw.mean(axis=-1))
    legs = (place[..., None] + _OUTLINE * np.exp(1j * yaw)[..., None]) / forward[..., None, None]
    gaps = legs[..., 0, :, None] - legs[..., 1, None, :]
    needed = np.sqrt((_LEG_GAP**2 - gaps.real**2).clip(0)) - (np.abs(gaps.real) - _LEG_GAP).clip(0)
    return (needed - gaps.imag).max(axis=(-2, -1)).clip(0), 1j * forward * LEFTWARD[foot]


def _airborne(start: int, stop: int, frames: int, seconds: float) -> np.ndarray:
    """Rises from 0 to 1 over `seconds` after lift-off, and falls likewise before touchdown."""
    now = np.arange(start, stop)
    rise = ease((now - start + 1) * DT / seconds) if start else 1.0
    fall = ease((stop - now) * DT / seconds) if stop < frames else 1.0
    return np.ones(len(now)) * rise * fall


def _join(path: np.ndarray, wanted: np.ndarray, start: int, stop: int) -> None:
    """Make `path[start:stop]` go from rest on one footprint to the next, shaped as `wanted`."""
    ends, phase = [max(start - 1, 0), min(stop, len(path) - 1)], np.linspace(0, 1, stop - start)
    moved = path[ends] - wanted[ends]
    moved = moved[[0 if start else 1, 1 if stop < len(path) else 0]]
    shape = wanted[start:stop] + np.interp(phase, (0, 1), moved)
    direct = np.interp(ease(phase), (0, 1), wanted[ends] + moved)
    freedom = _airborne(start, stop, len(path), _JOIN_SECONDS)
    path[start:stop] = direct + freedom * smooth(shape - direct, 0.04)


def _plant(place: np.ndarray, yaw: np.ndarray, stance: np.ndarray) -> None:
    """Give each stance one footprint, which the hips can reach from the other foot's."""
    prints = sorted((*span, foot) for foot in range(2) for span in spans(stance[:, foot]))
    for start, stop, foot in prints:
        place[start:stop, foot] = place[start:stop, foot].mean()
        yaw[start:stop, foot] = yaw[start:stop, foot].mean()
    for start, stop, foot in prints:
        yaw[start:stop, foot] = _untwisted(yaw[start], foot)
        distance, outwards = _sidestep(place[start], yaw[start], foot)
        other = place[start, 1 - foot]
        gap = (place[start, foot] - other) / outwards + distance
        place[start:stop, foot] = other + _within_stride(gap / 1j) * 1j * outwards


def lay_feet(place: np.ndarray, yaw: np.ndarray, raised: np.ndarray, stance: np.ndarray) -> Feet:
    """The nearest that Digit's soles can come to these paths, given when they are planted."""
    feet = Feet(place.copy(), yaw.copy(), np.zeros(stance.shape), stance)
    _plant(feet.place, feet.yaw, stance)
    for foot in range(2):
        for start, stop in spans(~stance[:, foot]):
            swing, clear = slice(start, stop), _airborne(start, stop, len(place), _LIFT_SECONDS)
            _join(feet.yaw[:, foot], yaw[:, foot], start, stop)
            _join(feet.place[:, foot], place[:, foot], start, stop)
            excess = smooth(_untwisted(feet.yaw[swing], foot) - feet.yaw[swing, foot], 0.04)
            feet.yaw[swing, foot] += excess * clear
            distance, outwards = _sidestep(feet.place[swing], feet.yaw[swing], foot)
            feet.place[swing, foot] += envelope(distance, 0.05) * clear * outwards
            height = raised[swing, foot].clip(_MIN_LIFT, MAX_LIFT)
            feet.lift[swing, foot] = smooth(height, 0.06) * clear
    return feet


def plan_feet(human: Human) -> Feet:
    place, yaw = _wanted(human)
    raised = smooth(human.foot_lift, 0.04)
    raised -= raised.min(axis=1, keepdims=True)
    return lay_feet(place, yaw, raised, find_stance(place, yaw, raised, planar(human.centre)))
