"""A batch of lean Digits to train on."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from mhc_core import digit, rotations
from mhc_core.pose import DT, RATE_HZ
from mhc_sim.models import falls, specs
from mhc_training.config import Recipe
from mhc_training.env.forces import Forces
from mhc_training.env.hardware import Hardware
from mhc_training.env.terrain import Terrain, add_terrain
from mhc_training.env.truth import Truth


class World:
    def __init__(
        self, recipe: Recipe, kp: np.ndarray, kd: np.ndarray, rng: np.random.Generator
    ) -> None:
        count, curriculum, hz = recipe.ppo.robots, recipe.curriculum, recipe.physics_hz
        self._substeps, self._kp, self._kd = hz // RATE_HZ, kp, kd
        self.count, self._curriculum, self._rng = count, curriculum, rng
        add_terrain(spec := specs.lean_spec(kp, kd, hz, recipe.robot))
        model = self._model = spec.compile()
        self._batch = batch = Batch(model, count, 1)
        self._qpos, self._qvel = batch.bind("qpos"), batch.bind("qvel")
        self._xpos, self._site_xpos = batch.bind("xpos"), batch.bind("site_xpos")
        self._site_xmat, self._centres = batch.bind("site_xmat"), batch.bind("subtree_com")
        self._base = model.body("base").id
        self._soles, self._hands = (
            [model.site(f"{side}_{part}").id for side in digit.SIDES] for part in ("sole", "hand")
        )
        self._ankles, self._hocks, self._elbows = (
            [model.body(f"{side}_{part}").id for side in digit.SIDES]
            for part in ("toe_roll", "tarsus", "elbow")
        )
        self._to_motors = self._transmission()
        self._starts = self._starting_postures()
        passive_damping = specs.lean_spec(kp, 0 * kd, hz, recipe.robot).compile().dof_damping
        self.hardware = Hardware(batch, (kp, kd), passive_damping, recipe, rng)
        self.terrain, self.forces = Terrain(batch, rng), Forces(batch, curriculum, rng)
        self._earlier_soles, self._earlier_velocity = np.zeros((count, 2, 3)), np.zeros((count, 3))
        self.severity = 0.0  # of new robots' flaws, ground and pulls, from 0 to 1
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
        return specs.posed(self._model, motors.reshape(count, -1))

    def reset(self, ids: np.ndarray) -> None:
        """Stand new robots, each with a body and a fate of its own, in place of `ids`."""
        rng, batch = self._rng, self._batch
        self.hardware.reset(ids, self.severity)
        self.terrain.reset(ids, self._curriculum.rough, self.severity)
        self.forces.reset(ids, self.severity)
        batch.reset(ids, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._qpos[ids] = self._starts[rng.integers(len(self._starts), size=len(ids))]
        self._qvel[ids, :2] = rng.normal(0, 0.04, (len(ids), 2))
        batch.forward(ids, stage=mujoco.mjtStage.mjSTAGE_POS)
        self._earlier_soles[ids] = self._site_xpos[ids][:, self._soles]
        self._read()
        self.hardware.start(ids, self.angles[ids], self._orientation[ids])

    def _read(self) -> None:
        self.angles = self._qpos[:, 7:] @ self._to_motors
        self._speeds = self._qvel[:, 6:] @ self._to_motors
        self._orientation = rotations.multiply(self.hardware.slope, self._qpos[:, 3:7])
        self._sole_places = self._site_xpos[:, self._soles]
        self._hand_places = self._site_xpos[:, self._hands]
        self._elbow_places = self._xpos[:, self._elbows]
        self.terrain.follow(self._sole_places)
        self._height = self._qpos[:, 2] - self.terrain.height.mean(axis=1)

    @property
    def commanded_only(self) -> np.ndarray:
        """Robots whose lot rules out a clip's footwork."""
        return self.terrain.rough | self.forces.pulled

    @property
    def burdened(self) -> np.ndarray:
        """Robots that cannot be expected to take the hardest shoves as well."""
        return self.commanded_only | (self.hardware.severity > 0.4)

    def step(self, setpoint: np.ndarray, alive: np.ndarray) -> np.ndarray:
        """Advance the robots that are `alive` by one policy step. Returns those that blew up."""
        batch = self._batch
        batch.bind("ctrl")[:] = self.hardware.drive(setpoint, self.angles, self._speeds)
        self.forces.apply(self._hand_places, self._elbow_places)
        self._earlier_soles, self._earlier_velocity = self._sole_places, self._qvel[:, :3].copy()
        clock = batch.bind("time").copy()
        batch.step(alive, self._substeps)
        # MuJoCo restarts the clock of a simulation that it finds unstable.
        sound = (batch.bind("time") > clock) & (np.abs(self._qvel).max(axis=1) < 100)
        blown = alive & ~sound
        if blown.any():
            self.reset(np.flatnonzero(blown))
        self._read()
        self.hardware.measure(self.angles, self._speeds, self._orientation, self._qvel[:, 3:6])
        return blown

    def fallen(self) -> np.ndarray:
        ground = self.terrain.height.mean(axis=1)
        hocks = self._xpos[:, self._hocks, 2] - self.terrain.height + ground[:, None]
        return falls.fallen(self._qpos[:, :7], hocks, ground, caution=1.05)

    def truth(self) -> Truth:
        terrain, forces, flaws = self.terrain, self.forces, self.hardware.flaws
        attitude, base = rotations.quaternion_attitude(self._orientation), self._xpos[:, self._base]
        soles, axes = self._sole_places, self._site_xmat[:, self._soles]
        rise = axes[..., 6:8] - terrain.grade[..., None] * axes[..., :2]  # of a sole's x and y axes
        weight, load = digit.MASS * digit.GRAVITY, -forces.steady[:, 2:]
        centre = self._centres[:, self._base]
        centre = centre + (self._hand_places.mean(axis=1) - centre) * (load / (weight + load))
        lever = self._elbow_places[..., 2].mean(axis=1) - terrain.height.mean(axis=1)
        single = [
            self._qvel[:, :3],
            (self._qvel[:, :3] - self._earlier_velocity) / DT,
            forces.impulse_to_come,
            forces.steady * (lever[:, None] / weight),
            centre - base,
        ]
        paired = [
            self._xpos[:, self._ankles] - base[:, None],
            (soles - self._earlier_soles) / DT,
            axes[..., ::3],  # towards the toes
        ]
        vectors = np.hstack([np.stack(single, axis=1), *paired])
        vectors = vectors @ rotations.spin(rotations.Z, attitude[:, 2])
        torque = self._kp * (self._batch.bind("ctrl") - self.angles) - self._kd * self._speeds
        lot = [~forces.sheltered, terrain.rough, flaws.delay / DT, flaws.strength, flaws.grip]
        return Truth(
            angles=self.angles,
            velocity=vectors[:, 0],
            acceleration=vectors[:, 1],
            gyro=self._qvel[:, 3:6],
            yaw=attitude[:, 2],
            posture=np.column_stack([attitude[:, :2], self._height]),
            ankles=vectors[:, 5:7],
            sole_velocity=vectors[:, 7:9],
            sole_attitude=np.dstack([rise[..., 1], -rise[..., 0], vectors[:, 9:, 1]]),
            clearance=soles[..., 2] - terrain.height - np.abs(rise) @ digit.SOLE_HALF_SIZE,
            power=np.maximum(torque * self._speeds, 0).sum(axis=1),
            torque=torque,
            push=vectors[:, 2],
            pull=vectors[:, 3],
            payload=self.hardware.payload + load / (2 * digit.GRAVITY),
            mass_centre=vectors[:, 4],
            obstacle=terrain.obstacle * np.cos(attitude[:, 2, None, None]),
            hardship=np.column_stack(lot),
        )
