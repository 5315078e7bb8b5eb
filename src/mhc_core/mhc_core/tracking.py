"""How well a robot followed its targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhc_core import digit, pose
from mhc_core.clip import Clip
from mhc_core.robot import Status, kinematics

FIGURES = ("mpjpe_m", "angle_rad", "drift_m", "turn_rad", "tilt_rad", "height_m")

_LIMB_OF = {"hand": "arm", "elbow": "arm", "knee": "leg", "foot": "leg"}
_KEYPOINT_LIMBS = np.array(
    [
        pose.LIMBS[f"{side}_{_LIMB_OF[part]}"][pose.ANGLES]
        for side, part in (name.split("_") for name in kinematics.KEYPOINTS)
    ]
)


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else float("nan")


@dataclass(frozen=True)
class Trace:
    """One row a control step: the target, and the robot at the end of the step."""

    target: np.ndarray
    mask: np.ndarray
    angles: np.ndarray  # the motors, then the undriven joints
    position: np.ndarray
    attitude: np.ndarray

    @classmethod
    def of(cls, statuses: Sequence[Status]) -> "Trace":
        after = [status.state for status in statuses[1:]]
        return cls(
            np.array([status.target for status in statuses[:-1]]),
            np.array([status.mask for status in statuses[:-1]]),
            np.array([[*s.sensors["motor_position"], *s.sensors["joint_position"]] for s in after]),
            np.array([state.position for state in after]),
            kinematics.attitude_of(np.array([state.sensors["orientation"] for state in after])),
        )

    def rollout(self) -> Clip:
        """What the robot did, as a clip."""
        return Clip.of(pose.from_motion(self.angles[:, pose.ANGLES], self.position, self.attitude))

    def keypoint_errors(self) -> np.ndarray:
        """(steps, 8) in the torso frame; NaN where the keypoint's limb is not given whole."""
        actual = dict(zip(digit.MOTORS + digit.JOINTS, self.angles.T, strict=True))
        wanted = kinematics.joint_angles(
            np.where(self.mask, self.target, pose.REST)[:, pose.ANGLES]
        )
        here, there = (kinematics.keypoints(kinematics.link_frames(a)) for a in (actual, wanted))
        whole = (self.mask[:, None, pose.ANGLES] | ~_KEYPOINT_LIMBS).all(axis=2)
        return np.where(whole, np.linalg.norm(here - there, axis=2), np.nan)

    def _misses(self) -> np.ndarray:
        """Each second's miss in position and heading. Travel that is not given should be none."""
        given, legs = self.mask[:, pose.TRAVEL], self.mask[:, pose.LEGS]
        known = np.logical_or(given.all(axis=1), ~legs.any(axis=1))
        heading, misses = np.unwrap(self.attitude[:, 2]), []
        for start in range(0, len(heading) - pose.RATE_HZ - 1, pose.RATE_HZ):
            end = start + pose.RATE_HZ
            if known[start + 1 : end + 1].all():
                path, turn = pose.root_path((self.target * self.mask)[start + 1 : end + 2])
                moved = (self.position[end] - self.position[start]) @ kinematics.spin(
                    2, heading[start]
                )
                turned = heading[end] - heading[start]
                misses.append((np.linalg.norm(moved[:2] - path[-1]), abs(turned - turn[-1])))
        return np.reshape(misses, (-1, 2))

    def figures(self) -> dict[str, float]:
        """Means over what the mask selects; NaN where it selects nothing."""
        keypoints, misses = self.keypoint_errors(), self._misses()
        angles = np.abs(self.angles[:, pose.ANGLES] - self.target[:, pose.ANGLES])
        posture = np.column_stack([self.attitude[:, :2], self.position[:, 2]])
        posture, given = np.abs(posture - self.target[:, pose.POSTURE]), self.mask[:, pose.POSTURE]
        errors = (
            keypoints[~np.isnan(keypoints)],
            angles[self.mask[:, pose.ANGLES]],
            *misses.T,
            posture[:, :2][given[:, :2]],
            posture[:, 2][given[:, 2]],
        )
        return dict(zip(FIGURES, map(_mean, errors), strict=True))

    def summary(self) -> str:
        known = {name: value for name, value in self.figures().items() if not np.isnan(value)}
        return "  ".join(f"{name} {value:.3f}" for name, value in known.items())
