"""The left leg in closed form.

The Achilles rod keeps the tarsus parallel to the thigh, so in its own plane the leg is two links:
thigh and tarsus as one, and the shin. Tilt is the base's (roll, pitch). Ankles are relative to the
base, in the heading frame.
"""

import numpy as np
from torch import Tensor

from mhc_core import digit, kinematics
from mhc_training.agent.sides import constant, join, left_part, other

_ZERO = kinematics.link_frames({})
_SPLAY = float(np.radians(digit.LINKS["left_hip_roll"].euler[0]))
_HIP = np.array([_ZERO["left_hip_yaw"].position[0], _ZERO["left_hip_roll"].position[1], 0])
_PITCH_AXIS, _KNEE, _HOCK, _ANKLE = (
    (_ZERO[f"left_{name}"].position - _HIP) @ kinematics.spin(0, _SPLAY) @ [1j, 0, -1]
    for name in ("hip_pitch", "knee", "tarsus", "toe_pitch")
)  # complex numbers: down is real, forward imaginary
_LINKS = np.array([_KNEE - _PITCH_AXIS + _ANKLE - _HOCK, _HOCK - _KNEE])
_THIGH, _SHIN = np.abs(_LINKS).tolist()
_THIGH_BEARING, _SHIN_BEARING = np.angle(_LINKS).tolist()
_DROP = float(_PITCH_AXIS.real)
_SOLE = kinematics.site_frame(_ZERO, "left_sole")
_SOLE_PITCH = float(np.arcsin(_SOLE.rotation[0, 2]))
_TOE_ROLL_LEVER = float(_ZERO["left_toe_roll"].rotation[:, 2] @ _SOLE.rotation[:, 0])
ANKLE_HEIGHT = float((_ZERO["left_toe_roll"].position - _SOLE.position) @ _SOLE.rotation[:, 2])

# Hip roll, hip yaw, hip pitch and knee, to: splay, yaw, and the two links' bearings.
_TO_BEARINGS = constant([[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, -1], [0, 0, 0, 1]])
_BEARINGS = constant([_SPLAY, 0, _THIGH_BEARING, _SHIN_BEARING])
_ACROSS = constant([1, -1, 1])
_STRAIGHTEST = float(np.cos(_THIGH_BEARING - _SHIN_BEARING - 0.8))  # at a knee angle of 0.8

# Hip roll, hip yaw, hip pitch, knee, base roll and base pitch, to toe pitch and roll.
_LEVELLING = np.array([[0, 0, 1, 0, 0, 1], np.array([1, 0, 0, 0, -1, 0]) / _TOE_ROLL_LEVER])
_MOTORS_FROM_TOE = np.linalg.inv(digit.TOE_FROM_MOTORS)
_LEVEL_TOES = constant((_MOTORS_FROM_TOE @ _LEVELLING).T)
_LEVEL_TOES_AT_ZERO = constant(_MOTORS_FROM_TOE @ [_SOLE_PITCH, -_SPLAY / _TOE_ROLL_LEVER])

# The centre of mass is close to a fixed point of the torso plus a share of each ankle.
_ANKLE_SHARE = 0.07
_STAND = kinematics.link_frames(kinematics.joint_angles(digit.STAND))
_STAND_ANKLES = _STAND["left_toe_roll"].position + _STAND["right_toe_roll"].position
_MASS_POINT = constant((kinematics.centre_of_mass(_STAND) - _ANKLE_SHARE * _STAND_ANKLES) * [1, 0, 1])
_CARRIED = 0.93 * digit.MASS * digit.GRAVITY  # a leg does not carry its own lower half

STAND = left_part(digit.STAND)


