"""Lean Digits: the model that policies are trained on, some thirty times as fast as the full."""

import numpy as np

from mhc_core import digit
from mhc_core.pose import RATE_HZ
from mhc_sim.models import specs
from mhc_sim.models.drives import deliverable
from mhc_sim.models.simulations import MOTORS, Simulations
from mhc_sim.models.variant import STOCK, Variant
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import Scene

_PLAIN_HZ, _SCENE_HZ = 100, 200  # things in a scene need the stiffer contacts of a shorter step


class LeanRobots(Simulations):
    """The gains are part of the model. Without a scene it has only its shins, unless `whole`."""

    def __init__(
        self,
        kp: np.ndarray,
        kd: np.ndarray,
        count: int = 1,
        scene: Scene | None = None,
        start: Start = ORIGIN,
        variant: Variant = STOCK,
        threads: int = 1,
        whole: bool = False,
    ) -> None:
        hz = _PLAIN_HZ if scene is None else _SCENE_HZ
        spec = specs.lean_spec(kp, kd, hz, variant)
        if whole:
            specs.add_missing_shapes(spec)
        super().__init__(spec, count, scene, start, variant, threads)
        self._substeps = hz // RATE_HZ
        passive = specs.lean_spec(kp, 0 * kd, hz, variant).compile().dof_damping
        self._stock_damping[: len(passive)] = passive
        self._hinges = len(passive) - 6
        self._from_hinges = self._transmission()
        self.reset()

    def _transmission(self) -> np.ndarray:
        """(hinges, 30): all joint angles from the model's own. The heel springs stay at rest."""
        names, matrix = digit.MOTORS + digit.JOINTS, np.zeros((self._hinges, 30))
        for hinge in range(self._hinges):
            matrix[hinge, names.index(self.model.joint(1 + hinge).name)] = 1
        for side in digit.SIDES:
            toe, motors = (
                [names.index(f"{side}_toe_{part}") for part in parts]
                for parts in (("pitch", "roll"), ("a", "b"))
            )
            matrix[:, motors] = matrix[:, toe] @ np.linalg.inv(digit.TOE_FROM_MOTORS).T
        return matrix

    def _update_damping(self, rows: np.ndarray) -> None:
        extra = self.passive_damping[rows] - self._stock_damping
        self.batch.expand("dof_damping")[rows] = self.model.dof_damping + extra

    @property
    def joint_angles(self) -> np.ndarray:
        return np.asarray(self.qpos[:, 7 : 7 + self._hinges] @ self._from_hinges)

    @property
    def joint_speeds(self) -> np.ndarray:
        return np.asarray(self.qvel[:, 6 : 6 + self._hinges] @ self._from_hinges)

    def step(self, setpoint: np.ndarray, kp: np.ndarray, kd: np.ndarray) -> None:
        angles, speeds = self.joint_angles[:, :MOTORS], self.joint_speeds[:, :MOTORS]
        spring = kp * (setpoint - self.encoder_offset[:, :MOTORS] - angles)
        self._ctrl[:, :MOTORS] = angles + deliverable(spring, speeds, kd, self.variant) / kp
        self.batch.step(None, self._substeps)
