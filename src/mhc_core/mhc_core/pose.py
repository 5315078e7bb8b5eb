"""The 46 fields of a pose, by name and by index."""

from collections.abc import Iterable

import numpy as np

from mhc_core import digit
from mhc_core.errors import MhcError

RATE_HZ = 50
DT = 1 / RATE_HZ

ROOT_FIELDS = ("vx", "vy", "turn_rate", "roll", "pitch", "height")
FIELDS = (*digit.MOTORS, *(f"{motor}_velocity" for motor in digit.MOTORS), *ROOT_FIELDS)
SIZE = len(FIELDS)
INDEX = {name: index for index, name in enumerate(FIELDS)}

ANGLES, SPEEDS, ROOT = slice(0, 20), slice(20, 40), slice(40, 46)
TRAVEL = slice(INDEX["vx"], INDEX["roll"])  # vx, vy, turn rate
POSTURE = slice(INDEX["roll"], SIZE)  # roll, pitch, height
LEAN = slice(INDEX["roll"], INDEX["height"])  # roll, pitch

MAX_TURN_RATE, MAX_ROLL, MAX_PITCH = 6.0, 0.7, 1.2

# What the robot does when left to its own choice.
REST = np.concatenate([digit.STAND, np.zeros(25), [digit.STAND_HEIGHT]])


def indices(names: Iterable[str]) -> list[int]:
    try:
        return [INDEX[name] for name in names]
    except KeyError as error:
        raise MhcError(f"unknown field {error}; valid fields: {', '.join(FIELDS)}") from None


def mask_of(names: Iterable[str]) -> np.ndarray:
    mask = np.zeros(SIZE, bool)
    mask[indices(names)] = True
    return mask


LIMBS = {
    f"{side}_{limb}": mask_of(f"{side}_{name}{end}" for name in motors for end in ("", "_velocity"))
    for side in digit.SIDES
    for limb, motors in (("leg", digit.LEG), ("arm", digit.ARM))
}
ARMS = LIMBS["left_arm"] | LIMBS["right_arm"]
LEGS = LIMBS["left_leg"] | LIMBS["right_leg"]
ROOT_MASK, TRAVEL_MASK = mask_of(ROOT_FIELDS), mask_of(FIELDS[TRAVEL])


def _opposite(name: str) -> str:
    side, _, rest = name.partition("_")
    return {"left": f"right_{rest}", "right": f"left_{rest}"}.get(side, name)


MIRROR_ORDER = np.array(indices(map(_opposite, FIELDS)))
MIRROR_SIGN = np.where(mask_of(("vx", "pitch", "height")), 1, -1).astype(np.float32)


def mirror(pose: np.ndarray) -> np.ndarray:
    return pose[..., MIRROR_ORDER] * MIRROR_SIGN


def root_path(pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The base's (frames, 2) position and (frames,) heading along `pose`, both starting at 0."""
    vx, vy, turn = pose[:, TRAVEL].T.astype(float) * DT
    heading = np.cumsum(turn) - turn
    moves = (vx + 1j * vy) * np.exp(1j * heading)
    path = np.cumsum(moves) - moves
    return np.column_stack([path.real, path.imag]), heading


def from_motion(motors: np.ndarray, position: np.ndarray, attitude: np.ndarray) -> np.ndarray:
    """Poses from two or more 50 Hz frames of motor angles, base position and roll, pitch, yaw."""
    heading = np.unwrap(attitude[:, 2])
    moves = np.diff(position[:, 0] + 1j * position[:, 1]) * np.exp(-1j * heading[:-1])
    travel = np.column_stack([moves.real, moves.imag, np.diff(heading)]) / DT
    speeds = np.gradient(motors, DT, axis=0)
    return np.column_stack(
        [motors, speeds, np.vstack([travel, travel[-1]]), attitude[:, :2], position[:, 2]]
    )
