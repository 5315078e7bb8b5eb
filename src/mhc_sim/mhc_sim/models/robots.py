"""Full-linkage Digits at 2 kHz, with the drives' delay and limits."""

from collections import deque

import mujoco
import numpy as np
from mujoco.batch import Batch
from transforms3d.quaternions import qmult

from mhc_core import digit
from mhc_core.pose import RATE_HZ
from mhc_core.robot import Sensors, kinematics
from mhc_sim.models import specs as models
from mhc_sim.models.drives import deliverable
from mhc_sim.models.falls import fallen

_TORQUE_DELAY = 0.003
_MOTORS = len(digit.MOTORS)


class Robots:
    """`count` robots in worlds of their own. Every array has a row for each."""

    def __init__(self, count: int = 1, spec: mujoco.MjSpec | None = None, threads: int = 1) -> None:
        model = self.model = (spec or models.full_spec()).compile()
        batch = self.batch = Batch(model, count, threads)
        self.qpos, self.qvel = batch.bind("qpos"), batch.bind("qvel")
        self.wrench = batch.bind("xfrc_applied")[:, model.body("base").id]  # in the world frame
        self.accelerometer = batch.sensor("imu").data
        self._ctrl, self._xpos = batch.bind("ctrl"), batch.bind("xpos")
        self._position = models.position_index(model, digit.MOTORS + digit.JOINTS)
        self._velocity = models.velocity_index(model, digit.MOTORS + digit.JOINTS)
        self._hocks = [model.body(f"{side}_tarsus").id for side in digit.SIDES]
        self.passive_damping = np.tile(model.dof_damping, (count, 1))
        self.encoder_offset = np.zeros((count, len(self._position)))
        self.slope = np.tile([1.0, 0, 0, 0], (count, 1))  # from the floor's frame to the level
        self._kd = np.zeros(_MOTORS)
        self.reset()

    def reset(self) -> None:
        self.batch.reset()
        self.qpos[:] = models.posed(self.model, digit.STAND[None])
        self.batch.forward()
        self.torque = np.zeros((len(self.qpos), _MOTORS))
        self._in_flight = deque([self.torque] * round(_TORQUE_DELAY * models.FULL_HZ))

    @property
    def angles(self) -> np.ndarray:
        return self.qpos.take(self._position[:_MOTORS], axis=1)

    @property
    def joint_angles(self) -> np.ndarray:
        """The motors, then the undriven joints."""
        return self.qpos[:, self._position]

    @property
    def joint_speeds(self) -> np.ndarray:
        return self.qvel[:, self._velocity]

    @property
    def speeds(self) -> np.ndarray:
        return self.qvel.take(self._velocity[:_MOTORS], axis=1)

    @property
    def orientation(self) -> np.ndarray:
        return np.asarray(qmult(self.slope.T, self.qpos[:, 3:7].T)).T

    @property
    def attitude(self) -> np.ndarray:
        return kinematics.attitude_of(self.orientation)

    def sensors(self) -> Sensors:
        position, velocity = self.joint_angles + self.encoder_offset, self.joint_speeds
        return {
            "motor_position": position[:, :_MOTORS],
            "motor_velocity": velocity[:, :_MOTORS],
            "joint_position": position[:, _MOTORS:],
            "joint_velocity": velocity[:, _MOTORS:],
            "orientation": self.orientation,
            "angular_velocity": self.qvel[:, 3:6].copy(),
        }

    def fallen(self) -> np.ndarray:
        hocks = self._xpos[:, self._hocks, 2]
        blown_up = self.batch.warning[:, mujoco.mjtWarning.mjWARN_BADQACC, 1] > 0
        return blown_up | fallen(self.qpos, hocks)

    def drive(self, torque: np.ndarray, kd: np.ndarray, ids: np.ndarray | None = None) -> None:
        """One physics step, with each drive told a torque and a damping."""
        if kd is not self._kd:
            self._kd, damping = kd, self.batch.expand("dof_damping")
            damping[:] = self.passive_damping
            damping[:, self._velocity[:_MOTORS]] += kd  # integrated implicitly, so always stable
        self._in_flight.append(torque)
        speeds = self.speeds
        self._ctrl[:] = deliverable(self._in_flight.popleft(), speeds, kd)
        self.torque = self._ctrl - kd * speeds
        self.batch.step(ids)

    def step(
        self, setpoint: np.ndarray, kp: np.ndarray, kd: np.ndarray, ids: np.ndarray | None = None
    ) -> None:
        """One control step of PD."""
        goal = setpoint - self.encoder_offset[:, :_MOTORS]
        for _ in range(models.FULL_HZ // RATE_HZ):
            self.drive(kp * (goal - self.angles), kd, ids)
