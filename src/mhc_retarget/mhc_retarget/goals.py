"""What Digit should do in each frame, in terms of its own body."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from mhc_core import digit
from mhc_core.kinematics import attitude_matrix
from mhc_core.pose import MAX_PITCH, MAX_ROLL
from mhc_retarget.arms import arm_guide
from mhc_retarget.balance import plan_centre
from mhc_retarget.feet import Feet, plan_feet
from mhc_retarget.human import ANKLE_HEIGHT, LEG_LENGTH, Human
from mhc_retarget.signals import envelope, planar, smooth, unit

MIN_HEIGHT, MAX_HEIGHT = 0.64, 1.0
ARM_LENGTH, UPPER_ARM_LENGTH = 0.70, 0.35
_HIPS = np.array([(-0.045, 0.1, -0.118), (-0.045, -0.1, -0.118)])  # where the legs swing from
_UPPER_BODY = np.array([0, 0, 0.1])  # how leaning moves the centre of mass away from the base
_LEG_REACH = 0.95  # from there to the sole, with the knee well short of its stop
_MAX_WAIST = 0.5  # rad of yaw between the torso and a foot: the hips do a waist's work


@dataclass(frozen=True)
class Goals:
    """Arrays over frames, in the world."""

    feet: Feet
    centre: np.ndarray  # of mass, as x + iy
    height: np.ndarray
    attitude: np.ndarray  # roll, pitch, unwrapped yaw
    hands: np.ndarray  # (frames, 2, 3), from the shoulders
    elbows: np.ndarray  # likewise
    arm_angles: np.ndarray  # (frames, 8), roughly

    def __len__(self) -> int:
        return len(self.height)


def _attitude(human: Human, feet: Feet) -> np.ndarray:
    """The torso lies along the spine, and faces between the shoulders and the hips."""
    spine = smooth(unit(human.middle("shoulder") - human.middle("hip")), 0.04)
    facing = planar(human.across("shoulder") + human.across("hip")) / 1j
    yaw = human.heading + np.angle(facing / np.exp(1j * human.heading))
    yaw = yaw.clip(feet.yaw.max(axis=1) - _MAX_WAIST, feet.yaw.min(axis=1) + _MAX_WAIST)
    yaw = smooth(yaw, 0.06)
    forward, left, up = Rotation.from_euler("z", -yaw[:, None]).apply(spine).T
    roll = np.arctan2(-left, np.hypot(forward, up)).clip(-MAX_ROLL, MAX_ROLL)
    pitch = np.arctan2(forward, up).clip(-MAX_PITCH, MAX_PITCH)
    return np.column_stack([smooth(roll, 0.03), smooth(pitch, 0.03), yaw])


def _height(human: Human) -> np.ndarray:
    """The base drops as far below an easy stand as the pelvis does below straight legs."""
    ground = (human.foot_lift.min(axis=1) - 0.03).clip(0)  # jumps and stairs are flattened
    drop = LEG_LENGTH + ANKLE_HEIGHT + ground - human.middle("hip")[:, 2]
    return smooth((digit.STAND_HEIGHT - drop).clip(MIN_HEIGHT, MAX_HEIGHT), 0.06)


def within_reach(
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


def centre_height(height: np.ndarray, attitude: np.ndarray) -> np.ndarray:
    """Roughly how high Digit's centre of mass is, from the height and attitude of its base."""
    return 0.87 * height + 0.15 * np.cos(attitude[:, 0]) * np.cos(attitude[:, 1]) - 0.06


def goals_of(human: Human) -> Goals:
    feet = plan_feet(human)
    attitude, height = _attitude(human, feet), _height(human)
    centre = planar(human.centre)
    for _ in range(2):  # each depends a little on the other
        height = within_reach(height, attitude, centre, feet)
        centre = plan_centre(planar(human.centre), centre_height(height, attitude), feet)
    scale = ARM_LENGTH / human.limb_length("shoulder", "elbow", "wrist")
    hands = smooth(human["wrist"] - human["shoulder"], 0.02) * scale
    elbows = smooth(unit(human["elbow"] - human["shoulder"]), 0.02) * UPPER_ARM_LENGTH
    torso = attitude_matrix(attitude)
    guide = arm_guide(hands @ torso, elbows @ torso)
    return Goals(feet, centre, height, attitude, hands, elbows, guide)
