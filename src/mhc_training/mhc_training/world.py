"""A batch of lean Digits to train on, with their sensors, pushes and falls."""

from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch
from transforms3d.quaternions import qmult

from mhc_core import digit
from mhc_core.pose import DT, RATE_HZ
from mhc_core.robot import kinematics
from mhc_sim.models import specs as models
from mhc_sim.models.drives import deliverable
from mhc_sim.models.variation import DAMPING_RANGE, ENCODER_OFFSET, vary
from mhc_training.agent.agent import KD, KP
from mhc_training.config import Recipe, Stage

# Standard deviations for motor angles, motor speeds, the quaternion and the gyro.
_NOISE = np.repeat([0.002, 0.06, 0.005, 0.05], [20, 20, 4, 3]).astype(np.float32)
_MAX_LATENCY = 0.01
_PUSH_REST = 2 * RATE_HZ  # steps between pushes that grow, so that a fall is one push's doing


class Truth(NamedTuple):
    """What the simulator knows and the robot does not. Vectors are in the heading frame."""

    angles: np.ndarray  # (robots, 20)
    velocity: np.ndarray  # (robots, 3)
    acceleration: np.ndarray  # (robots, 3)
    gyro: np.ndarray  # (robots, 3)
    yaw: np.ndarray  # (robots,)
    posture: np.ndarray  # (robots, 3): roll, pitch, height
    ankles: np.ndarray  # (robots, 2, 3), from the base
    sole_velocity: np.ndarray  # (robots, 2, 3)
    sole_attitude: np.ndarray  # (robots, 2, 3): roll, pitch and yaw, to first order
    clearance: np.ndarray  # (robots, 2)
    power: np.ndarray  # (robots,)
    torque: np.ndarray  # (robots, 20)
    push: np.ndarray  # (robots, 3): the impulse still to come
    payload: np.ndarray  # (robots, 2): the mass in each hand
    mass_centre: np.ndarray  # (robots, 3), from the base


