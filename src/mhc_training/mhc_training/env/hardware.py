"""How each training robot's body, drives and sensors fall short of the drawing."""

from types import SimpleNamespace

import numpy as np
from mujoco.batch import Batch

from mhc_core import digit, rotations
from mhc_core.pose import DT
from mhc_core.robot import SENSOR_SIZES
from mhc_sim.models.drives import deliverable
from mhc_sim.models.noise import NOISE
from mhc_sim.models.variation import DAMPING_RANGE, ENCODER_OFFSET, vary
from mhc_training.agents.inputs import Sensors
from mhc_training.config import Recipe

# Each flaw's value in a sound robot, and its worst: one way, or either way.
FLAWS = {
    "delay": (0, 0.05),  # s from a state to the setpoint that answers it
    "lost_commands": (0, 0.5),
    "strength": (1, 0.5),
    "dry_friction": (1, 11),
    "rotor_inertia": (1, 0.4, 3.2),
    "spring_stiffness": (1, 0.27),
    "backlash": (0, 0.055),  # rad
    "speed_lag": (0, 0.065),  # s
    "noise": (1, 9),
    "imu_roll": (0, -0.13, 0.13),  # rad
    "imu_pitch": (0, -0.13, 0.13),
    "toe_zero": (0, -0.22, 0.22),  # rad
    "torso_shift": (0, -0.16, 0.16),  # m forward
    "torso_load": (0, 20),  # kg
    "grip": (1, 0.15),
    "floor_softness": (0, 0.07),  # s more in the contacts' time constant
}
_SOUND, _ONE_WAY, _OTHER_WAY = np.array([(row[0], row[1], row[-1]) for row in FLAWS.values()]).T
_MILD = 0.3  # of the worst, for the flaws that come beside a robot's main one
_REMEMBERED = 4  # setpoints, for the delay

_SIZES = [SENSOR_SIZES[name] for name in Sensors._fields]
_NOISE = np.repeat([NOISE[name] for name in Sensors._fields], _SIZES).astype(np.float32)
_SPEEDS, _MAX_LATENCY = slice(20, 40), 0.01
_DRY_FRICTION = np.array([digit.LINKS[name].joint.friction for name in digit.MOTORS])
_SOLE_PITCH = np.array(
    [
        (name.endswith("toe_a") - name.endswith("toe_b")) * (1 if "left" in name else -1)
        for name in digit.MOTORS
    ]
)


