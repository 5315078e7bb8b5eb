"""Ways in which a real robot falls short of its model, and a simulated one that has them."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from mhc_core import rotations
from mhc_core.pose import DT
from mhc_core.robot import Sensors
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import SUBSTEPS, Robots
from mhc_sim.models.specs import FULL_HZ


@dataclass(frozen=True)
class Flaw:
    """The defaults are a sound robot. A bias or an offset points in a random direction."""

    latency: float = 0.0  # s by which commands are late, beyond the drives' own delay
    strength: float = 1.0  # the share of the torque asked for that the motors give
    noise: float = 1.0  # times the usual
    tilt_bias: float = 0.0  # rad
    gyro_bias: float = 0.0  # rad/s
    speed_lag: float = 0.0  # s; the time constant of a filter on the joints' speeds
    encoder_offset: float = 0.0  # the most rad
    dropouts: float = 0.0  # the share of readings that repeat the last
    grip: float = 1.0  # the floor's friction
    backpack: float = 0.0  # kg more in the torso
    imbalance: float = 0.0  # m by which the torso's centre of mass is off, horizontally
    springs: float = 1.0  # times the leaf springs' stiffness
    gear_friction: float = 1.0  # times the joints' dry friction


def _any_way(rng: np.random.Generator, axes: int) -> np.ndarray:
    way = rng.normal(size=axes)
    return np.pad(way / np.linalg.norm(way), (0, 3 - axes))


class FlawedRobot:
    """One robot as a policy meets it: through its sensors and its drives."""

    def __init__(
        self, robots: Robots, flaw: Flaw, kp: np.ndarray, kd: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._robots, self._flaw, self._rng = robots, flaw, rng
        self._gains = flaw.strength * kp, flaw.strength * kd
        self._mounting = rotations.vector_quaternion(flaw.tilt_bias * _any_way(rng, 2))
        self._gyro_bias = flaw.gyro_bias * _any_way(rng, 3)
        steps, self._late_substeps = divmod(round(flaw.latency * FULL_HZ), SUBSTEPS)
        self._setpoints = deque([robots.angles] * (steps + 2), maxlen=steps + 2)
        self._filtered = self._last = robots.sensors()
        if flaw != Flaw():
            self._alter_body()

    def _alter_body(self) -> None:
        robots, flaw, rng = self._robots, self._flaw, self._rng
        field, base = robots.batch.expand, robots.model.body("base").id
        robots.encoder_offset += flaw.encoder_offset * rng.uniform(
            -1, 1, robots.encoder_offset.shape
        )
        field("pair_friction")[..., :2] *= flaw.grip
        field("body_mass")[:, base] += flaw.backpack
        field("body_ipos")[:, base] += flaw.imbalance * _any_way(rng, 2)
        field("jnt_stiffness")[:] *= flaw.springs
        field("dof_frictionloss")[:] *= flaw.gear_friction
        robots.batch.set_const()

    def sense(self) -> Sensors:
        flaw, sensors = self._flaw, self._robots.sensors()
        if flaw.speed_lag:
            kept = flaw.speed_lag / (flaw.speed_lag + DT)
            for name in ("motor_velocity", "joint_velocity"):
                sensors[name] = sensors[name] + kept * (self._filtered[name] - sensors[name])
            self._filtered = sensors
        if flaw.tilt_bias:
            sensors["orientation"] = rotations.multiply(sensors["orientation"], self._mounting)
        sensors["angular_velocity"] += self._gyro_bias
        sensors = noisy(sensors, self._rng, flaw.noise)
        if self._rng.random() >= flaw.dropouts:
            self._last = sensors
        return self._last

    def step(self, setpoint: np.ndarray) -> None:
        self._setpoints.append(setpoint)
        if late := self._late_substeps:
            self._robots.step(self._setpoints[0], *self._gains, steps=late)
        self._robots.step(self._setpoints[1], *self._gains, steps=SUBSTEPS - late)
