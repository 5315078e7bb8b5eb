"""What Digit should do in each frame, in terms of its own body."""

from dataclasses import dataclass

import numpy as np

from mhc_core.rotations import attitude_matrix
from mhc_retarget.planning.arms import ArmGuide, arm_guide
from mhc_retarget.planning.balance import plan_centre
from mhc_retarget.planning.feet import Feet
from mhc_retarget.signals import envelope, planar

MIN_HEIGHT, MAX_HEIGHT = 0.64, 1.0
ARM_LENGTH, UPPER_ARM_LENGTH = 0.70, 0.35
_HIPS = np.array([(-0.045, 0.1, -0.118), (-0.045, -0.1, -0.118)])  # where the legs swing from
_UPPER_BODY = np.array([0, 0, 0.1])  # how leaning moves the centre of mass away from the base
_LEG_REACH = 0.95  # from there to the sole, with the knee well short of its stop


@dataclass(frozen=True)
class Goals:
    """Arrays over frames, in the world."""

    feet: Feet
    centre: np.ndarray  # of mass, as x + iy
    height: np.ndarray
    attitude: np.ndarray  # roll, pitch, unwrapped yaw
    hands: np.ndarray  # (frames, 2, 3), from the shoulders
    elbows: np.ndarray  # likewise
    arms: ArmGuide


def _within_reach(
    height: np.ndarray, attitude: np.ndarray, centre: np.ndarray, feet: Feet
) -> np.ndarray:
    """`height`, lowered in good time for long strides and raised for a foot that must be lifted."""
    torso = attitude_matrix(attitude)
    hips = _HIPS @ torso.transpose(0, 2, 1)
    base = centre - planar(torso @ _UPPER_BODY)
    spread = np.abs(base[:, None] + planar(hips) - feet.place)
    highest = (np.sqrt((_LEG_REACH**2 - spread**2).clip(0)) + feet.lift - hips[..., 2]).min(axis=1)
    lowest = MIN_HEIGHT + 0.1 * ~feet.stance.all(axis=1)
    height = height + envelope((lowest - height).clip(0), 0.15)
    return height - envelope((height - highest).clip(0), 0.1)


def _centre_height(height: np.ndarray, attitude: np.ndarray) -> np.ndarray:
    """Roughly how high Digit's centre of mass is, from the height and attitude of its base."""
    return 0.87 * height + 0.15 * np.cos(attitude[:, 0]) * np.cos(attitude[:, 1]) - 0.06


def plan_goals(
    feet: Feet,
    centre: np.ndarray,
    height: np.ndarray,
    attitude: np.ndarray,
    hands: np.ndarray,
    elbows: np.ndarray,
) -> Goals:
    """Goals near these wishes, balanced and within the legs' reach."""
    guess = _within_reach(height, attitude, centre, feet)
    balanced = plan_centre(centre, _centre_height(guess, attitude), feet)
    height = _within_reach(guess, attitude, balanced, feet)
    if np.abs(height - guess).max() > 0.005:  # each depends a little on the other
        balanced = plan_centre(centre, _centre_height(height, attitude), feet)
    torso = attitude_matrix(attitude)
    guide = arm_guide(hands @ torso, elbows @ torso)
    return Goals(feet, balanced, height, attitude, hands, elbows, guide)
