import numpy as np
import pytest
import torch

from mhc_core import digit, pose
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_sim.models.robots import Robots
from mhc_training.agents.inputs import Sensors
from mhc_training.config import Recipe
from mhc_training.methods import Graph, new_agent
from mhc_training.runs.checkpoint import Checkpoint, Progress
from mhc_training.runs.export import policy_bytes

AHEAD = Recipe().prior.commands.ahead_steps


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


@pytest.fixture
def agent():
    """Untrained, but with outputs large enough to matter."""
    torch.manual_seed(0)
    agent = new_agent(Recipe()).requires_grad_(False)
    agent.actor.head.output.normal_(0, 0.02)
    agent.actor.estimator.normal_(0, 0.02)
    return agent


def random_inputs(rng, count=16):
    quaternion = rng.normal((3, 0, 0, 0), (0, 0.3, 0.3, 2), (count, 4))
    mask = rng.random((count, 46)) < rng.random((count, 1)) * 1.5
    return [
        rng.normal(digit.STAND, 0.1, (count, 20)),
        rng.normal(0, 1, (count, 20)),
        quaternion / np.linalg.norm(quaternion, axis=1, keepdims=True),
        rng.normal(0, 0.5, (count, 3)),
        rng.normal(pose.REST, 0.1, (count, 46)) * mask,
        mask,
        rng.normal(pose.REST, 0.1, (count, len(AHEAD), 46)) * mask[:, None],
        mask[:, None].repeat(len(AHEAD), axis=1),
    ]


@torch.no_grad()
def run(agent, steps):
    memory, setpoints = torch.zeros(len(steps[0][0]), agent.memory_size), []
    for inputs in steps:
        setpoint, memory = Graph(agent)(*(tensor(x).flatten(1) for x in inputs), memory)
        setpoints.append(setpoint.numpy())
    return np.array(setpoints)


def test_a_mirrored_world_gets_mirrored_setpoints(agent):
    def swapped(motors):
        return -np.roll(motors, 10, axis=-1)

    rng = np.random.default_rng(1)
    steps = [random_inputs(rng) for _ in range(10)]
    mirrored = [
        [
            swapped(q),
            swapped(v),
            turn * (1, -1, 1, -1),
            gyro * (-1, 1, -1),
            pose.mirror(t),
            m[:, pose.MIRROR_ORDER],
            pose.mirror(later),
            known[..., pose.MIRROR_ORDER],
        ]
        for q, v, turn, gyro, t, m, later, known in steps
    ]
    assert run(agent, mirrored) == pytest.approx(swapped(run(agent, steps)), abs=1e-3)


def test_the_sign_and_the_yaw_of_the_orientation_do_not_matter(agent):
    rng = np.random.default_rng(2)
    steps = [random_inputs(rng) for _ in range(10)]
    # Times -k: half a turn about the vertical, and the opposite sign.
    turned = [[*s[:2], s[2][:, ::-1] * (1, 1, -1, -1), *s[3:]] for s in steps]
    assert run(agent, turned) == pytest.approx(run(agent, steps), abs=1e-3)


def test_the_policy_file_does_what_torch_does_for_a_long_time(agent, tmp_path):
    recipe = Recipe(clips=("/secret/dances",), start="/secret/first/checkpoint.pt")
    graph = policy_bytes(Checkpoint(recipe, Progress(), agent.state_dict(), {}))
    (tmp_path / "p.onnx").write_bytes(graph)
    exported, driver, robots = Policy(tmp_path / "p.onnx"), Policy(), Robots()
    clip, steps, setpoints = load_clip(find_clip("26_11_bend-lift")), [], []
    for step in range(600):
        mask = (np.ones(46, bool), pose.ARMS, pose.ROOT_MASK)[step // 200]
        sensors, target = robots.sensors(), clip.pose[step % len(clip.pose)] * mask
        later = clip.pose[np.add(step, [AHEAD]) % len(clip.pose)] * mask
        ahead = later, np.broadcast_to(mask, later.shape)
        steps.append([*(sensors[name] for name in Sensors._fields), [target], [mask], *ahead])
        setpoints.append(exported.act(sensors, target, mask, *ahead))
        robots.step(driver.act(sensors, target, mask), driver.kp, driver.kd)
    assert np.array(setpoints) == pytest.approx(run(agent, steps), abs=5e-3)
    assert (exported.kp == agent.kp).all() and (exported.kd == agent.kd).all()
    assert exported.provenance["recipe"]["clips"] == ["dances"]
    assert b"mhc_training/" not in graph and b"secret" not in graph
