"""Where the robot is, from its odometry and its own sensors."""

import math
from functools import cached_property

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import Mode, Status, arm_ik, skeleton

MIRROR = np.array([[1, 1, 1], [1, -1, 1]])  # between each side's points and the left side's
ARM_SIGNS = np.array([[1], [-1]])  # likewise, for angles

_ARM_MOTORS = np.array([pose.indices(f"{s}_{name}" for name in digit.ARM) for s in digit.SIDES])
_STEADYING_SECONDS = 0.25  # over which the IMU's orientation outweighs its gyro
_LONGEST_GAP = 10  # steps between statuses, after which the past is no guide
_FASTEST = 5.0  # m/s; more than this is a reset, or a jump of the odometry


class Body:
    """One status, with the noise taken out by those before it."""

    def __init__(self, status: Status, before: "Body | None" = None) -> None:
        state = status.state
        self.status, self.position = status, np.array(state.position, float)
        self.engaged = state.mode == Mode.ENGAGED
        self.orientation = _unit(np.asarray(state.sensors["orientation"], float))
        self.spin = np.array(state.sensors["angular_velocity"], float)  # in the base frame
        self.velocity, self.elapsed, self._age = np.zeros(3), pose.DT, 0.0
        if before and 0 < (steps := state.sequence - before.status.state.sequence) < _LONGEST_GAP:
            self.elapsed = steps * pose.DT
            self._steady(before)
        self.time: float = before.time + self.elapsed if before else 0.0

    def _steady(self, before: "Body") -> None:
        elapsed = self.elapsed
        velocity = (self.position - before.position) / elapsed
        # A quaternion's rate is linear in it, which is exact enough for one step and quick.
        x, y, z = (self.spin + before.spin) * elapsed / 4
        turn = [[1, -x, -y, -z], [x, 1, z, -y], [y, -z, 1, x], [z, y, -x, 1]]
        expected = np.array(turn) @ before.orientation
        agreement = expected @ self.orientation
        if abs(agreement) > 0.995 and velocity @ velocity < _FASTEST**2:
            self._age = min(before._age + elapsed, _STEADYING_SECONDS)
            share = elapsed / (elapsed + self._age)
            blend = (1 - share) * expected + np.copysign(share, agreement) * self.orientation
            self.orientation = _unit(blend)
            self.velocity = velocity

    @cached_property
    def rotation(self) -> np.ndarray:
        return rotations.quaternion_matrix(self.orientation)

    @cached_property
    def attitude(self) -> np.ndarray:
        return rotations.quaternion_attitude(self.orientation)

    @property
    def yaw(self) -> float:
        return float(self.attitude[2])

    @cached_property
    def feet(self) -> np.ndarray:
        """The point of the ground between the ankles."""
        feet = skeleton.feet(self.status.state.sensors["motor_position"], self.attitude[:2])
        middle = (*feet[:, :2].mean(axis=0), feet[:, 2].min())
        return np.asarray(self.position + rotations.spin(rotations.Z, self.yaw) @ middle)

    @property
    def posture(self) -> np.ndarray:
        """Roll, pitch and height."""
        return np.append(self.attitude[:2], self.position[2] - self.feet[2])

    @property
    def travelling(self) -> bool:
        """Whether any source asks the robot to walk."""
        return bool(self.status.target[pose.TRAVEL].any())

    @cached_property
    def arms(self) -> np.ndarray:
        """The links of both arms, each as if it were the left one."""
        return arm_ik.left_links(as_left_arms(self.status.state.sensors["motor_position"]))

    def tips(self, tip: digit.Vector = arm_ik.HAND) -> np.ndarray:
        """(2, 3): that point of each forearm, in the base frame."""
        return np.asarray(arm_ik.tip_of(self.arms, tip) * MIRROR)

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ self.rotation.T + self.position)

    def to_base(self, points: np.ndarray, ahead: float = 0.0) -> np.ndarray:
        """In the base frame as it is, or as it will be so many seconds `ahead`."""
        local = (points - self.position - ahead * self.velocity) @ self.rotation
        return np.asarray(local - ahead * np.cross(self.spin, local) if ahead else local)


def _unit(quaternion: np.ndarray) -> np.ndarray:
    return quaternion / (math.hypot(*quaternion) or 1)


def as_left_arms(motors: np.ndarray) -> np.ndarray:
    """(2, 4): the arms' part of any 20 angles or torques, with the right arm's mirrored."""
    return np.asarray(motors[_ARM_MOTORS] * ARM_SIGNS)