class World:
    def __init__(self, recipe: Recipe, rng: np.random.Generator) -> None:
        count, curriculum, hz = recipe.ppo.robots, recipe.curriculum, recipe.physics_hz
        self._substeps = hz // RATE_HZ
        self.count, self._curriculum, self._rng = count, curriculum, rng
        model = self._model = models.lean_spec(KP, KD, hz).compile()
        self._batch = batch = Batch(model, count, 1)
        self._qpos, self._qvel = batch.bind("qpos"), batch.bind("qvel")
        self._xpos, self._site_xpos = batch.bind("xpos"), batch.bind("site_xpos")
        self._site_xmat = batch.bind("site_xmat")
        self._base = model.body("base").id
        self._soles = [model.site(f"{side}_sole").id for side in digit.SIDES]
        self._ankles = [model.body(f"{side}_toe_roll").id for side in digit.SIDES]
        self._hocks = [model.body(f"{side}_tarsus").id for side in digit.SIDES]
        self._to_motors = self._transmission()
        self._starts = self._starting_postures()
        self._passive_damping = models.lean_spec(KP, 0 * KD, hz).compile().dof_damping

        self._encoder_offset = np.zeros((count, 20))
        self._latency = np.zeros((count, 1), np.float32)
        self._slope = np.zeros((count, 4))  # a quaternion from the floor's frame to the level
        self._payload = np.zeros((count, 2))
        self._sheltered = np.zeros(count, bool)
        self._push_force, self._push_left = np.zeros((count, 3)), np.zeros(count)
        self._readings = np.zeros((count, len(_NOISE)), np.float32)
        self._earlier_readings = self._readings.copy()
        self._earlier_soles, self._earlier_velocity = np.zeros((count, 2, 3)), np.zeros((count, 3))
        self.since_push = np.zeros(count)  # steps
        self.reset(np.arange(count))

    def _transmission(self) -> np.ndarray:
        """(joints, 20): motor angles from the hinges' angles."""
        data = mujoco.MjData(self._model)
        rows = []
        for hinges in np.eye(self._model.nq - 7):
            data.qpos[7:] = hinges
            mujoco.mj_forward(self._model, data)
            rows.append(data.actuator_length.copy())
        return np.array(rows)

    def _starting_postures(self, count: int = 256) -> np.ndarray:
        """Stands of some variety, as another controller might hand the robot over in."""
        motors = np.tile(digit.STAND, (count, 1)).reshape(count, 2, -1)
        bend = self._rng.uniform(-0.25, 0.1, (count, 1, 1)) * [[1], [-1]]
        motors[..., :6] += bend * (0, 0, 0.5, 1, -0.47, 0.47)
        motors[count // 2 :, :, 6:] += self._rng.normal(0, 0.25, (count // 2, 2, 4))
        return models.posed(self._model, motors.reshape(count, -1))

    def reset(self, ids: np.ndarray) -> None:
        """Stand new robots, each with a body of its own, in place of `ids`."""
        rng, count, batch = self._rng, len(ids), self._batch
        wide = self._curriculum.variety == "wide"
        share = rng.uniform(-0.3, 1.2, count).clip(0, 1) ** 2 if wide else np.ones(count)
        strength = self._curriculum.randomization * share
        load = self._curriculum.max_payload * rng.random(count) * (rng.random(count) < 0.2)
        self._payload[ids] = load[:, None] * rng.dirichlet((6, 6), count)
        self._slope[ids] = vary(batch, ids, strength, self._payload[ids], rng, wide)
        extra = strength[:, None] * rng.uniform(*DAMPING_RANGE, (count, self._model.nv))
        batch.expand("dof_damping")[ids] = self._model.dof_damping + extra * self._passive_damping
        self._encoder_offset[ids] = (
            strength[:, None] * rng.uniform(-1, 1, (count, 20)) * ENCODER_OFFSET
        )
        self._latency[ids, 0] = rng.uniform(0, _MAX_LATENCY / DT, count)
        self._sheltered[ids] = rng.random(count) < 0.3
        self._push_left[ids], self.since_push[ids] = 0, np.inf
        batch.reset(ids, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._qpos[ids] = self._starts[rng.integers(len(self._starts), size=count)]
        self._qvel[ids, :2] = rng.normal(0, 0.04, (count, 2))
        batch.forward(ids, stage=mujoco.mjtStage.mjSTAGE_POS)
        self._earlier_soles[ids] = self._site_xpos[ids][:, self._soles]
        self._read()
        self._earlier_readings[ids] = self._readings[ids]

    def _read(self) -> None:
        self._angles = self._qpos[:, 7:] @ self._to_motors
        self._speeds = self._qvel[:, 6:] @ self._to_motors
        self._orientation = qmult(self._slope.T, self._qpos[:, 3:7].T).T
        self._readings[:] = np.hstack(
            [
                self._angles + self._encoder_offset,
                self._speeds,
                self._orientation,
                self._qvel[:, 3:6],
            ]
        )

    @property
    def angles(self) -> np.ndarray:
        return self._angles

    def sense(self) -> list[np.ndarray]:
        """Motor angles, motor speeds, orientation and gyro: a little late, and noisy."""
        late = self._readings + self._latency * (self._earlier_readings - self._readings)
        late += _NOISE * self._rng.standard_normal(late.shape, np.float32)
        return np.split(late, [20, 40, 44], axis=1)

    def push(self, stage: Stage, impulse: np.ndarray) -> np.ndarray:
        """Now and then start a shove, and return who got one.

        Unless the stage states the force, a shove is of up to each robot's `impulse`.
        """
        rng = self._rng
        rested = (self.since_push > _PUSH_REST) & ~self._sheltered
        due = rng.random(self.count) < stage.push_chance
        ids = np.flatnonzero(due := due & (self._push_left == 0 if stage.push_force else rested))
        steps = rng.integers(*stage.push_steps, len(ids), endpoint=True)
        if stage.push_force:
            force = rng.uniform(*stage.push_force, len(ids))
        else:
            force = impulse[ids] * rng.random(len(ids)) ** 0.6 / (steps * DT)
        bearing = rng.uniform(-np.pi, np.pi, len(ids))
        self._push_force[ids, :2] = (force * [np.cos(bearing), np.sin(bearing)]).T
        self._push_left[ids], self.since_push[ids] = steps, 0
        return due

    def step(self, setpoint: np.ndarray, alive: np.ndarray) -> np.ndarray:
        """Advance the robots that are `alive` by one policy step. Returns those that blew up."""
        batch = self._batch
        spring = deliverable(
            KP * (setpoint - self._encoder_offset - self._angles), self._speeds, KD
        )
        batch.bind("ctrl")[:] = self._angles + spring / KP
        batch.bind("xfrc_applied")[:, self._base, :3] = (
            self._push_force * (self._push_left > 0)[:, None]
        )
        self._push_left = np.maximum(self._push_left - 1, 0)
        self.since_push += 1
        self._earlier_readings[:] = self._readings
        self._earlier_soles = self._site_xpos[:, self._soles]
        self._earlier_velocity = self._qvel[:, :3].copy()
        clock = batch.bind("time").copy()
        batch.step(alive, self._substeps)
        # MuJoCo restarts the clock of a simulation that it finds unstable.
        sound = (batch.bind("time") > clock) & (np.abs(self._qvel).max(axis=1) < 100)
        blown = alive & ~sound
        if blown.any():
            self.reset(np.flatnonzero(blown))
        self._read()
        return blown

    def fallen(self) -> np.ndarray:
        x, y = self._qpos[:, 4], self._qpos[:, 5]
        upright = 1 - 2 * (x * x + y * y) > 0.15
        clear = self._xpos[:, self._hocks, 2].min(axis=1) > 0.085
        return ~(upright & clear & (self._qpos[:, 2] > 0.47))

    def truth(self) -> Truth:
        attitude = kinematics.attitude_of(self._orientation)
        heading = kinematics.spin(2, attitude[:, 2])
        soles = self._site_xpos[:, self._soles]
        rise = self._site_xmat[:, self._soles, 6:8]  # of the sole's x and y axes
        vectors = np.concatenate(
            [
                self._qvel[:, None, :3],
                self._xpos[:, self._ankles] - self._xpos[:, [self._base]],
                (soles - self._earlier_soles) / DT,
                (self._push_force * self._push_left[:, None] * DT)[:, None],
                self._batch.bind("subtree_com")[:, [self._base]] - self._xpos[:, [self._base]],
                (self._qvel[:, :3] - self._earlier_velocity)[:, None] / DT,
                self._site_xmat[:, self._soles, ::3],  # towards the toes
            ],
            axis=1,
        )
        vectors = vectors @ heading
        torque = KP * (self._batch.bind("ctrl") - self._angles) - KD * self._speeds
        return Truth(
            angles=self._angles,
            velocity=vectors[:, 0],
            acceleration=vectors[:, 7],
            gyro=self._qvel[:, 3:6],
            yaw=attitude[:, 2],
            posture=np.column_stack([attitude[:, :2], self._qpos[:, 2]]),
            ankles=vectors[:, 1:3],
            sole_velocity=vectors[:, 3:5],
            sole_attitude=np.dstack([rise[..., 1], -rise[..., 0], vectors[:, 8:, 1]]),
            clearance=soles[..., 2] - np.abs(rise) @ digit.SOLE_HALF_SIZE,
            power=np.maximum(torque * self._speeds, 0).sum(axis=1),
            torque=torque,
            push=vectors[:, 5],
            payload=self._payload,
            mass_centre=vectors[:, 6],
        )
