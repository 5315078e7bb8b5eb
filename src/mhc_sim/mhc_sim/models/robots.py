"""Full-linkage Digits at 2 kHz, with the drives' delay and limits."""

from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from mhc_core import digit, rotations
from mhc_core.pose import RATE_HZ
from mhc_sim.models import specs
from mhc_sim.models.drives import TORQUE_DELAY, drive_gains
from mhc_sim.models.simulations import ALL, MOTORS, Ids, Simulations
from mhc_sim.models.variant import STOCK, Variant
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import Scene

SUBSTEPS = specs.FULL_HZ // RATE_HZ

_DELAY_STEPS = round(TORQUE_DELAY * specs.FULL_HZ)
_ZERO = np.zeros(MOTORS)
_POSES, _NOTHING = mujoco.mjtStage.mjSTAGE_POS.value, mujoco.mjtStage.mjSTAGE_NONE.value


class _Order(NamedTuple):
    """A command on its way to the drives, which then give `torque - kp * angle - kd * speed`."""

    arrives: int  # the physics step
    torque: np.ndarray
    kp: np.ndarray
    kd: np.ndarray


class Robots(Simulations):
    """The PD loop runs inside MuJoCo, so a control step costs little more than its physics."""

    def __init__(
        self,
        count: int = 1,
        scene: Scene | None = None,
        start: Start = ORIGIN,
        variant: Variant = STOCK,
        threads: int = 1,
    ) -> None:
        super().__init__(specs.full_spec(variant), count, scene, start, variant, threads)
        self._position = specs.position_index(self.model, digit.MOTORS + digit.JOINTS)
        self._velocity = specs.velocity_index(self.model, digit.MOTORS + digit.JOINTS)
        self._damping = self.batch.expand("dof_damping")
        self._gains = self.batch.expand("actuator_gainprm")[:, :MOTORS]
        self._force = self.batch.bind("actuator_force")[:, :MOTORS]
        self._contacts = self.batch.bind("sensordata")[:, : len(specs.FEET)]
        self._in_flight: deque[_Order] = deque()
        self._steps = 0
        self.reset()

    def reset(self, ids: Ids = ALL) -> None:
        """The drives are limp until their first order arrives."""
        self._in_flight.clear()
        self._kp = self._kd = _ZERO.copy()  # no order has these, so the next sets its own
        self._set_gains(_ZERO, _ZERO, ids)
        super().reset(ids)

    def _update_damping(self, rows: np.ndarray) -> None:
        self._set_gains(self._kp, self._kd, rows)

    @property
    def angles(self) -> np.ndarray:
        return self.qpos.take(self._position[:MOTORS], axis=1)

    @property
    def speeds(self) -> np.ndarray:
        return self.qvel.take(self._velocity[:MOTORS], axis=1)

    @property
    def joint_angles(self) -> np.ndarray:
        return self.qpos.take(self._position, axis=1)

    @property
    def joint_speeds(self) -> np.ndarray:
        return self.qvel.take(self._velocity, axis=1)

    @property
    def torque(self) -> np.ndarray:
        """What the drives gave in the last physics step."""
        return np.asarray(self._force - self._kd * self.speeds)

    @property
    def feet_down(self) -> np.ndarray:
        """(count, 2): whether each foot touched anything in the last physics step."""
        return np.asarray(self._contacts > 0)

    @property
    def accelerometer(self) -> np.ndarray:
        """In the base frame. MuJoCo keeps the last step's accelerations as its warm start."""
        gravity = self.batch.expanded("opt.gravity")
        felt = self.batch.bind("qacc_warmstart")[:, :3] - (
            self.model.opt.gravity if gravity is None else gravity
        )
        return np.asarray((felt[:, None] @ rotations.quaternion_matrix(self.qpos[:, 3:7]))[:, 0])

    def _set_gains(self, kp: np.ndarray, kd: np.ndarray, ids: Ids = ALL) -> None:
        self._gains[ids] = drive_gains(kp, kd, self.variant)
        damping = self.passive_damping[ids].copy()
        damping[:, self._velocity[:MOTORS]] += kd  # integrated implicitly, so always stable
        self._damping[ids] = damping

    def _run(self, torque: np.ndarray, kp: np.ndarray, kd: np.ndarray, steps: int) -> None:
        orders, end = self._in_flight, self._steps + steps
        orders.append(_Order(self._steps + _DELAY_STEPS, torque, kp, kd))
        while self._steps < end:
            if orders and orders[0].arrives <= self._steps:
                order = orders.popleft()
                self._ctrl[:, :MOTORS] = order.torque
                if order.kp is not self._kp or order.kd is not self._kd:
                    self._kp, self._kd = order.kp, order.kd
                    self._set_gains(order.kp, order.kd)
            until = min(orders[0].arrives, end) if orders else end
            # A whole control step ends with the poses up to date, as after `refresh`.
            stage = _POSES if until == end and steps == SUBSTEPS else _NOTHING
            self.batch.step(None, until - self._steps, stage)
            self._steps = until

    def drive(self, torque: np.ndarray, kd: np.ndarray, steps: int = 1) -> None:
        """Physics steps, with each drive told a torque and a damping."""
        self._run(torque, _ZERO, kd, steps)

    def step(
        self,
        setpoint: np.ndarray,
        kp: np.ndarray,
        kd: np.ndarray,
        torque: np.ndarray | float = 0.0,
        steps: int = SUBSTEPS,
    ) -> None:
        """PD with a feedforward `torque`, by default for one control step."""
        self._run(kp * (setpoint - self.encoder_offset[:, :MOTORS]) + torque, kp, kd, steps)