def _turn(a: Tensor, b: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    return a * cos - b * sin, a * sin + b * cos


def ankle(angles: Tensor, tilt: Tensor) -> Tensor:
    """Where the first four leg `angles` put the ankle."""
    bearings = join(angles @ _TO_BEARINGS + _BEARINGS, tilt)
    cos_splay, cos_yaw, cos_thigh, cos_shin, cos_roll, cos_pitch = bearings.cos().split(1, -1)
    sin_splay, sin_yaw, sin_thigh, sin_shin, sin_roll, sin_pitch = bearings.sin().split(1, -1)
    ahead = _THIGH * sin_thigh + _SHIN * sin_shin
    z = -_THIGH * cos_thigh - _SHIN * cos_shin - _DROP
    y, z = _turn(-ahead * sin_yaw, z, cos_splay, sin_splay)
    y, z = _turn(y + float(_HIP[1]), z, cos_roll, sin_roll)
    z, x = _turn(z, ahead * cos_yaw + float(_HIP[0]), cos_pitch, sin_pitch)
    return join(x, y, z)


def _in_base_frame(points: Tensor, tilt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    (cos_roll, cos_pitch), (sin_roll, sin_pitch) = tilt.cos().split(1, -1), tilt.sin().split(1, -1)
    x, y, z = points.split(1, -1)
    x, z = _turn(x, z, cos_pitch, sin_pitch)
    z, y = _turn(z, y, cos_roll, sin_roll)
    return x, y, z


def reach(point: Tensor, hip_yaw: Tensor, tilt: Tensor) -> Tensor:
    """The four angles that put the ankle at `point`, or as near as the leg goes."""
    x, y, z = _in_base_frame(point, tilt)
    ahead, out, down = (x - float(_HIP[0])) / hip_yaw.cos(), y - float(_HIP[1]), (-z).clamp(min=0.05)
    aside = ahead * hip_yaw.sin()
    depth = (out * out + down * down - aside * aside).clamp(min=0.04).sqrt()
    hip_roll = _SPLAY - (out / down).atan() - (aside / depth).atan()
    depth = depth - _DROP
    cos_bend = (ahead * ahead + depth * depth - (_THIGH**2 + _SHIN**2)) / (2 * _THIGH * _SHIN)
    cos_bend = cos_bend.clamp(-0.95, _STRAIGHTEST)
    bend = cos_bend.acos()
    opening = np.pi / 2 - ((_THIGH / _SHIN + cos_bend) / bend.sin()).atan()
    hip_pitch = _THIGH_BEARING - (ahead / depth).atan() - opening
    return join(hip_roll, hip_yaw, hip_pitch, (_THIGH_BEARING - _SHIN_BEARING) - bend)


def level_toes(angles: Tensor, tilt: Tensor) -> Tensor:
    """The toe motor angles that keep the sole level."""
    return join(angles, tilt) @ _LEVEL_TOES + _LEVEL_TOES_AT_ZERO


def balance_point(tilt: Tensor) -> Tensor:
    """The x and y of the centre of mass when the feet are under it, to first order in the tilt."""
    x, _, z = (_MASS_POINT / (1 - 2 * _ANKLE_SHARE)).tolist()
    return tilt @ constant([[0, -z], [z, 0]]) + constant([x, 0])


def carrying_torque(angles: Tensor, ankles: Tensor, tilt: Tensor) -> Tensor:
    """The four torques with which this leg alone would hold the robot up.

    The force is aimed from the ankle at the centre of mass, so that it does not tip the torso.
    """
    from_base = _ANKLE_SHARE * (ankles + other(ankles) * _ACROSS) - ankles
    aim = join(*_in_base_frame(from_base, tilt)) + _MASS_POINT
    rise = (from_base[..., 2:] + _MASS_POINT[2]).clamp(min=0.3)
    force_x, force_y, force_z = (aim * (_CARRIED / rise)).split(1, -1)
    bearings = angles @ _TO_BEARINGS + _BEARINGS
    cos_splay, cos_yaw, cos_thigh, cos_shin = bearings.cos().split(1, -1)
    sin_splay, sin_yaw, sin_thigh, sin_shin = bearings.sin().split(1, -1)
    ahead, down = _THIGH * sin_thigh + _SHIN * sin_shin, _THIGH * cos_thigh + _SHIN * cos_shin
    force_z, force_y = _turn(force_z, force_y, cos_splay, sin_splay)
    along, across = _turn(force_x, force_y, cos_yaw, sin_yaw)
    return join(
        force_y * (down + _DROP) - force_z * ahead * sin_yaw,
        across * ahead,
        along * down + force_z * ahead,
        -_SHIN * (along * cos_shin + force_z * sin_shin),
    )
