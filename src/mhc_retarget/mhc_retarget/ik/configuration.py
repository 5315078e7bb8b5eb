"""The coordinates of Digit's Drake model: which is which, and how far and fast each may go."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from mhc_core import digit
from mhc_core.digit import LINKS, SIDES
from mhc_core.pose import DT, MAX_PITCH, MAX_ROLL, MAX_TURN_RATE
from mhc_core.robot.kinematics import joint_angles
from mhc_retarget.ik.plant import digit_plant
from mhc_retarget.planning.goals import MAX_HEIGHT

# A policy needs room to correct its errors.
_STOP_MARGIN, _KNEE_MARGIN, _SPEED_SHARE = 0.06, 0.12, 0.95


def coordinates(names: Sequence[str]) -> np.ndarray:
    """Where these joints' angles are in a configuration."""
    return np.array([digit_plant().GetJointByName(name).position_start() for name in names])


# The floating base comes first in a configuration.
ATTITUDE, POSITION, BASE = slice(0, 3), slice(3, 6), slice(0, 6)
HEIGHT = POSITION.stop - 1
JOINTS = [name for name, link in LINKS.items() if link.parent and not link.joint.stiffness]
MOTORS = coordinates(digit.MOTORS)
ARMS = coordinates([f"{side}_{name}" for side in SIDES for name in digit.ARM])
SIZE = digit_plant().num_positions()
LEGS = np.setdiff1d(coordinates(JOINTS), ARMS)

AT_REST = np.zeros(SIZE)
AT_REST[coordinates(JOINTS)] = itemgetter(*JOINTS)(joint_angles(digit.STAND))


def _limits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lowest and highest configuration, and the most that it may change in a frame."""
    plant = digit_plant()
    low = np.array(plant.GetPositionLowerLimits()) + _STOP_MARGIN
    high = np.array(plant.GetPositionUpperLimits()) - _STOP_MARGIN
    left_knee, right_knee = coordinates(["left_knee", "right_knee"])
    high[left_knee] -= _KNEE_MARGIN - _STOP_MARGIN
    low[right_knee] = -high[left_knee]
    high[ATTITUDE] = MAX_ROLL, MAX_PITCH, np.inf
    low[ATTITUDE], high[HEIGHT] = -high[ATTITUDE], MAX_HEIGHT
    speed = np.full(SIZE, 25.0)  # for the rest: fast enough never to matter
    speed[MOTORS], speed[ATTITUDE] = digit.MAX_SPEED, MAX_TURN_RATE
    return low, high, speed * _SPEED_SHARE * DT


LOW, HIGH, MAX_STEP = _limits()
