import numpy as np
import pytest
import torch

from mhc_core import digit, pose
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_core.robot import kinematics
from mhc_sim.models.robots import Robots
from mhc_training.agent import leg, restraint
from mhc_training.agent.agent import KD, KP, Agent
from mhc_training.agent.perception import Sensors
from mhc_training.checkpoint import Checkpoint, Progress
from mhc_training.config import Recipe
from mhc_training.export import export_policy
from mhc_training.methods import Graph


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


@pytest.fixture
def agent():
    """Untrained, but with outputs large enough to matter."""
    torch.manual_seed(0)
    agent = Agent(Recipe().network).requires_grad_(False)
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
    ]


def run(agent, steps):
    memory, setpoints = torch.zeros(len(steps[0][0]), agent.memory_size), []
    for inputs in steps:
        setpoint, memory = Graph(agent)(*map(tensor, inputs), memory)
        setpoints.append(setpoint.numpy())
    return np.array(setpoints)


def test_the_series_gives_the_ankle():
    rng = np.random.default_rng(0)
    motors, tilt = rng.normal(digit.STAND, 0.3, (50, 20)), rng.normal(0, 0.4, (50, 2))
    base = kinematics.Frame(np.zeros(3), kinematics.attitude_matrix(np.pad(tilt, ((0, 0), (0, 1)))))
    exact = kinematics.link_frames(kinematics.joint_angles(motors), base)["left_toe_roll"].position
    assert leg.ankle(leg.waves(tensor(np.c_[motors[:, :4], tilt]))) == pytest.approx(
        exact, abs=2e-3
    )


def test_the_servo_moves_the_ankle_as_asked():
    posture = tensor([[[*digit.STAND[:4], 0.05, 0.2]] * 2])
    demands = torch.zeros(1, 2, 11)
    demands[..., [0, 1, 3]] = tensor([0.02, -0.01, 0.015])
    change = leg.Servo(KP)(leg.waves(posture), demands)
    moved = posture + torch.nn.functional.pad(change[..., :4], (0, 2))
    travel = leg.ankle(leg.waves(moved)) - leg.ankle(leg.waves(posture))
    assert travel[0, 0].numpy() == pytest.approx([0.02, -0.01, 0.015], abs=3e-3)


def test_travel_is_cut_to_what_the_posture_allows_and_keeps_its_direction():
    rng = np.random.default_rng(0)
    travel = tensor(rng.uniform((-1, -1, -6), (1.6, 1, 6), (200, 3)))
    upright, crouched = (
        restraint.walkable(travel, tensor(posture)) / travel
        for posture in ((0, 0, 0.98), (0, 0.6, 0.7))
    )
    assert upright.numpy() == pytest.approx(upright[:, :1].expand(-1, 3).numpy(), rel=1e-5)
    assert (crouched > 0).all() and (crouched <= upright).all() and (crouched < upright).any()
    brisk = tensor([1.5, 0, 0])
    assert (restraint.walkable(brisk, tensor([0, 0, 0.98])) == brisk).all()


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
        ]
        for q, v, turn, gyro, t, m in steps
    ]
    assert run(agent, mirrored) == pytest.approx(swapped(run(agent, steps)), abs=1e-3)


def test_the_sign_and_the_yaw_of_the_orientation_do_not_matter(agent):
    rng = np.random.default_rng(2)
    steps = [random_inputs(rng) for _ in range(10)]
    # Times -k: half a turn about the vertical, and the opposite sign.
    turned = [[*s[:2], s[2][:, ::-1] * (1, 1, -1, -1), *s[3:]] for s in steps]
    assert run(agent, turned) == pytest.approx(run(agent, steps), abs=1e-3)


def test_the_policy_file_does_what_torch_does_for_a_long_time(agent, tmp_path):
    recipe = Recipe(clips=("/secret/dances",))
    export_policy(Checkpoint(recipe, Progress(), agent.state_dict(), {}), tmp_path / "p.onnx")
    exported, driver, robots = Policy(tmp_path / "p.onnx"), Policy(), Robots()
    clip, steps, setpoints = load_clip(find_clip("26_11_bend-lift")), [], []
    for step in range(600):
        mask = (np.ones(46, bool), pose.ARMS, pose.ROOT_MASK)[step // 200]
        sensors, target = robots.sensors(), clip.pose[step % len(clip.pose)] * mask
        steps.append([*(sensors[name] for name in Sensors._fields), [target], [mask]])
        setpoints.append(exported.act(sensors, target, mask))
        robots.step(driver.act(sensors, target, mask), driver.kp, driver.kd)
    assert np.array(setpoints) == pytest.approx(run(agent, steps), abs=1e-3)
    assert (exported.kp == KP).all() and (exported.kd == KD).all()
    assert exported.provenance["recipe"]["clips"] == ["dances"]
    assert b"mhc_training/" not in (tmp_path / "p.onnx").read_bytes()
