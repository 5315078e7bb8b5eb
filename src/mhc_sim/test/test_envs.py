import re
import runpy
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mhc_core.errors import MhcError
from mhc_core.robot.arm_ik import Arm
from mhc_sim.envs import go_to, lift_box
from mhc_sim.envs.world import Task

GO_TO, LIFT_BOX, OWN = (f"mhc_sim:MHC/{name}-v0" for name in ("GoTo", "LiftBox", "Task"))


def action_for(task, fields):
    return np.array([np.interp(fields[name], ends, (-1, 1)) for name, ends in task.actions.items()])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("name", "model"), [(GO_TO, "full"), (LIFT_BOX, "lean")])
def test_the_samples_pass_gymnasiums_checks(name, model):
    check_env(gymnasium.make(name, model=model).unwrapped, skip_render_check=True)


def test_a_seed_gives_the_same_episodes_on_any_number_of_threads():
    actions = np.random.default_rng(0).uniform(-1, 1, (6, 4, 3))

    def rollout(envs, seed):
        return np.array([envs.reset(seed=seed)[0], *(envs.step(a)[0] for a in actions)])

    one, two = (gymnasium.make_vec(GO_TO, 4, threads=threads) for threads in (1, 2))
    first = rollout(one, 3)
    assert (rollout(one, 4) != first).any()
    assert (rollout(one, 3) == first).all() and (rollout(two, 3) == first).all()


def test_steering_at_the_goal_reaches_it_and_the_robot_starts_again():
    envs = gymnasium.make_vec(GO_TO, 8, threads=1)
    seen, reached, ended = envs.reset(seed=0)[0], np.zeros(8, bool), np.zeros(8, bool)
    for _ in range(150):
        wishes = (dict(zip(go_to.TASK.actions, 1.2 * row, strict=False)) for row in seen)
        seen, rewards, terminated, _, info = envs.step([action_for(go_to.TASK, w) for w in wishes])
        assert not envs.world.steps[ended].any() and not rewards[ended].any()
        assert (rewards[info["is_success"]] > 1).all()
        reached, ended = reached | info["is_success"], terminated
    assert reached.sum() >= 7


@pytest.mark.parametrize("model", ["lean", "full"])
def test_a_squeeze_lifts_the_box(model):
    env = gymnasium.make(LIFT_BOX, model=model, randomize=False)
    env.reset(seed=0)
    robots, arms = env.unwrapped.world.robots, {1: Arm("left"), -1: Arm("right")}
    for step in range(70):
        if step <= 25:
            box = robots.body("box").position[0] - robots.position[0]
        forward = np.interp(step, (8, 18), (-0.2, 0))
        across, up = np.interp(step, (25, 35), (0.3, 0.08)), np.interp(step, (38, 55), (0.05, 0.32))
        fields = {"height": 0.98, "pitch": 0}
        for sign, arm in arms.items():
            fields |= arm.reach(box + np.array([forward - 0.02, sign * across, up]))
        *_, terminated, _, info = env.step(action_for(lift_box.TASK, fields))
        if terminated:
            break
    assert info == {"is_success": True, "fell": False}


def test_a_users_task_has_their_fields_scene_and_functions(room):
    task = Task(
        actions={"height": (0.8, 1.0)},
        fixed={"pitch": 0.3},
        observe=lambda world: world.robots.position - world.robots.body("mark").position,
        reward=lambda world: world.robots.attitude[:, 1],
        scene=room('<body name="mark" pos="5 0 0"/>'),
        start=(4, 0, 0),
        seconds=2,
        control_steps=25,
    )
    env = gymnasium.make(OWN, task=task)
    env.reset(seed=0)
    steps = [env.step([-1]) for _ in range(4)]
    assert [step[3] for step in steps] == [False, False, False, True]
    assert steps[-1][0] == pytest.approx((-1, 0, 0.8), abs=0.12)
    assert steps[-1][1] == pytest.approx(0.3, abs=0.08)


def test_mistakes_are_named():
    with pytest.raises(MhcError, match="unknown field 'speed'"):
        replace(go_to.TASK, actions={"speed": (0, 1)})
    with pytest.raises(MhcError, match=r"observe gave shape \(3,\), not \(1, size\)"):
        gymnasium.make(OWN, task=replace(go_to.TASK, observe=lambda world: np.zeros(3)))
    with pytest.raises(MhcError, match="task="):
        gymnasium.make(OWN)
    with pytest.raises(MhcError, match="'lean' or 'full'"):
        gymnasium.make(GO_TO, model="fast")
    with pytest.raises(MhcError, match="finite number for each of vx, vy, turn_rate"):
        gymnasium.make(GO_TO).unwrapped.step([0, np.nan, 0])


def test_the_example_lets_stable_baselines_learn(capsys):
    pytest.importorskip("stable_baselines3")
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "learn_go_to.py")
    brief = replace(go_to.TASK, seconds=0.3)
    envs = example["ForSb3"](gymnasium.make_vec(OWN, 2, task=brief, threads=1))
    envs.reset()
    seen, _, done, infos = [envs.step(np.ones((2, 3))) for _ in range(3)][-1]
    assert done.all() and infos[0]["TimeLimit.truncated"] and not envs.envs.world.steps.any()
    assert (seen[0] != infos[0]["terminal_observation"]).any()
    example["main"](minutes=0.005, robots=2, episodes=1)
    assert re.search(r"full model: \d of 1 goals reached", capsys.readouterr().out)
