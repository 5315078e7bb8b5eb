"""The keyframe file: a few postures at stated times, in TOML."""

from pathlib import Path
from typing import Any

import numpy as np

from mhc_core.digit import SIDES, STAND_HEIGHT
from mhc_core.errors import MhcError
from mhc_core.pose import MAX_PITCH, MAX_ROLL
from mhc_retarget.limits import MAX_SECONDS
from mhc_retarget.planning.feet import MAX_LIFT
from mhc_retarget.planning.goals import ARM_LENGTH, MAX_HEIGHT, MIN_HEIGHT
from mhc_retarget.readers.files import NotMotion, read_toml

_FAR, _MIN_INTERVAL, _MAX_KEYFRAMES = 1000, 0.1, 5000
_HAND = (-ARM_LENGTH,) * 3, (ARM_LENGTH,) * 3
_FOOT = (-_FAR, -_FAR, 0), (_FAR, _FAR, MAX_LIFT)
# Each field's value in an easy stand, and its least and greatest.
_FIELDS: dict[str, tuple[Any, Any, Any]] = {
    "time": (0, 0, MAX_SECONDS),
    "height": (STAND_HEIGHT, MIN_HEIGHT, MAX_HEIGHT),
    "roll": (0, -MAX_ROLL, MAX_ROLL),
    "pitch": (0, -MAX_PITCH, MAX_PITCH),
    "yaw": (0, -_FAR, _FAR),
    "left_hand": ((0.19, 0.12, -0.6), *_HAND),
    "right_hand": ((0.19, -0.12, -0.6), *_HAND),
    "left_foot": ((0, 0.14, 0), *_FOOT),
    "right_foot": ((0, -0.14, 0), *_FOOT),
    **{f"{side}_foot_yaw": (0, -_FAR, _FAR) for side in SIDES},
}


def _checked(name: str, value: Any) -> np.ndarray:
    if name not in _FIELDS:
        raise MhcError(f"unknown field {name!r}; valid fields: {', '.join(_FIELDS)}")
    rest, low, high = _FIELDS[name]
    if str(value).lower() == "rest":
        return np.array(rest, float)
    numbers = value if isinstance(value, list) else [value]
    if {type(n) for n in numbers} - {int, float} or np.shape(value) != np.shape(rest):
        wanted = "three numbers, [x, y, z]" if np.ndim(rest) else "a number"
        raise MhcError(f'{name} is {value!r}; it must be {wanted}, or "rest"')
    array = np.array(value, float)
    if not ((low <= array) & (array <= high)).all():
        raise MhcError(f"{name} is {value}; it must be from {low} to {high}")
    return array


def read_keyframes(path: Path) -> dict[str, np.ndarray]:
    """Each field's value at each keyframe. One that is left out stays as it was."""
    document = read_toml(path)
    if (tables := document.pop("keyframe", None)) is None:
        raise NotMotion("not keyframes: it has no [[keyframe]] tables")
    if document or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise MhcError("a keyframe file holds [[keyframe]] tables, and nothing else")
    if not 2 <= len(tables) <= _MAX_KEYFRAMES:
        raise MhcError(f"it has {len(tables)} keyframes, not 2 to {_MAX_KEYFRAMES}")
    rows = [{name: np.array(rest, float) for name, (rest, *_) in _FIELDS.items()}]
    for number, table in enumerate(tables, 1):
        try:
            rows.append(rows[-1] | {name: _checked(name, value) for name, value in table.items()})
            if number > 1 and rows[-1]["time"] - rows[-2]["time"] < _MIN_INTERVAL - 1e-9:
                raise MhcError(f"its time must be at least {_MIN_INTERVAL} s after the last one's")
        except MhcError as error:
            raise MhcError(f"keyframe {number}: {error}") from None
    if rows[1]["time"]:  # the motion starts in the first posture, and holds it until then
        rows.insert(1, rows[1] | {"time": np.array(0.0)})
    return {name: np.array([row[name] for row in rows[1:]]) for name in _FIELDS}
