import csv
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
import torch

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.control.policy import Policy
from mhc_sim.models.robots import Robots
from mhc_training.agents.inputs import Sensors
from mhc_training.config import Ppo, Recipe
from mhc_training.learning.ppo import advantages, episodes
from mhc_training.learning.soap import Soap
from mhc_training.learning.trainer import Job, Trainer
from mhc_training.methods import Graph
from mhc_training.runs.checkpoint import SHIPPED, load_checkpoint

SMALL = Recipe(ppo=Ppo(robots=16, steps=8, batch=8))
SMALL_FLAGS = ["--ppo.robots", "16", "--ppo.steps", "8", "--ppo.batch", "8"]


def trainer(recipe=SMALL, start=None):
    torch.set_num_threads(1)
    return Trainer(Job(None, 0, recipe, [], [], start))


def column(run, name):
    path = run / "progress.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else []
    return [float(row[name]) for row in rows if row[name]]


def test_advantages_stop_at_a_fall_and_bootstrap_at_the_end():
    reward, value = torch.ones(3, 2), torch.full((4, 2), 2.0)
    fell = torch.tensor([[0, 0], [0, 1], [0, 0]]).bool()
    valid = torch.tensor([[1, 1], [1, 1], [1, 0]]).bool()
    result = advantages(reward, value, valid, fell, discount=0.9, smoothing=0.5)
    assert result[:, 0].tolist() == pytest.approx([0.8 + 0.45 * 1.16, 1.16, 0.8])
    assert result[:, 1].tolist() == pytest.approx([0.8 - 0.45, -1, 0])


def test_episodes_cover_every_valid_step_once_and_end_at_each_fall():
    rng = np.random.default_rng(0)
    valid = torch.tensor(rng.random((40, 9)) < 0.8)
    fell, covered = valid & torch.tensor(rng.random((40, 9)) < 0.15), torch.zeros(40, 9)
    for robot, first, last in zip(*episodes(valid, fell), strict=True):
        covered[first : last + 1, robot] += 1
        assert not fell[first:last, robot].any()
        assert last == 39 or fell[last, robot] or not valid[last + 1, robot]
    assert (covered == valid).all()


def test_it_learns():
    learner = trainer(Recipe(ppo=Ppo(robots=96, epochs=3, batch=24, target_kl=0.06)))
    rewards = [learner.iterate()["reward"] for _ in range(30)]
    assert np.mean(rewards[-10:]) > np.mean(rewards[3:13]) + 0.04


def test_a_simulation_that_blows_up_is_counted_and_kept_from_the_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs where it runs
    learner = trainer()
    learner.iterate()
    learner._rollouts._world._qvel[3, 8], learner._rollouts._world._qvel[5, 0] = np.nan, 1e30
    figures = learner.iterate()
    assert figures["blowups"] == 2 and np.isfinite(list(figures.values())).all()
    assert all(weight.isfinite().all() for weight in learner.checkpoint().weights.values())
    assert learner.iterate()["blowups"] == 0


def test_a_checkpoint_restores_weights_optimiser_and_curriculum(tmp_path):
    first = trainer()
    first.iterate()
    first.progress.push = 77.0
    first.checkpoint().save(tmp_path / "checkpoint.pt")
    saved, loaded = first.checkpoint(), load_checkpoint(tmp_path)
    restored = trainer(loaded.recipe, loaded).checkpoint()
    assert (restored.recipe, restored.progress) == (saved.recipe, first.progress)
    torch.testing.assert_close(restored.weights, saved.weights, rtol=0, atol=0)
    torch.testing.assert_close(
        restored.optimizer["state"], saved.optimizer["state"], rtol=0, atol=0
    )
    assert restored.optimizer["param_groups"] == saved.optimizer["param_groups"]


def test_settings_arrive():
    def first_reward(**changes):
        return trainer(replace(SMALL, **changes)).iterate()["reward"]

    plan = SMALL.curriculum
    variants = [{}, {"seed": 1}, {"physics_hz": 200}]
    variants += [
        {"curriculum": replace(plan, **{name: 0})} for name in ("randomization", "flawed", "pulled")
    ]
    assert len({first_reward(**changes) for changes in variants}) == len(variants)
    assert first_reward() == first_reward()


