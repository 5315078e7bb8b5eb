"""What the full and the lean robots share: a batch of worlds, and the truth about them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import ArrayLike

from mhc_core import digit, rotations
from mhc_core.errors import MhcError
from mhc_core.robot import Sensors
from mhc_sim.models.falls import fallen
from mhc_sim.models.variant import Variant
from mhc_sim.models.variation import DAMPING_RANGE, ENCODER_OFFSET, SLOPE, vary
from mhc_sim.scenes.start import Start, standing_at
from mhc_sim.scenes.world import PREFIX, Scene, scene_name, world_spec

MOTORS = len(digit.MOTORS)

type Ids = np.ndarray | slice
ALL = slice(None)


class Pose(NamedTuple):
    position: np.ndarray
    orientation: np.ndarray  # w x y z


class Simulations(ABC):
    """`count` robots, each in its own copy of one world. Every array has a row for each."""

    def __init__(
        self,
        robot: mujoco.MjSpec,
        count: int,
        scene: Scene | None,
        start: Start,
        variant: Variant,
        threads: int,
    ) -> None:
        spec = world_spec(robot, scene)
        try:
            model = self.model = spec.compile()
            self._standing = standing_at(model, start)
        except (MhcError, ValueError) as error:
            raise MhcError(f"{scene_name(scene)}: {error}" if scene else str(error)) from None
        self.count, self.variant, self._plain = count, variant, scene is None
        # Flexes and plugins may keep state of their own in an MjData.
        batch = self.batch = Batch(model, count, threads, bool(model.nflex or model.nplugin))
        self._state, self._warnings = batch.state, batch.warning
        self.qpos, self.qvel = batch.bind("qpos"), batch.bind("qvel")
        self.wrenches = batch.bind("xfrc_applied")  # on each body, in the world frame
        self.wrench = self.wrenches[:, model.body("base").id]
        self._ctrl, self._xpos, self._xquat = map(batch.bind, ("ctrl", "xpos", "xquat"))
        self._site_xpos, self._xipos = batch.bind("site_xpos"), batch.bind("xipos")
        self._hocks = np.array([model.body(f"{side}_tarsus").id for side in digit.SIDES])
        self._soles = np.array([model.site(f"{side}_sole").id for side in digit.SIDES])
        self._hands = np.array([model.site(f"{side}_hand").id for side in digit.SIDES])
        self._own = model.body_rootid == model.body("base").id
        self._stock_damping = model.dof_damping.copy()  # without the drives' own
        self.passive_damping = np.tile(model.dof_damping, (count, 1))
        self.encoder_offset = np.zeros((count, len(digit.MOTORS + digit.JOINTS)))
        self.slope: np.ndarray | None = None  # quaternions from the floor's frame to the level

    @abstractmethod
    def step(self, setpoint: np.ndarray, kp: np.ndarray, kd: np.ndarray) -> None:
        """One control step of PD."""

    @property
    @abstractmethod
    def joint_angles(self) -> np.ndarray:
        """The motors, then the undriven joints."""

    @property
    @abstractmethod
    def joint_speeds(self) -> np.ndarray: ...

    @abstractmethod
    def _update_damping(self, rows: np.ndarray) -> None:
        """Take up a change of `passive_damping`."""

    def reset(self, ids: Ids = ALL) -> None:
        """Put robots and their scenes back as they began."""
        rows = np.arange(self.count)[ids]
        self.batch.reset(rows, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.qpos[rows] = self._standing
        self.refresh(rows)

    def refresh(self, ids: Ids = ALL) -> None:
        """Bring the bodies' poses up to date with a state that was written from outside."""
        self.batch.forward(np.arange(self.count)[ids], mujoco.mjtStage.mjSTAGE_POS)

    def randomize(self, rng: np.random.Generator, ids: Ids = ALL, askew: bool = False) -> None:
        """Draw masses, springs, damping and friction from the published ranges.

        `askew` adds the rest of those ranges, a sloping floor and offset encoders. Both put the
        robot's idea of where its hands are at odds with the world.
        """
        rows, model = np.arange(self.count)[ids], self.model
        count = len(rows)
        slope = vary(
            self.batch, rows, np.ones(count), np.zeros((count, 2)), rng, False, SLOPE * askew
        )
        extra = rng.uniform(*DAMPING_RANGE, (count, model.nv)) * self._own[model.dof_bodyid]
        self.passive_damping[rows] = self._stock_damping * (1 + extra)
        self._update_damping(rows)
        if askew:
            if self.slope is None:
                self.slope = np.tile([1.0, 0, 0, 0], (self.count, 1))
            self.slope[rows] = slope
            self.encoder_offset[rows] = ENCODER_OFFSET * rng.uniform(
                -1, 1, (count, self.encoder_offset.shape[1])
            )
        if not self._plain:
            grip = self.batch.expand("pair_friction")[rows, :1, :1] / model.pair_friction[0, 0]
            self.batch.expand("geom_friction")[rows] = model.geom_friction * grip

    @property
    def position(self) -> np.ndarray:
        return self.qpos[:, :3]

    @property
    def orientation(self) -> np.ndarray:
        turn = self.qpos[:, 3:7]
        return turn.copy() if self.slope is None else rotations.multiply(self.slope, turn)

    @property
    def attitude(self) -> np.ndarray:
        return rotations.quaternion_attitude(self.orientation)

    @property
    def hands(self) -> np.ndarray:
        """(count, 2, 3) in the world."""
        return self._site_xpos.take(self._hands, axis=1)

    @property
    def ground(self) -> np.ndarray:
        """The height of the floor or, in a scene, of the lower sole."""
        if self._plain:
            return np.zeros(self.count)
        return np.asarray(self._site_xpos[:, self._soles, 2].min(axis=1))

    def pull_hands(self, force: np.ndarray) -> None:
        """Put a force on each hand, in the world frame. Call it at each step, as the hands move."""
        forearms = self.model.site_bodyid[self._hands]
        self.wrenches[:, forearms, :3] = force
        self.wrenches[:, forearms, 3:] = np.cross(self.hands - self._xipos[:, forearms], force)

    def sensors(self) -> Sensors:
        position, velocity = self.joint_angles + self.encoder_offset, self.joint_speeds
        return {
            "motor_position": position[:, :MOTORS],
            "motor_velocity": velocity[:, :MOTORS],
            "joint_position": position[:, MOTORS:],
            "joint_velocity": velocity[:, MOTORS:],
            "orientation": self.orientation,
            "angular_velocity": self.qvel[:, 3:6].copy(),
        }

    def fallen(self) -> np.ndarray:
        blown_up = self._warnings[:, mujoco.mjtWarning.mjWARN_BADQACC, 1] > 0
        return blown_up | fallen(self.qpos, self._xpos[:, self._hocks, 2], self.ground)

    def _in_scene(self, kind: str, name: str) -> int:
        """The id of the scene's body or actuator."""
        objects = getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
        if (index := mujoco.mj_name2id(self.model, objects, f"{PREFIX}{name}")) >= 0:
            return int(index)
        count = self.model.nbody if kind == "body" else self.model.nactuator
        names = (mujoco.mj_id2name(self.model, objects, index) or "" for index in range(count))
        valid = [name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX)]
        raise MhcError(f"the scene has no {kind} {name!r}; it has: {', '.join(valid) or 'none'}")

    def body(self, name: str) -> Pose:
        """The true poses of a body of the scene."""
        index = self._in_scene("body", name)
        return Pose(self._xpos[:, index].copy(), self._xquat[:, index].copy())

    def scene_poses(self) -> np.ndarray:
        """(count, bodies, 7): the world and the scene's bodies, in the scene's own order."""
        return np.concatenate([self._xpos[:, ~self._own], self._xquat[:, ~self._own]], axis=2)

    def move(self, name: str, position: ArrayLike, yaw: ArrayLike = 0.0, ids: Ids = ALL) -> None:
        """Put a free or a mocap body of the scene somewhere else, upright and at rest."""
        body = self.model.body(self._in_scene("body", name))
        turn = rotations.vector_quaternion(np.multiply.outer(yaw, (0, 0, 1)))
        if not (
            np.shape(position)[-1:] == (3,)
            and np.isfinite(position).all()
            and np.isfinite(turn).all()
        ):
            raise MhcError(f"{name!r} to {position!r}, yaw {yaw!r}; valid: finite x, y, z and yaw")
        if (mocap := body.mocapid[0]) >= 0:
            self.batch.bind("mocap_pos")[ids, mocap] = position
            self.batch.bind("mocap_quat")[ids, mocap] = turn
        elif body.jntnum[0] and self.model.jnt_type[body.jntadr[0]] == mujoco.mjtJoint.mjJNT_FREE:
            place, dof = self.model.jnt_qposadr[body.jntadr[0]], body.dofadr[0]
            self.qpos[ids, place : place + 3], self.qpos[ids, place + 3 : place + 7] = (
                position,
                turn,
            )
            self.qvel[ids, dof : dof + 6] = 0
        else:
            raise MhcError(f"{name!r} cannot be moved: it is neither a free nor a mocap body")
        self.refresh(ids)

    def actuate(self, name: str, value: ArrayLike, ids: Ids = ALL) -> None:
        """Set the control of one of the scene's actuators, until it is set again."""
        control = self.model.actuator_ctrladr[self._in_scene("actuator", name)]
        if not np.isfinite(value).all():
            raise MhcError(f"{value!r} for the actuator {name!r}; valid: a finite number")
        self._ctrl[ids, control] = value
