"""Digit's tree of tf frames: odom, base_link, base_footprint, and a frame for each link."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from mhc_core import digit, rotations
from mhc_core.robot import Report, kinematics
from mhc_ros import messages
from mhc_ros.topics import BASE_FRAME, FOOTPRINT_FRAME, ODOM_FRAME

_MEASURED = (*digit.MOTORS, *digit.JOINTS)
_LINKS = [digit.LINKS[name] for name in _MEASURED]
_AT_ZERO = np.array([rotations.matrix_quaternion(link.rotation) for link in _LINKS])
_AXES = np.array([(0, 0, link.joint.axis) for link in _LINKS])
_HANDS_AND_SOLES = [digit.SITES[f"{s}_{part}"] for part in ("hand", "sole") for s in digit.SIDES]


def _frame_of(link: str) -> str:
    return BASE_FRAME if link == digit.BASE.name else link


def fixed_transforms() -> list[TransformStamped]:
    return [
        messages.transform(
            _frame_of(site.link),
            site.name,
            site.position,
            rotations.matrix_quaternion(site.rotation),
        )
        for site in _HANDS_AND_SOLES
    ]


def _footprint(orientation: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In base_link: level, facing the base's way, between the soles and as low as the lower."""
    base = kinematics.Frame(np.zeros(3), rotations.quaternion_matrix(orientation))
    links = kinematics.link_frames(dict(zip(_MEASURED, angles, strict=True)), base)
    soles = np.array([kinematics.site_frame(links, f"{s}_sole").position for s in digit.SIDES])
    between = np.append(soles[:, :2].mean(axis=0), soles[:, 2].min())
    heading = rotations.spin(rotations.Z, rotations.matrix_attitude(base.rotation)[2])
    return between @ base.rotation, rotations.matrix_quaternion(base.rotation.T @ heading)


class MovingFrames:
    """Fills in the same message each time, since building one takes longer than the rest."""

    def __init__(self) -> None:
        self._links = [
            messages.transform(_frame_of(link.parent), link.name, link.position, at_zero)
            for link, at_zero in zip(_LINKS, _AT_ZERO, strict=True)
        ]

    def __call__(self, report: Report, stamp: Time) -> TFMessage:
        sensors = report.state.sensors
        orientation = sensors["orientation"]
        angles = np.concatenate([sensors["motor_position"], sensors["joint_position"]])
        turns = rotations.multiply(_AT_ZERO, rotations.vector_quaternion(_AXES * angles[:, None]))
        for link, wxyz in zip(self._links, turns.tolist(), strict=True):
            turn = link.transform.rotation
            turn.w, turn.x, turn.y, turn.z = wxyz
        transforms = [
            messages.transform(ODOM_FRAME, BASE_FRAME, report.state.position, orientation),
            messages.transform(BASE_FRAME, FOOTPRINT_FRAME, *_footprint(orientation, angles)),
            *self._links,
        ]
        for transform in transforms:
            transform.header.stamp = stamp
        return TFMessage(transforms=transforms)
