"""A task as Gymnasium's single and vector environments."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_sim.envs import go_to, lift_box
from mhc_sim.envs.world import LARGEST_OBSERVATION, Model, Task, World

_SAMPLES = {"GoTo": go_to.TASK, "LiftBox": lift_box.TASK}
_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}

Info = dict[str, Any]


def _world(
    task: Task | str,
    count: int,
    render_mode: str | None,
    model: Model = "lean",
    policy: Path | str = "default",
    randomize: bool = True,
    threads: int = 1,
) -> World:
    if not isinstance(task := _SAMPLES.get(task, task) if isinstance(task, str) else task, Task):
        raise MhcError("this environment needs task=mhc_sim.envs.world.Task(...)")
    if render_mode not in (None, *_METADATA["render_modes"]):
        raise MhcError(f"render_mode={render_mode!r}; valid: 'rgb_array'")
    if count < 1:
        raise MhcError(f"num_envs={count}; valid: 1 or more")
    world = World(task, count, model, policy, randomize, threads, bool(render_mode))
    world.reset(np.arange(count), np.random.default_rng(0))
    return world


def _spaces(world: World) -> tuple[Box, Box]:
    """Of one robot's observations and actions."""
    seen = Box(-LARGEST_OBSERVATION, LARGEST_OBSERVATION, world.observe().shape[1:])
    return seen, Box(-1, 1, world.action.shape[1:])


class TaskEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    metadata = _METADATA

    def __init__(self, task: Task | str, render_mode: str | None = None, **options: Any) -> None:
        self.world, self.render_mode = _world(task, 1, render_mode, **options), render_mode
        self.observation_space, self.action_space = _spaces(self.world)
        self.metadata = _METADATA | {"render_fps": RATE_HZ / self.world.task.control_steps}

    def _info(self) -> Info:
        return {"is_success": bool(self.world.succeeded[0]), "fell": bool(self.world.fallen[0])}

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self.world.reset(np.arange(1), self.np_random)
        return self.world.observe()[0], self._info()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        world = self.world
        reward = float(world.step(np.asarray(action)[None], self.np_random)[0])
        ends = bool(world.terminated[0]), bool(world.truncated[0])
        return world.observe()[0], reward, *ends, self._info()

    def render(self) -> Any:
        return self.world.cameras.image("follow") if self.render_mode else None

    def close(self) -> None:
        self.world.cameras.close()


class TaskVectorEnv(VectorEnv):
    """All robots share one policy call and one MuJoCo batch, by default on every core."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: Task | str,
        num_envs: int = 1,
        render_mode: str | None = None,
        threads: int = 0,
        **options: Any,
    ) -> None:
        self.num_envs, self.render_mode = num_envs, render_mode
        self.world = _world(task, num_envs, render_mode, threads=threads, **options)
        self.single_observation_space, self.single_action_space = _spaces(self.world)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.metadata = self.metadata | {"render_fps": RATE_HZ / self.world.task.control_steps}

    def _info(self) -> Info:
        given = np.ones(self.num_envs, bool)
        values = {"is_success": self.world.succeeded.copy(), "fell": self.world.fallen.copy()}
        return values | {f"_{name}": given for name in values}

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """`options={"reset_mask": ...}` resets only some of the robots."""
        super().reset(seed=seed)
        chosen = (options or {}).get("reset_mask", slice(None))
        self.world.reset(np.arange(self.num_envs)[chosen], self.np_random)
        return self.world.observe(), self._info()

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        world = self.world
        ended = np.flatnonzero(world.terminated | world.truncated)
        rewards = world.step(np.asarray(actions), self.np_random)
        if len(ended):
            world.reset(ended, self.np_random)
            rewards[ended] = 0
        return world.observe(), rewards, world.terminated, world.truncated, self._info()

    def render(self) -> Any:
        if not self.render_mode:
            return None
        return tuple(self.world.cameras.image("follow", row=row) for row in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self.world.cameras.close()
