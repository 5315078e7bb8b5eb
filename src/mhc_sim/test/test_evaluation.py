import html
import json
import re
import shlex
from dataclasses import fields, replace

import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.cli import main
from mhc_core.clip import find_clip, load_clip
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_sim.evaluation import statistics, tables
from mhc_sim.evaluation.comparison import Comparison
from mhc_sim.evaluation.episode import Episode, Result
from mhc_sim.evaluation.figures import MEANINGS
from mhc_sim.evaluation.flaws import Flaw, FlawedRobot
from mhc_sim.evaluation.plan import Draw
from mhc_sim.evaluation.protocol import Protocol
from mhc_sim.evaluation.report import page
from mhc_sim.evaluation.running import SIDE_BY_SIDE, replay, run
from mhc_sim.evaluation.trials import TRIALS
from mhc_sim.models.robots import Robots
from mhc_sim.models.variant import STOCK

GAINS = np.full(20, 200.0), np.full(20, 5.0)


def invented(errors, failures=0, trial="shoves", clips=None):
    names, case = TRIALS[trial].figures, next(iter(TRIALS[trial].cases))
    return [
        Result(
            Episode(trial, case, 100, 0, i, False, False, clips and clips[i]),
            2.0,
            i < failures,
            i < failures,
            dict.fromkeys(names, error),
        )
        for i, error in enumerate(errors)
    ]


def test_intervals_match_the_textbook():
    assert statistics.percentage(0, 20) == pytest.approx((0, 0, 16.1), abs=0.1)
    assert statistics.percentage(5, 10) == pytest.approx((50, 23.7, 76.3), abs=0.1)
    assert statistics.mean([1, 2, 3, np.nan]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)
    assert np.isnan(statistics.mean([1]).low)
    assert statistics.lopsided(6, 0, 0.05) and not statistics.lopsided(5, 0, 0.05)


def test_intervals_cover_the_truth_at_small_counts():
    rng = np.random.default_rng(0)
    means = [statistics.mean(values) for values in rng.normal(size=(600, 3))]
    assert np.mean([e.low < 0 < e.high for e in means]) > 0.925  # 1.96 standard errors: 0.81
    splits = rng.multinomial(8, (0.3, 0.1, 0.6), 600)
    changes = [statistics.percentage_difference(first, second, 8) for first, second, _ in splits]
    assert np.mean([e.low < 20 < e.high for e in changes]) > 0.925


def test_equal_policies_are_seldom_told_apart():
    pairs = np.random.default_rng(0).lognormal(size=(200, 2, 6))
    verdicts = [Comparison(invented(a), invented(b)).verdict for a, b in pairs]
    assert verdicts.count("unclear") >= 190


@pytest.mark.parametrize(
    ("scale", "failures", "other_failures", "verdict"),
    [
        (1, 3, 3, "unclear"),
        (0.7, 0, 0, "better"),
        (0.99, 0, 0, "unclear"),
        (0.7, 1, 0, "unclear"),
        (0.7, 8, 0, "worse"),
        (1, 4, 0, "unclear"),
    ],
)
def test_the_verdict_puts_falls_before_accuracy(scale, failures, other_failures, verdict):
    errors = np.linspace(0.1, 0.2, 12)
    first, other = invented(errors * scale, failures), invented(errors, other_failures)
    assert Comparison(first, other).verdict == verdict
    opposite = {"better": "worse", "worse": "better"}.get(verdict, verdict)
    assert Comparison(other, first).verdict == opposite


def test_a_longer_lift_is_the_better_one():
    long, short = (invented(np.linspace(1, 1.1, 4) * s, trial="one-foot") for s in (10, 0.4))
    assert Comparison(long, short).verdict == "better"


def test_every_case_makes_a_plan_and_every_name_reads_back():
    clip = load_clip(find_clip("wave"))
    for name, trial in TRIALS.items():
        assert set(trial.figures) <= set(MEANINGS)
        for case in trial.cases.values():
            plan = case(Draw(100, 3, np.random.default_rng(0), clip))
            assert plan.target.shape == plan.mask.shape == (100, pose.SIZE)
        for episode in Protocol([name], ["wave"], seconds=2.5, live=True, seed=7).list_episodes():
            assert Episode.named(episode.name, episode.clip) == episode


def test_shoves_have_the_impulse_that_their_case_names():
    plan = TRIALS["push"].cases["60 N s"](Draw(300, 2, np.random.default_rng(0), None))
    assert plan.on_torso.sum(axis=0) * pose.DT == pytest.approx((0, 60, 0))
    plan = TRIALS["shoves"].cases["35 N s"](Draw(1000, 0, np.random.default_rng(0), None))
    shoves = np.linalg.norm(plan.on_torso, axis=1).sum() * pose.DT / 35
    assert shoves == pytest.approx(round(shoves)) and 4 <= shoves <= 9


@pytest.mark.parametrize(
    ("case", "start", "end"), [("stairs +8 cm", 0, 0.4), ("step -12 cm", 0.12, 0)]
)
def test_terrain_has_the_heights_that_its_case_names(case, start, end):
    scene = TRIALS["terrain"].cases[case](Draw(600, 0, np.random.default_rng(0), None)).scene
    heights = [Robots(1, scene, (x, 0, 0)).ground[0] for x in (0, 4.5)]
    assert heights == pytest.approx([start, end], abs=0.01)


