"""How well a robot followed its targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.clip import Clip
from mhc_core.robot import Status, kinematics

FIGURES = (
    "mpjpe_m",
    "angle_rad",
    "drift_m",
    "turn_rad",
    "tilt_rad",
    "height_m",
    "unlift_%",
    "stray_%",
)

LIFTED, PLANTED = 0.04, 0.01  # m of a sole above the lower one

_LIMB_OF = {"hand": "arm", "elbow": "arm", "knee": "leg", "foot": "leg"}
_KEYPOINT_LIMBS = np.array(
    [
        pose.LIMBS[f"{side}_{_LIMB_OF[part]}"][pose.ANGLES]
        for side, part in (name.split("_") for name in kinematics.KEYPOINTS)
    ]
)


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else float("nan")


def _sole_heights(angles: Mapping[str, np.ndarray], lean: np.ndarray) -> np.ndarray:
    """(steps, 2): each sole's lowest corner above the base, at (steps, 2) roll and pitch."""
    turn = rotations.attitude_matrix(np.pad(lean, ((0, 0), (0, 1))))
    frames = kinematics.link_frames(angles, kinematics.Frame(np.zeros(3), turn))
    return np.asarray(kinematics.sole_corners(frames)[..., 2].min(axis=2))


def _above_the_lower(heights: np.ndarray) -> np.ndarray:
    return np.asarray(heights - heights.min(axis=1, keepdims=True))


@dataclass(frozen=True)
class Trace:
    """One row a control step: the target, and the robot at the end of the step."""

    target: np.ndarray
    mask: np.ndarray
    angles: np.ndarray  # the motors, then the undriven joints
    position: np.ndarray
    attitude: np.ndarray
    feet_down: np.ndarray | None = None  # (steps, 2); without it the soles' heights tell
    ground: np.ndarray | float = 0.0  # its height under the robot

    @classmethod
    def of(cls, statuses: Sequence[Status]) -> "Trace":
        after = [status.state for status in statuses[1:]]
        trace = cls(
            np.array([status.target for status in statuses[:-1]]),
            np.array([status.mask for status in statuses[:-1]]),
            np.array([[*s.sensors["motor_position"], *s.sensors["joint_position"]] for s in after]),
            np.array([state.position for state in after]),
            rotations.quaternion_attitude(
                np.array([state.sensors["orientation"] for state in after])
            ),
        )
        return replace(trace, ground=trace.position[:, 2] + trace._soles.min(axis=1))

    @cached_property
    def _actual(self) -> dict[str, np.ndarray]:
        return dict(zip(digit.MOTORS + digit.JOINTS, self.angles.T, strict=True))

    @cached_property
    def _wanted(self) -> dict[str, np.ndarray]:
        return kinematics.joint_angles(np.where(self.mask, self.target, pose.REST)[:, pose.ANGLES])

    @property
    def _soles(self) -> np.ndarray:
        return _sole_heights(self._actual, self.attitude[:, :2])

    @cached_property
    def _asked_lift(self) -> np.ndarray:
        """(steps, 2); NaN unless both legs are given."""
        lean = (self.target * self.mask)[:, pose.POSTURE][:, :2]
        given = (self.mask | ~pose.LEGS)[:, pose.ANGLES].all(axis=1, keepdims=True)
        return np.where(given, _above_the_lower(_sole_heights(self._wanted, lean)), np.nan)

    def feet(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each foot is asked to be in the air, and whether it is: (steps, 2) each."""
        if self.feet_down is None:
            return self._asked_lift > LIFTED, _above_the_lower(self._soles) > PLANTED
        return self._asked_lift > LIFTED, ~self.feet_down

    @property
    def height(self) -> np.ndarray:
        return np.asarray(self.position[:, 2] - self.ground)

    def rollout(self) -> Clip:
        """What the robot did, as a clip."""
        position = np.column_stack([self.position[:, :2], self.height])
        return Clip.of(pose.from_motion(self.angles[:, pose.ANGLES], position, self.attitude))

    def keypoint_errors(self) -> np.ndarray:
        """(steps, 8) in the torso frame; NaN where the keypoint's limb is not given whole."""
        here, there = (
            kinematics.keypoints(kinematics.link_frames(a)) for a in (self._actual, self._wanted)
        )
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
                moved = (self.position[end] - self.position[start]) @ rotations.spin(
                    rotations.Z, heading[start]
                )
                turned = heading[end] - heading[start]
                misses.append((np.linalg.norm(moved[:2] - path[-1]), abs(turned - turn[-1])))
        return np.reshape(misses, (-1, 2))

    def figures(self) -> dict[str, float]:
        """Means over what the mask selects; NaN where it selects nothing."""
        keypoints, misses = self.keypoint_errors(), self._misses()
        angles = np.abs(self.angles[:, pose.ANGLES] - self.target[:, pose.ANGLES])
        posture = np.column_stack([self.attitude[:, :2], self.height])
        posture, given = np.abs(posture - self.target[:, pose.POSTURE]), self.mask[:, pose.POSTURE]
        asked_up, up = self.feet()
        errors = (
            keypoints[~np.isnan(keypoints)],
            angles[self.mask[:, pose.ANGLES]],
            *misses.T,
            posture[:, :2][given[:, :2]],
            posture[:, 2][given[:, 2]],
            100.0 * ~up[asked_up],
            100.0 * up[self._asked_lift < PLANTED],
        )
        return dict(zip(FIGURES, map(_mean, errors), strict=True))

    def summary(self) -> str:
        known = {name: value for name, value in self.figures().items() if not np.isnan(value)}
        return "  ".join(f"{name} {value:.3f}" for name, value in known.items())