class Hardware:
    def __init__(
        self,
        batch: Batch,
        gains: tuple[np.ndarray, np.ndarray],
        passive_damping: np.ndarray,
        recipe: Recipe,
        rng: np.random.Generator,
    ) -> None:
        count, motors = batch.nsim, len(digit.MOTORS)
        self._batch, self._curriculum, self._rng = batch, recipe.curriculum, rng
        self._variant = recipe.robot
        (self._kp, self._kd), self._passive_damping = gains, passive_damping
        self._flaws = np.tile(_SOUND, (count, 1))
        self.flaws = SimpleNamespace(**dict(zip(FLAWS, self._flaws.T[..., None], strict=True)))
        self.severity = np.zeros(count)  # of the main flaw
        self.payload = np.zeros((count, 2))
        self.slope = np.zeros((count, 4))  # a quaternion from the floor's frame to the level
        self._mounting = np.zeros((count, 4))
        self._encoder_offset, self._play = np.zeros((2, count, motors))
        self._sent = np.zeros((_REMEMBERED, count, motors))  # the newest first
        self._latency = np.zeros((count, 1), np.float32)
        self._readings, self._earlier_readings = np.zeros((2, count, len(_NOISE)), np.float32)

    def _draw_flaws(self, ids: np.ndarray, severity: float) -> None:
        rng, shape = self._rng, (len(ids), len(FLAWS))
        flawed = rng.random(len(ids)) < self._curriculum.flawed
        share = _MILD * rng.random(shape) * (rng.random(shape) < rng.random((len(ids), 1)) ** 2)
        main = self.severity[ids] = severity * rng.random(len(ids)) ** 0.7 * flawed
        share[np.arange(len(ids)), rng.integers(len(FLAWS), size=len(ids))] = main
        worst = np.where(rng.random(shape) < 0.5, _ONE_WAY, _OTHER_WAY)
        self._flaws[ids] = _SOUND + share * flawed[:, None] * (worst - _SOUND)

    def reset(self, ids: np.ndarray, severity: float) -> None:
        """Give each of them a body of its own."""
        rng, count, batch, plan = self._rng, len(ids), self._batch, self._curriculum
        self._draw_flaws(ids, severity)
        flaws = SimpleNamespace(**{name: part[ids] for name, part in vars(self.flaws).items()})
        model, wide = batch.model, plan.variety == "wide"
        share = rng.uniform(-0.5, 1.2, count).clip(0, 1) ** 2 if wide else np.ones(count)
        strength = plan.randomization * share
        load = plan.max_payload * rng.random(count) * (rng.random(count) < 0.12)
        self.payload[ids] = load[:, None] * rng.dirichlet((6, 6), count)
        self.slope[ids] = vary(batch, ids, strength, self.payload[ids], rng, wide)

        torso, springs = model.body("base").id, batch.expand("jnt_stiffness")
        batch.expand("body_mass")[ids, torso] += flaws.torso_load[:, 0]
        batch.expand("body_ipos")[ids, torso, 0] += flaws.torso_shift[:, 0]
        springs[ids] *= flaws.spring_stiffness
        batch.expand("dof_armature")[ids] = model.dof_armature * flaws.rotor_inertia
        batch.expand("pair_friction")[ids] *= flaws.grip[..., None]
        batch.expand("pair_solref")[ids, :, 0] = model.pair_solref[:, 0] + flaws.floor_softness
        passive = 1 + strength[:, None] * rng.uniform(*DAMPING_RANGE, (count, model.nv))
        driven = (model.dof_damping - self._passive_damping) * flaws.strength
        batch.expand("dof_damping")[ids] = passive * self._passive_damping + driven
        batch.set_const(ids)

        offset = strength[:, None] * rng.uniform(-1, 1, (count, len(digit.MOTORS))) * ENCODER_OFFSET
        self._encoder_offset[ids], self._play[ids] = offset + flaws.toe_zero * _SOLE_PITCH, 0
        askew = np.hstack([flaws.imu_roll, flaws.imu_pitch, np.zeros((count, 1))])
        self._mounting[ids] = rotations.attitude_quaternion(askew)
        self._latency[ids, 0] = rng.uniform(0, _MAX_LATENCY / DT, count)

    def start(self, ids: np.ndarray, angles: np.ndarray, orientation: np.ndarray) -> None:
        """They stand at rest in these postures."""
        measured, turned = angles + self._encoder_offset[ids], self._mounting[ids]
        self._sent[:, ids] = measured
        at_rest = [
            measured,
            0 * measured,
            rotations.multiply(orientation, turned),
            0 * turned[:, 1:],
        ]
        self._readings[ids] = self._earlier_readings[ids] = np.hstack(at_rest)

    def measure(
        self, angles: np.ndarray, speeds: np.ndarray, orientation: np.ndarray, gyro: np.ndarray
    ) -> None:
        """After each step."""
        earlier = self._earlier_readings = self._readings
        speeds = speeds + (earlier[:, _SPEEDS] - speeds) * (1 - DT / (DT + self.flaws.speed_lag))
        orientation = rotations.multiply(orientation, self._mounting)
        parts = [angles + self._encoder_offset + self._play, speeds, orientation, gyro]
        self._readings = np.hstack(parts, dtype=np.float32)

    def sense(self) -> list[np.ndarray]:
        """Motor angles, motor speeds, orientation and gyro: a little late, and noisy."""
        late = self._readings + self._latency * (self._earlier_readings - self._readings)
        noise = self._rng.standard_normal(late.shape, np.float32) * _NOISE
        late += noise * self.flaws.noise.astype(np.float32)
        return np.split(late, np.cumsum(_SIZES[:-1]), axis=1)

    def drive(self, setpoint: np.ndarray, angles: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """The setpoints with which MuJoCo's perfect servos do what these drives would."""
        flaws, sent = self.flaws, self._sent
        lost = self._rng.random(flaws.lost_commands.shape) < flaws.lost_commands
        sent[1:], sent[0] = sent[:-1].copy(), np.where(lost, sent[0], setpoint)
        ticks, robots = flaws.delay / DT, np.arange(len(setpoint))
        age = ticks[:, 0].astype(int)
        newer, older = sent[age, robots], sent[age + 1, robots]
        error = newer + ticks % 1 * (older - newer) - self._encoder_offset - angles
        self._play = np.minimum(np.maximum(error, -flaws.backlash), flaws.backlash)
        spring = self._kp * (error - self._play)
        torque = deliverable(spring, speeds, self._kd, self._variant) * flaws.strength
        # Friction that is set once a step must fade near rest, or it would chatter.
        friction = flaws.dry_friction * _DRY_FRICTION
        torque -= np.minimum(np.maximum(0.6 * self._kd * speeds, -friction), friction)
        return angles + torque / self._kp