def test_every_flaw_changes_what_the_policy_senses():
    robots = Robots()
    fields_before = {}

    def senses(flaw):
        for name, values in fields_before.items():
            robots.batch.expand(name)[:] = values
        robots.encoder_offset[:] = 0
        robots.batch.set_const()
        robots.reset()
        robot = FlawedRobot(robots, flaw, *GAINS, np.random.default_rng(0))
        readings = []
        for _ in range(8):
            robot.step(digit.STAND + 0.3)
            readings += robot.sense().values()
        return np.hstack(readings)

    names = ("pair_friction", "body_mass", "body_ipos", "jnt_stiffness", "dof_frictionloss")
    fields_before |= {name: robots.batch.expand(name).copy() for name in names}
    sound = senses(Flaw(backpack=1e-12))
    assert senses(Flaw(backpack=2e-12)) == pytest.approx(sound, abs=1e-4)
    for flaw in fields(Flaw):
        level = 0.4 if flaw.default or flaw.name in ("dropouts", "backpack") else 0.03
        assert np.abs(senses(replace(Flaw(), **{flaw.name: level})) - sound).max() > 1e-3, flaw.name


class Watcher:
    """Stands in for a policy that looks ahead."""

    ahead_steps, (kp, kd) = (1, 5), GAINS

    def reset(self, count):
        self.calls = []

    def act(self, sensors, target, mask, *ahead):
        self.calls.append((target[0].copy(), [values.copy() for values in ahead]))
        return np.tile(digit.STAND, (len(target), 1))


def test_a_clips_later_frames_are_shown_unless_live_and_commands_never():
    episode, policy = Episode.named("track:arms, walking:2s:seed0.0", find_clip("wave")), Watcher()
    run([replace(episode, steps=8)], policy, STOCK)
    targets, masks = policy.calls[0][1]
    assert (targets[0] == [policy.calls[step][0] for step in (1, 5)]).all()
    assert masks[0, :, pose.ARMS].all() and not masks[0, :, pose.ROOT].any()
    assert policy.calls[3][1][1][0].any(axis=1).tolist() == [True, False]
    run([replace(episode, steps=8, live=True)], policy, STOCK)
    assert not policy.calls[0][1][1].any()


def test_an_episode_is_the_same_in_any_place_of_a_batch():
    episode, policy = Episode("walk", "round a curve", 10, 0, 0, False, False, None), Policy()
    [alone] = run([episode], policy, STOCK)
    assert all((r.qpos == alone.qpos).all() for r in run([episode] * SIDE_BY_SIDE, policy, STOCK))


def test_a_row_of_the_report_replays_its_very_episode(tmp_path, capsys):
    load_clip(find_clip("wave")).save(clip := tmp_path / "<b>$x$ y.npz")
    report, figures = tmp_path / "report.html", tmp_path / "figures.json"
    flags = ["--clips", tmp_path, "--seconds", 2, "--randomize", "--only", "arms", "--workers", 2]
    assert main(["eval", *map(str, [*flags, "--report", report, "--json", figures])]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:2] == ["all", "2"]
    text = report.read_text()
    assert (
        "&lt;b&gt;$x$" in text and "<b>$" not in text and html.escape(MEANINGS["drift_m"]) in text
    )
    command = shlex.split(html.unescape(re.findall("<code>(.*?)</code>", text)[-1]))
    assert command[:4] == ["mhc", "play", str(clip), "--episode"]
    episodes = json.loads(figures.read_text())["trials"]["track"]["episodes"]
    [measured] = [episode["figures"] for episode in episodes if episode["name"] == command[4]]
    assert replay(command[4], clip=clip).result.figures["mpjpe_m"] == measured["mpjpe_m"]


def test_the_report_puts_falls_first_and_then_the_largest_errors(tmp_path):
    clips = [tmp_path / f"{name}.npz" for name in ("fell", "good", "poor")]
    text = page("", Policy().path, invented([0.01, 0.02, 0.2], 1, "track", clips), None)
    assert re.findall(r"<td>(\w+): whole body", text) == ["fell", "poor", "good"]


def test_a_policy_too_weak_to_stand_is_worse(policy_with, tmp_path, capsys):
    weak, out = policy_with(kp=[3] * 20), tmp_path / "verdict.json"
    flags = ["--trials", "walk", "--only", "standing", "--seconds", "2", "--workers", "1"]
    flags += ["--episodes", "6", "--against", "default", "--json", str(out)]
    assert main(["eval", str(weak), *flags]) == 0
    assert json.loads(out.read_text())["verdict"] == "worse"
    assert capsys.readouterr().out.endswith("verdict: worse\n")


def test_the_shove_survived_is_the_area_under_survival():
    episodes = Protocol(["push"]).list_episodes()
    results = [
        Result(e, 1, False, int(e.case.split()[0]) + 10 * (e.index % 2) > 100, {}) for e in episodes
    ]
    assert tables.shove_survived(results) == 90
    assert tables.shove_survived(results[:20]) is None


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--trials dance", "one-foot"),
        ("--trials walk --clips setA", "--clips"),
        ("--clips nowhere", "nowhere"),
        ("--only sideways", "whole body"),
        ("--seconds nan", "--seconds"),
        ("--episodes 0", "--episodes"),
        ("--workers 0", "--workers"),
        ("--against nobody", "nobody"),
        ("--overwrite", "--report"),
        ("--report notes.txt", ".html"),
        ("--json mine.json", "--overwrite"),
    ],
)
def test_bad_flags_are_refused_before_any_work(flags, named, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.json").write_text("{}")
    assert main(["eval", *flags.split()]) == 1
    assert named in capsys.readouterr().err


@pytest.mark.parametrize("name", ["", "track:whole body:2s:seed0.0", "walk:skip:2s:seed0.0"])
def test_a_bad_episode_name_is_refused(name):
    with pytest.raises(MhcError, match="episode"):
        replay(name)
