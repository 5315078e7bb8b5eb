import csv
import re
from dataclasses import replace
from math import cos, exp, sin

import numpy as np
import pytest
import torch

from mhc_core import digit, pose
from mhc_core.cli import main
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_sim.local import LocalClient
from mhc_training.agents.inputs import Sensors
from mhc_training.config import Aids
from mhc_training.env import paper_rewards as rewards
from mhc_training.env.director import Director
from mhc_training.env.library import Library
from mhc_training.env.truth import Truth
from mhc_training.env.world import World
from mhc_training.learning.examiner import Examiner
from mhc_training.methods import Graph, new_agent
from mhc_training.recipes import RECIPES
from mhc_training.runs import experiments, folder
from mhc_training.runs.checkpoint import load_checkpoint

PAPER = RECIPES["paper"]
ARMS = pose.ARMS[pose.ANGLES]

pytestmark = pytest.mark.usefixtures("own_signal_handlers")


def small(recipe):
    return replace(recipe, ppo=replace(recipe.ppo, robots=6, steps=48, batch=4, epochs=2))


@pytest.fixture
def truth():
    """One robot, with every quantity a round number."""
    values = {
        "angles": np.where(ARMS, 0.1, 0.3),
        "velocity": [0.3, 0.4, 9],
        "acceleration": [1, -2, 7],
        "posture": [0, 0.3, 0.9],
        "ankles": rewards.STANDING_ANKLES + np.array([[0.03, 0, 0], [0, 0.04, 0]]),
        "sole_attitude": [[0.1, -0.1, 0], [0, 0, 0.3]],
        "torque": -digit.MAX_TORQUE / 2,
    }
    return Truth(*(np.array([values.get(name, np.nan)]) for name in Truth._fields))


def step(vx, since_one_foot=0.3):
    target, mask = np.zeros((1, 46)), pose.ROOT_MASK | pose.mask_of(["left_elbow", "right_elbow"])
    target[0, pose.indices(["left_elbow", "right_elbow"])] = 0.4, 0.5
    target[0, pose.ROOT] = vx, 0, 0, 0, 0.1, 0.95
    rest = [0.1], np.full((1, 20), -0.25), [[0.5, 0]], [since_one_foot]
    return rewards.Step(target, mask[None], *map(np.array, rest))


def test_each_published_reward_term_has_the_value_worked_out_by_hand(truth):
    either = {
        "tracking": exp(-1.5 * 0.5),
        "yaw": exp(-300 * (1 - cos(0.05) ** 2)),
        "tilt": exp(-30 * sin(0.1) ** 2),
        "height": exp(-1),
        "feet_orientation": exp(-0.5),
        "arms": exp(-3 * 0.08**0.5),
        "acceleration": exp(-0.1),
        "action_change": exp(-0.1),
        "torque": exp(-0.01),
    }
    standing = {"velocity": exp(-2.5), "feet_position": exp(-0.15), "air_time": 1, "contact": 1}
    walking = {"velocity": exp(-1.25), "feet_position": 1, "air_time": 0.1, "contact": 0}
    for vx, expected in ((0, standing), (0.6, walking)):
        values = {name: value.item() for name, value in rewards.terms(truth, step(vx)).items()}
        assert values == pytest.approx(either | expected)
    assert rewards.terms(truth, step(0.6, since_one_foot=0.2))["contact"] == 1


def test_style_counts_only_where_the_legs_are_free():
    ones = dict.fromkeys(rewards.TASK | rewards.STYLE | rewards.REGULAR, np.ones(2))
    masks = np.array([pose.ARMS, pose.mask_of(["left_knee"])])
    assert rewards.total(ones, masks) == pytest.approx([0.84 + 1.23, 0.84])


def test_a_robot_topples_once_its_weight_is_well_off_its_feet(truth):
    def topples(x, y, half_stance=0.14):
        ankles = np.array([[[0, half_stance, -0.9], [0, -half_stance, -0.9]]])
        state = truth._replace(ankles=ankles, mass_centre=np.array([[x, y, 0]]))
        return rewards.overhang(state) > Aids().overhang

    assert topples(0.26, 0) and topples(-0.26, 0.1) and topples(0, -0.4) and topples(0.2, 0.34)
    assert not (topples(0.24, 0) or topples(0, 0.38) or topples(0, 0, 0) or topples(0, 0.4, 0.4))


def test_stages_scale_with_the_budget():
    def episodes(name, samples):
        recipe = replace(RECIPES[name], samples=samples)
        stages = (recipe.stage_at(share * samples) for share in (0.1, 0.3, 0.9))
        return [(stage.episode, stage.odds[2] > 0) for stage in stages]

    locomotion, stability, whole_body = (300, False), (800, False), (800, True)
    for samples in (1e3, 1e9):
        assert episodes("paper", samples) == [locomotion, stability, whole_body]
        assert episodes("loco-mask", samples) == [locomotion, whole_body, whole_body]
        assert episodes("no-curriculum", samples) == [whole_body] * 3
        assert episodes("locomotion-offsets", samples) == [locomotion, locomotion, stability]
    assert [RECIPES["default"].stage_at(n).odds[2] > 0 for n in (1e6, 5e6)] == [False, True]


