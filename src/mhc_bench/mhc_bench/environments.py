"""What learning and planning on top of the controller pay for: steps and snapshots."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import gymnasium
import mujoco
import numpy as np

from mhc_bench.measure import Rows, at_both_sizes, spread, timed
from mhc_core.pose import DT
from mhc_sim.local import LocalClient
from mhc_sim.models.robots import SUBSTEPS

_GO_TO, _PEER = "mhc_sim:MHC/GoTo-v0", "Humanoid-v5"
_SECONDS, _ROBOTS = 3.0, 64


def _cpu_seconds(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def _bare_physics(robots: Any, model: mujoco.MjModel, data: mujoco.MjData, steps: int) -> float:
    """The time of one `mj_step` call that goes on from where the robot is, under the same PD."""
    for field in ("actuator_gainprm", "dof_damping"):
        getattr(model, field)[:] = robots.batch.expand(field)[0]
    for field in ("qpos", "qvel", "ctrl", "qacc_warmstart"):
        getattr(data, field)[:] = robots.batch.bind(field)[0]
    return _cpu_seconds(mujoco.mj_step, model, data, steps)


def environment() -> Rows:
    """The two take turns, so that a busy machine slows both alike."""
    with closing(gymnasium.make(_GO_TO, model="full", randomize=False)) as env:
        world = env.get_wrapper_attr("world")
        model, ours, bare = world.robots.model.__copy__(), [], []
        data, steps = mujoco.MjData(model), world.task.control_steps
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(200):
            ours.append(_cpu_seconds(env.step, env.action_space.sample()))
            bare.append(_bare_physics(world.robots, model, data, steps * SUBSTEPS))
            if world.terminated[0] or world.truncated[0]:
                env.reset()
    rate, ratio = steps / np.median(ours), np.median(np.divide(ours, bare))
    figure = f"{rate:,.0f} control steps/s, {ratio:.2f} × the time of bare physics"
    yield "one environment, full model", figure, ""


def _steps_a_second(envs: gymnasium.vector.VectorEnv) -> float:
    """Of all its environments together, under random actions, resets included."""
    with closing(envs):
        envs.reset(seed=0)
        envs.action_space.seed(0)
        actions = [envs.action_space.sample() for _ in range(50)]
        envs.step(actions[0])
        steps, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < _SECONDS:
            envs.step(actions[steps % len(actions)])
            steps += 1
    return steps * envs.num_envs / seconds


def vector_environment() -> Rows:
    cores = os.cpu_count() or 1
    peer = gymnasium.make(_PEER).get_wrapper_attr("dt") * max(
        _steps_a_second(gymnasium.make_vec(_PEER, count, "async")) for count in (cores, 4 * cores)
    )

    def measure(robots: int) -> str:
        envs: Any = gymnasium.make_vec(_GO_TO, robots)
        rate = envs.unwrapped.world.task.control_steps * _steps_a_second(envs)
        return f"{rate:,.0f} control steps/s, {rate * DT / peer:.1f} × the peer"

    yield f"the peer: `{_PEER}` in `AsyncVectorEnv`", f"{peer:.0f} × real time", ""
    yield at_both_sizes(f"`make_vec`, lean model, {_ROBOTS} robots", measure, _ROBOTS)


def snapshot() -> Rows:
    digit = LocalClient()
    digit.hold(vx=0.5)
    digit.sleep(1)
    seconds = [timed(lambda: digit.restore(digit.snapshot())) for _ in range(1000)]
    yield "`snapshot` and `restore`, while walking", spread(seconds), ""
