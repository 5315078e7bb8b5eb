"""How to squat and lean so that the hands get to their points."""

from typing import NamedTuple

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import arm_ik
from mhc_core.skills.body import MIRROR

UPRIGHT = pose.REST[pose.POSTURE]

_COMFORTABLE, _CRAMPED = 0.64, 0.3  # m from a shoulder to its hand
_STRAIN = 0.02  # m beyond those that cost as much as an awkward posture
_AWKWARD = np.array([0.25, 0.7, 0.3])  # roll, pitch, crouch
_ARMS_MASS = 1.6  # kg at the hands that would move the centre of mass as the arms do
_SWAYING_MASS = 0.8 * digit.MASS  # the rest stays with the feet
_HIPS_BACK = 0.1  # m that the base gives way for each radian of lean
_HIPS_AHEAD = 0.02  # m of the feet, upright and with nothing held out

# Every posture that is tried: a roll, a height, and a share of the most pitch at that height.
_ROLLS, _SHARES, _DEPTHS = (
    axis.ravel()
    for axis in np.meshgrid(np.linspace(-1, 1, 5), np.linspace(0, 1, 11), np.linspace(0, 1, 25))
)
_MOST_ROLL, _LOWEST, _HIGHEST = 0.3, 0.53, digit.STAND_HEIGHT + 0.02


class Plan(NamedTuple):
    posture: np.ndarray  # roll, pitch, height
    stretch: float  # m from a shoulder to its point, for the arm that has farther to reach


def _most_pitch(height: np.ndarray, hips_back: float) -> np.ndarray:
    """With more, the hip motors are on their stops, and the robot tips forward."""
    return np.minimum(0.62 + 1.4 * (height - 0.6) - 1.8 * hips_back, 0.9)


def stretches(base: np.ndarray, rotation: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., 2) distances from the shoulders to the points."""
    shoulders = base[..., None, :] + (arm_ik.SHOULDER * MIRROR) @ rotation.swapaxes(-1, -2)
    return np.asarray(np.linalg.norm(points - shoulders, axis=-1))


def plan(points: np.ndarray, allowed: np.ndarray, load: float = 0.0, level: bool = False) -> Plan:
    """The easiest posture from which the hands get to `points`, or else come nearest.

    `points` (2, 3) are from the ground between the feet, in the heading frame, and NaN for a free
    hand. `allowed` is the lowest and the highest posture, `load` is in kg, and `level` is no roll.
    """
    low, high = allowed
    held_out = np.nansum(points[:, 0] - 0.25) / 2 * _ARMS_MASS + np.nanmean(points[:, 0]) * load
    hips_back = held_out / _SWAYING_MASS
    roll = (_ROLLS * _MOST_ROLL * (not level)).clip(low[0], high[0])
    height = np.interp(_DEPTHS, (0, 1), (min(_HIGHEST, high[2]), max(_LOWEST, low[2])))
    pitch = _SHARES * _most_pitch(height - 0.15 * np.abs(roll), hips_back).clip(0, high[1])
    postures = np.column_stack([roll, pitch, height])
    ahead = _HIPS_AHEAD - hips_back - _HIPS_BACK * pitch
    base = np.column_stack([ahead, _HIPS_BACK * roll, height])
    lengths = stretches(base, rotations.attitude_matrix(postures * (1, 1, 0)), points)
    strain = np.nansum((lengths - lengths.clip(_CRAMPED, _COMFORTABLE)) ** 2, axis=1)
    best = (strain / _STRAIN**2 + (((postures - UPRIGHT) / _AWKWARD) ** 2).sum(axis=1)).argmin()
    return Plan(postures[best], float(np.nanmax(lengths[best])))