def test_a_new_run_skips_only_the_passed_stages_that_it_shares():
    passed = PAPER.curriculum.stages[:2]
    shared = {name: recipe.stages_shared_with(passed) for name, recipe in RECIPES.items()}
    assert shared["paper"] == shared["locomotion-offsets"] == 2 and shared["loco-mask"] == 1
    assert shared["locomotion-train"] == shared["no-curriculum"] == 0


def test_a_stage_is_passed_by_few_falls_and_small_errors_over_enough_samples():
    def passes(falls, error, rollouts=5):
        totals = {"samples": 1e5, "episodes": 300, "blowups": 0, "commanded_seconds": 600}
        totals |= {"commanded_falls": falls, "commanded_robots": 1, "commanded/velocity_m_s": error}
        examiner = Examiner()
        return [examiner.passes(stage, totals) for _ in range(rollouts)]

    stage = replace(PAPER.curriculum.stages[0], pass_marks=(0.2, 0.2))
    assert passes(1, 0.1) == [False] * 4 + [True]
    assert not any(passes(3, 0.1, 12) + passes(1, 0.3, 12))
    assert PAPER.stage_at(0, passed=1) == PAPER.curriculum.stages[1]


def test_the_paper_sees_its_four_masks_and_its_clips_as_they_are():
    rng, clip = np.random.default_rng(0), load_clip(find_clip("14_05_drink"))
    director = Director(
        200, Library([(clip, 1)], [], False, rng), PAPER.curriculum.stages[2], False, rng
    )
    published = (pose.ROOT_MASK, pose.ROOT_MASK | pose.ARMS, np.ones(46, bool))
    assert set(map(tuple, director.mask.astype(bool))) == set(map(tuple, published))
    whole = director.target[director.mask.all(axis=1)]
    assert np.abs(whole[:, None] - clip.pose)[..., :20].max(axis=2).min(axis=1).max() < 0.05


def test_a_stage_pushes_with_the_forces_that_it_states():
    recipe, agent = replace(PAPER, ppo=replace(PAPER.ppo, robots=400)), new_agent(PAPER)
    world = World(recipe, agent.kp, agent.kd, np.random.default_rng(0))
    for _ in range(30):
        world.forces.shove(PAPER.curriculum.stages[0], np.zeros(400))
    forces = np.linalg.norm(world.truth().push, axis=1) / pose.DT
    assert 80 <= forces[forces > 0].min() < 150 and 700 < forces.max() <= 800
    assert (forces > 0).mean() == pytest.approx(1 - 0.99**30, abs=0.07)


def setpoint(name, target, mask, orientation=(0.9, 0.1, 0.2, 0.37), trained=True):
    torch.manual_seed(0)
    agent = new_agent(RECIPES[name]).requires_grad_(False)
    agent.actor.decoder.weight *= 100
    agent.actor.encoder[0].weight += 0.1 * trained
    inputs = digit.STAND, np.zeros(20), orientation, np.zeros(3), target * mask, mask, [], []
    rows = (torch.tensor(np.array([values]), dtype=torch.float32) for values in inputs)
    return Graph(agent)(*rows, torch.zeros(1, agent.memory_size))[0][0].numpy()


def test_the_baselines_send_arms_straight_to_the_motors_and_only_one_sees_them():
    first, second, whole = pose.REST, pose.REST + 0.2 * pose.ARMS, np.ones(46, bool)
    for name, sees in (("locomotion-offsets", False), ("locomotion-train", True)):
        before, after = setpoint(name, first, whole), setpoint(name, second, whole)
        assert after[ARMS] == pytest.approx(second[pose.ANGLES][ARMS])
        assert (after[~ARMS] != before[~ARMS]).any() == sees
        assert (setpoint(name, first + 0.2 * pose.LEGS, whole) == before).all()


def test_the_untrained_paper_policy_follows_given_joints_and_rests_the_others():
    target = pose.REST + 0.3 * pose.ARMS + 0.1 * pose.LEGS
    resting = setpoint("paper", target, pose.ROOT_MASK, trained=False)
    assert resting == pytest.approx(digit.STAND, abs=0.15)
    for mask in (pose.ARMS, pose.ARMS | pose.LEGS):
        moved = ((target - pose.REST) * mask)[pose.ANGLES]
        actual = setpoint("paper", target, mask, trained=False)
        assert actual == pytest.approx(resting + moved, abs=1e-6)


def test_the_papers_policy_starts_from_any_yaw_and_either_sign():
    turned = setpoint("paper", pose.REST, pose.ARMS, (0.37, 0.2, -0.1, -0.9))
    assert turned == pytest.approx(setpoint("paper", pose.REST, pose.ARMS), abs=1e-6)


