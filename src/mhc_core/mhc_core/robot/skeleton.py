"""The frames of all four limbs from motor angles, in few enough array operations for each step.

It takes the linkage as linear: the tarsus mirrors the knee, and the toe turns in step with its
motors. `kinematics` is exact, and much slower. Any leading axes are a batch.
"""

from itertools import pairwise

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import Sensors, kinematics

_ARM, _LEG = digit.ARM, (*digit.LEG[:4], "tarsus", "toe_pitch", "toe_roll")
_CHAINS = [[f"{side}_{name}" for name in limb] for limb in (_ARM, _LEG) for side in digit.SIDES]
_DEPTH, _LIMBS = len(_LEG), len(_CHAINS)

# Each link's place among the frames. The arms are padded to the legs' length with still joints.
PLACES = {
    name: depth * _LIMBS + limb
    for limb, chain in enumerate(_CHAINS)
    for depth, name in enumerate(chain)
}
COUNT = _DEPTH * _LIMBS

_ZERO = kinematics.link_frames({})
_ANKLES = slice(PLACES["left_toe_pitch"], PLACES["right_toe_pitch"] + 1)


def carrier(link: str) -> str:
    """The nearest link at or above this one that has a frame here, or the base."""
    return link if link in PLACES or link == "base" else carrier(digit.LINKS[link].parent)


def mount(link: str, on: str) -> np.ndarray:
    """The 4 x 4 transform from a link to another above it, with the joints between them at 0."""
    child, parent, transform = _ZERO[link], _ZERO[on], np.eye(4)
    transform[:3, :3] = parent.rotation.T @ child.rotation
    transform[:3, 3] = (child.position - parent.position) @ parent.rotation
    return transform


def _gearing() -> np.ndarray:
    """From the motors' angles to each frame's turn about its z axis."""
    motor = dict(zip(digit.MOTORS, np.eye(len(digit.MOTORS)), strict=True))
    for side in digit.SIDES:
        motor[f"{side}_tarsus"] = -motor[f"{side}_knee"]
        toes = motor[f"{side}_toe_a"], motor[f"{side}_toe_b"]
        motor[f"{side}_toe_pitch"], motor[f"{side}_toe_roll"] = digit.TOE_FROM_MOTORS @ toes
    gearing = np.zeros((len(digit.MOTORS), COUNT))
    for name, place in PLACES.items():
        gearing[:, place] = digit.LINKS[name].joint.axis * motor[name]
    return gearing


def _joints() -> np.ndarray:
    """Each joint's transform is a sum of three, times the cosine and sine of its turn, and 1."""
    parts = np.zeros((3, 4, 4))
    parts[0, :2, :2], parts[1, :2, :2], parts[2, 2:, 2:] = np.eye(2), [[0, -1], [1, 0]], np.eye(2)
    mounts = np.tile(np.eye(4), (COUNT, 1, 1))
    for name, place in PLACES.items():
        mounts[place] = mount(name, carrier(digit.LINKS[name].parent))
    return np.asarray(mounts[:, None] @ parts).reshape(COUNT, 3, 16)


GEARING = _gearing()
_JOINTS = _joints()
_AS_WAVES = np.kron(GEARING, [1, 1, 0]), np.tile([np.pi / 2, 0, np.pi / 2], COUNT)


def frames(angles: np.ndarray) -> np.ndarray:
    """(..., COUNT, 4, 4) transforms from each link to the base."""
    waves = np.sin(angles @ _AS_WAVES[0] + _AS_WAVES[1]).reshape(-1, COUNT, 3)
    chains = (waves.swapaxes(0, 1) @ _JOINTS).reshape(_DEPTH, -1, 4, 4)
    for parent, child in pairwise(chains):
        child[:] = parent @ child
    return chains.reshape(COUNT, -1, 4, 4).swapaxes(0, 1).reshape(*angles.shape[:-1], COUNT, 4, 4)


# Over the ground, less what the leaf springs give under the robot's weight.
_ANKLE_HEIGHT = digit.STAND_HEIGHT + frames(digit.STAND)[_ANKLES.start, 2, 3]


def feet(angles: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """(..., 2, 3) points on the ground under the ankles, from the base, in the heading frame."""
    roll, pitch = lean[..., 0], lean[..., 1]
    level = rotations.spin(rotations.X, -roll) @ rotations.spin(rotations.Y, -pitch)
    return np.asarray(frames(angles)[..., _ANKLES, :3, 3] @ level - (0, 0, _ANKLE_HEIGHT))


def measured_pose(sensors: Sensors) -> np.ndarray:
    """The robot's angles and posture, with no motion. Its height is over the lower foot."""
    angles = sensors["motor_position"]
    present = np.zeros((*angles.shape[:-1], pose.SIZE))
    lean = rotations.quaternion_attitude(sensors["orientation"])[..., :2]
    present[..., pose.ANGLES], present[..., pose.LEAN] = angles, lean
    present[..., pose.INDEX["height"]] = -feet(angles, lean)[..., 2].min(axis=-1)
    return present
