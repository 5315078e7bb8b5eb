"""A task, and a batch of robots that attempt it under the controller."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from mhc_core import pose, rotations
from mhc_core.control.policy import Policy
from mhc_core.control.shaper import Shaper
from mhc_core.errors import MhcError
from mhc_sim.cameras import Cameras
from mhc_sim.models.lean_robots import LeanRobots
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import Robots
from mhc_sim.models.simulations import Simulations
from mhc_sim.models.variant import Variant
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import Scene

Model = Literal["lean", "full"]

LARGEST_OBSERVATION = 1e6


@dataclass(frozen=True)
class Task:
    """The functions see all robots at once: what they take and give has a row for each."""

    actions: Mapping[str, tuple[float, float]]  # pose fields, with their values at -1 and at 1
    observe: Callable[["World"], np.ndarray]
    reward: Callable[["World"], np.ndarray]
    succeeded: Callable[["World"], np.ndarray] | None = None  # ends an episode, as a fall does
    # Sets up the episodes of these rows, and may return their goals.
    begin: Callable[["World", np.ndarray, np.random.Generator], np.ndarray | None] | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)  # further fields of the directive
    scene: Scene | None = None
    start: Start = ORIGIN
    seconds: float = 10.0  # after which an episode is truncated
    control_steps: int = 5  # for which an action holds

    def __post_init__(self) -> None:
        names = [*self.actions, *self.fixed]
        if not self.actions or len(set(pose.indices(names))) < len(names):
            raise MhcError("a task needs an action, and no field may be both an action and fixed")
        for name, ends in self.actions.items():
            if np.shape(ends) != (2,) or not -np.inf < ends[0] < ends[1] < np.inf:
                raise MhcError(f"the action {name} is {ends}; valid: (low, high)")
        if not np.isfinite(list(self.fixed.values())).all():
            raise MhcError(f"fixed={self.fixed}; valid: finite numbers")
        if not (
            self.seconds > 0 and isinstance(self.control_steps, int) and self.control_steps > 0
        ):
            raise MhcError("a task's seconds must be above 0, and its control_steps 1 or more")


class World:
    """What a task's functions are given. `robots` has the truth about each robot and its scene."""

    robots: Simulations
    before: np.ndarray  # the observations on which the last actions were chosen

    def __init__(
        self,
        task: Task,
        count: int,
        model: Model,
        policy: Path | str,
        randomize: bool,
        threads: int,
        rendered: bool,
    ) -> None:
        self.task, self.count, self._randomize = task, count, randomize
        self._policy = loaded = Policy(policy, threads)
        place = count, task.scene, task.start, Variant.of(loaded), threads
        if model == "lean":
            self.robots = LeanRobots(loaded.kp, loaded.kd, *place, whole=rendered)
        elif model == "full":
            self.robots = Robots(*place)
        else:
            raise MhcError(f"model={model!r}; valid: 'lean' or 'full'")
        self.cameras, self._shaper = Cameras(self.robots), Shaper(loaded, count)
        self._columns = np.array(pose.indices(task.actions))
        self._low, self._high = np.array(list(task.actions.values()), float).T
        self._target = np.zeros((count, pose.SIZE))
        self._target[:, pose.indices(task.fixed)] = list(task.fixed.values())
        self._mask = np.tile(pose.mask_of([*task.actions, *task.fixed]), (count, 1))
        self.action = np.zeros((count, len(task.actions)))  # the last, from -1 to 1
        self.goal = np.zeros((count, 0))  # what `begin` returned
        self.steps = np.zeros(count, int)  # control steps of this episode
        self.fallen, self.succeeded = np.zeros((2, count), bool)
        self.yaw, self._heading = np.zeros(count), np.zeros((count, 3, 3))
        loaded.reset(count)

    @property
    def velocity(self) -> np.ndarray:
        """Of the base: forward, to the left, and of the yaw."""
        qvel = self.robots.qvel
        return np.column_stack([(qvel[:, None, :3] @ self._heading)[:, 0, :2], qvel[:, 5]])

    def relative(self, points: np.ndarray) -> np.ndarray:
        """(count, 3) points of the world, from the base: forward, to the left and up."""
        return np.asarray(((points - self.robots.position)[:, None] @ self._heading)[:, 0])

    def _orient(self) -> None:
        self.yaw = self.robots.attitude[:, 2]
        self._heading = rotations.spin(rotations.Z, self.yaw)

    def _rows(self, function: str, dimensions: int) -> np.ndarray:
        values = np.asarray(getattr(self.task, function)(self))
        if values.ndim != dimensions or len(values) != self.count:
            shape = f"({self.count},{' size' * (dimensions - 1)})"
            raise MhcError(f"the task's {function} gave shape {values.shape}, not {shape}")
        return values

    def observe(self) -> np.ndarray:
        seen = self._rows("observe", 2).clip(-LARGEST_OBSERVATION, LARGEST_OBSERVATION)
        self.before = seen
        return seen.astype(np.float32)

    def reset(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        if self._randomize:
            self.robots.randomize(rng, rows)
        self.robots.reset(rows)
        self._policy.forget(rows)
        self._shaper.reset(rows)
        self.action[rows] = self.steps[rows] = self.fallen[rows] = self.succeeded[rows] = 0
        self._orient()
        if self.task.begin and (goal := self.task.begin(self, rows, rng)) is not None:
            if not self.goal.size:
                self.goal = np.zeros((self.count, *np.shape(goal)[1:]))
            self.goal[rows] = goal

    def step(self, action: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Returns the rewards."""
        if np.shape(action) != self.action.shape or not np.isfinite(action).all():
            names = ", ".join(self.task.actions)
            raise MhcError(f"the action is {action}; valid: a finite number for each of {names}")
        self.action = np.clip(action, -1.0, 1.0, dtype=float)
        self._target[:, self._columns] = self._low + (self.action + 1) / 2 * (
            self._high - self._low
        )
        robots, policy = self.robots, self._policy
        for _ in range(self.task.control_steps):
            sensors = noisy(robots.sensors(), rng) if self._randomize else robots.sensors()
            target, mask = self._shaper.step(self._target, self._mask, sensors)
            setpoint = self._shaper.protect(policy.act(sensors, target, mask))
            robots.step(setpoint, policy.kp, policy.kd)
        self.steps += self.task.control_steps
        self._orient()
        self.fallen = robots.fallen()
        if self.task.succeeded:
            self.succeeded = self._rows("succeeded", 1).astype(bool) & ~self.fallen
        return self._rows("reward", 1).astype(float)

    @property
    def terminated(self) -> np.ndarray:
        return self.fallen | self.succeeded

    @property
    def truncated(self) -> np.ndarray:
        return (self.steps >= self.task.seconds * pose.RATE_HZ - 1e-6) & ~self.terminated