def test_the_papers_policy_stays_mirror_symmetric_as_it_learns(tmp_path):
    assert folder.train(tmp_path, replace(small(PAPER), samples=600), workers=1)
    graph, rng = Graph(load_checkpoint(tmp_path).agent()), np.random.default_rng(0)
    angles, speeds, gyro = rng.normal(digit.STAND, 0.1), rng.normal(size=20), rng.normal(size=3)
    turn, target = np.array([0.9, 0.1, 0.2, 0.37]), rng.normal(pose.REST, 0.1)

    def swapped(motors):
        return -np.roll(motors, 10)

    @torch.no_grad()
    def offsets(*inputs):
        rows = (torch.tensor(np.array([x])).float() for x in (*inputs, np.ones(46), [], []))
        setpoints, _ = graph(*rows, torch.zeros(1, graph.policy.memory_size))
        return setpoints[0].numpy() - inputs[-1][pose.ANGLES]

    plain = offsets(angles, speeds, turn, gyro, target)
    sensed = swapped(angles), swapped(speeds), turn * (1, -1, 1, -1), gyro * (-1, 1, -1)
    assert np.abs(plain).max() > 1e-3
    assert offsets(*sensed, pose.mirror(target)) == pytest.approx(swapped(plain), abs=1e-5)


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_trains_through_its_stages_and_exports_what_the_stack_runs(name, tmp_path):
    assert folder.train(tmp_path, replace(small(RECIPES[name]), samples=1200), workers=1)
    rows = list(csv.DictReader((tmp_path / "progress.csv").read_text().splitlines()))
    assert 1200 <= int(rows[-1]["samples"]) < 1500 and all(float(row["kl"]) > 0 for row in rows)
    client, graph = LocalClient(tmp_path / "policy.onnx"), Graph(load_checkpoint(tmp_path).agent())
    policy, memory = Policy(tmp_path / "policy.onnx"), torch.zeros(1, graph.policy.memory_size)
    assert policy.provenance["recipe"]["name"] == name
    client.hold(vx=0.3, turn_rate=0.5, left_elbow=0.1)
    for status in (client.next_status() for _ in range(25)):
        inputs = [*map(status.state.sensors.get, Sensors._fields), status.target, status.mask]
        inputs += [np.zeros(len(policy.ahead_steps) * pose.SIZE)] * 2
        with torch.no_grad():
            expected, memory = graph(*(torch.tensor(x[None]).float() for x in inputs), memory)
        actual = policy.act(status.state.sensors, status.target, status.mask)
        assert actual == pytest.approx(expected.numpy(), abs=1e-3)


def test_flags_change_a_named_recipe_even_to_the_default_recipes_value(tmp_path, capsys):
    flags = "--recipe paper --samples 50 --ppo.robots 4 --ppo.steps 24 --ppo.epochs 1 --workers 1"
    flags += " --ppo.advantages plain"
    assert main(["train", "--run", str(tmp_path), *flags.split()]) == 0
    ppo = replace(PAPER.ppo, robots=4, steps=24, epochs=1, advantages="plain")
    assert load_checkpoint(tmp_path).recipe == replace(PAPER, samples=50, ppo=ppo)
    for wrong, cause in (
        (["--start-from", str(tmp_path)], "use --recipe paper"),
        (["--start-from", "shipped", "--samples", "1e6"], "raise --samples"),
        (["--ppo.robots", "0"], "--ppo.robots must be above 0"),
    ):
        assert main(["train", "--run", str(tmp_path / "new"), *wrong]) == 1
        assert cause in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_going_on_from_a_released_paper_run_keeps_the_gains_that_its_weights_learned_with(request):
    start = load_checkpoint(request.config.rootpath / "test/released/paper")
    assert folder.continued(PAPER, start).prior == start.recipe.prior
    assert start.recipe.prior.drives != PAPER.prior.drives


def test_experiments_write_tables_and_curves_and_do_nothing_twice(tmp_path, monkeypatch):
    for name in "ABC":
        load_clip(find_clip("wave")).save(tmp_path / "sets" / f"set{name}" / "wave.npz")
    monkeypatch.setattr(experiments, "RECIPES", {name: small(r) for name, r in RECIPES.items()})
    monkeypatch.setattr(experiments, "SHIPPED_CLIPS", tmp_path / "sets")
    flags = "--samples 500 --minor-samples 200 --recipes paper loco-mask --sets A AB --seconds 2"
    command = ["experiments", "--out", str(tmp_path), "--workers", "1", *flags.split()]
    assert main(command) == 0
    tables, log = (tmp_path / "tables.md").read_text(), tmp_path / "paper-AB" / "progress.csv"
    assert "| loco-mask | A | 0.0002M | A |" in tables and "| paper | AB | 0.0005M | C |" in tables
    falls, *errors = tables.splitlines()[-1].split("|")[5:9]
    mean, low, high = map(float, re.findall(r"[\d.]+", falls))
    assert low <= mean <= high and high - low > 30  # three episodes say little
    last_row = [mean, *(float(error.split()[0]) for error in errors)]
    assert all(0 < figure <= top for figure, top in zip(last_row, (100, 1, 2, 2), strict=True))
    assert (tmp_path / "curves.png").stat().st_size > 10_000
    before = log.read_text()
    monkeypatch.delattr(experiments, "evaluate")
    assert main(command) == 0
    assert (log.read_text(), (tmp_path / "tables.md").read_text()) == (before, tables)