def test_soap_learns_from_correlated_inputs_far_sooner_than_adam():
    def final_loss(rotate):
        torch.manual_seed(0)
        inputs = torch.randn(256, 1) + 0.03 * torch.randn(256, 12)
        wanted, weight = inputs @ torch.randn(12, 4), torch.zeros(12, 4, requires_grad=True)
        optimizer = Soap([{"params": [weight]}], 0.02, rotate)
        for rate in np.linspace(0.02, 0, 300):
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            (loss := (inputs @ weight - wanted).square().mean()).backward()
            optimizer.step()
        return loss.item()

    assert final_loss(rotate=True) < 0.2 * final_loss(rotate=False)


@torch.no_grad()
def test_the_shipped_checkpoint_is_the_shipped_policy():
    checkpoint, policy, robots = load_checkpoint(SHIPPED), Policy(), Robots()
    agent, sensors = Graph(checkpoint.agent().requires_grad_(False)), robots.sensors()
    target, mask = pose.REST[None] * 0.95, np.ones((1, pose.SIZE))
    inputs = [*(sensors[name] for name in Sensors._fields), target, mask]
    inputs += [np.zeros((1, len(policy.ahead_steps) * pose.SIZE))] * 2
    memory = torch.zeros(1, agent.policy.memory_size)
    for _ in range(20):
        setpoint, memory = agent(*(torch.tensor(values).float() for values in inputs), memory)
        assert policy.act(sensors, target, mask) == pytest.approx(setpoint.numpy(), abs=1e-3)
    assert policy.provenance["samples"] == checkpoint.progress.samples


def test_a_run_survives_ctrl_c_and_a_kill_and_changes_its_number_of_workers(
    spawn, tmp_path, eventually
):
    def train(workers, *flags):
        rows = len(column(tmp_path, "samples"))
        process = spawn("mhc", "train", "--run", tmp_path, "--workers", workers, *flags)
        eventually(lambda: len(column(tmp_path, "samples")) > rows + 3, 90)
        return process

    process = train(2, *SMALL_FLAGS)
    assert main(["train", "--run", str(tmp_path)]) == 1, "one trainer at a time"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert Policy(tmp_path / "policy.onnx").provenance["samples"] == column(tmp_path, "samples")[-1]
    process = train(1)
    process.kill()
    process.wait()
    assert main(["train", "--run", str(tmp_path), "--seed", "5"]) == 1, "the recipe is fixed"
    assert spawn("mhc", "train", "--run", tmp_path, "--minutes", "0.01").wait(90) == 0
    samples = column(tmp_path, "samples")
    assert (
        samples == sorted(set(samples))
        and samples[-1] == load_checkpoint(tmp_path).progress.samples
    )
    assert any((tmp_path / "tensorboard").iterdir())


def test_no_thread_of_the_workers_group_is_left_to_abort_the_exit(tmp_path):
    flags = ["train", "--run", str(tmp_path), "--workers", "1", "--samples", "100", *SMALL_FLAGS]
    script = f"""
from pathlib import Path
from mhc_core.cli import main
assert main({flags}) == 0
print("threads:", *(path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm")))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "gloo" not in output.split("threads:")[1]


def test_under_torchrun_a_killed_worker_costs_no_more_than_the_unsaved_steps(
    spawn, tmp_path, eventually, monkeypatch
):
    def torchrun(*flags):
        with socket.create_server(("127.0.0.1", 0)) as free:
            meeting = ["--master-addr", "127.0.0.1", "--master-port", free.getsockname()[1]]
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2, *meeting]
        return spawn(*launcher, "-m", "--", "mhc_core", "train", "--run", tmp_path, *flags)

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))
    assert torchrun("--minutes", 1e-4, *SMALL_FLAGS).wait(120) == 0
    (saved,) = column(tmp_path, "samples")
    assert 16 * 8 < saved <= 2 * 16 * 8, "both ranks simulate"
    process = torchrun()
    eventually(lambda: len(column(tmp_path, "samples")) > 3, 120)
    psutil.Process(process.pid).children()[-1].kill()
    assert process.wait(60) != 0
    saved = load_checkpoint(tmp_path).progress.samples
    assert spawn("mhc", "train", "--run", tmp_path, "--minutes", 1e-4, "--workers", 1).wait(90) == 0
    assert column(tmp_path, "samples")[-2] == saved < column(tmp_path, "samples")[-1]
