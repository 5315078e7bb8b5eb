"""A user's recipe file, the flags beside a run that exists, and teaching."""

import shutil
from pathlib import Path

import pytest

from mhc_core.cli import main
from mhc_core.clip import find_clip
from mhc_core.control.policy import Policy
from mhc_sim.evaluation.protocol import Protocol
from mhc_sim.local import LocalClient
from mhc_sim.models.variant import Variant
from mhc_training.config import Ppo, Recipe
from mhc_training.runs import own_recipe, teaching
from mhc_training.runs.checkpoint import load_checkpoint

EXAMPLES = Path(__file__).parents[3] / "examples"
BRIEFLY = ["--minutes", "1e-4", "--workers", "1"]
SMALL = ["--ppo.robots", "8", "--ppo.steps", "8", "--ppo.batch", "8", "--curriculum.sets", "A"]

pytestmark = pytest.mark.usefixtures("own_signal_handlers")


def train(run, *flags):
    return main(["train", "--run", str(run), *BRIEFLY, *map(str, flags)])


def test_a_recipe_file_is_trained_kept_resumed_and_simulated(tmp_path, capsys):
    file, run = Path(shutil.copy(EXAMPLES / "own_recipe.py", tmp_path)), tmp_path / "run"
    assert train(run, "--recipe", file, "--start-from", "shipped", *SMALL) == 0
    policy, first = Policy(run / "policy.onnx"), load_checkpoint(run)
    assert policy.provenance["recipe"]["name"] == "own_recipe.py"
    assert Variant.of(policy).torques["left_knee"] == 180 and policy.kp[9] == 200
    with LocalClient(policy.path) as digit:
        digit.hold(1, vx=0.3).wait()

    file.write_text(file.read_text().replace("-0.5", "-5"))
    assert train(run, "--recipe", file) == 1 and "other settings" in capsys.readouterr().err
    assert train(tmp_path / "next", "--start-from", run) == 1
    assert "which --recipe" in capsys.readouterr().err
    assert train(run) == 0
    resumed = load_checkpoint(run)
    assert resumed.progress.samples > first.progress.samples
    assert resumed.recipe.rewards == first.recipe.rewards == {"hard_landing": -0.5, "power": -3e-4}
    shutil.copy(file, run / "recipe.py")
    assert train(run) == 1 and "has changed" in capsys.readouterr().err


def test_terms_are_added_reweighted_and_dropped():
    file, recipe = EXAMPLES / "own_recipe.py", Recipe(rewards={"hard_landing": -2, "slip": 0})
    weights = {t.__name__: w for t, w in own_recipe.reward_weights(recipe, file).items()}
    assert weights["hard_landing"] == -2 and "slip" not in weights and weights["drift"] > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1", "must set `recipe`"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("recipe = Recipe(rewards={'pwoer': 1})", "'pwoer' is no function"),
        ("recipe = Recipe(robot=Variant(kp={'left_knee': 99}))", "the same gains"),
        ("def odd(step): return 1.0\nrecipe = Recipe(rewards={'odd': 1})", "odd must give"),
    ],
)
def test_a_bad_recipe_file_is_told_its_fault(text, cause, tmp_path, capsys):
    imports = "from mhc_training.config import Recipe, Variant; "
    (tmp_path / "bad.py").write_text(text.replace("recipe =", imports + "recipe ="))
    assert train(tmp_path / "run", "--recipe", tmp_path / "bad.py", *SMALL) == 1
    assert cause in capsys.readouterr().err
    (tmp_path / "bad.py").write_text(imports + "recipe = Recipe()")
    assert train(tmp_path / "run", "--recipe", tmp_path / "bad.py", *SMALL) == 0


def test_every_flag_is_obeyed_or_refused(tmp_path, capsys):
    run, new = tmp_path / "run", tmp_path / "new"
    assert train(run, *SMALL, "--seed", 5, "--network.lstm", 8) == 0
    for folder, flags, cause in (
        (run, ["--seed", 0], "(seed)"),
        (run, ["--network.lstm", 16], "network.lstm"),
        (run, ["--recipe", "paper"], "(name)"),
        (run, ["--start-from", tmp_path / "missing"], "no such file"),
        (run, ["--start-from", "shipped"], "(start)"),
        (new, ["--start-from", run, "--network.lstm", 48], "leave out network.lstm"),
        (new, ["--start-from", tmp_path / "missing"], "no such file"),
        (new, ["--curriculum.rough", 2], "from 0 to 1"),
        (new, ["--recipe", "papr"], "valid: a .py file"),
    ):
        assert train(folder, *flags) == 1
        assert cause in capsys.readouterr().err and not new.exists()


def test_export_leaves_another_file_alone(tmp_path):
    (out := tmp_path / "mine.onnx").write_text("a lab's own")
    assert main(["export", "shipped", "--out", str(out)]) == 1 and out.read_text() == "a lab's own"
    assert main(["export", "shipped", "--out", str(out), "--overwrite"]) == 0
    assert Policy(out).provenance["samples"] == Policy().provenance["samples"]


def test_teaching_takes_motion_and_clips_and_ends_with_a_verdict(tmp_path, monkeypatch, capsys):
    quick = Recipe(ppo=Ppo(robots=8, steps=8, batch=8))
    monkeypatch.setattr(teaching, "_RECIPE", quick)
    monkeypatch.setattr(teaching, "_NEW_EPISODES", 2)
    monkeypatch.setattr(teaching, "_LIBRARY", Protocol(clips=["wave"], only="whole", seconds=2))
    inputs = find_clip("wave").with_suffix(".toml"), find_clip("deep-squat")
    assert main(["teach", *map(str, inputs), "--run", str(tmp_path), *BRIEFLY]) == 0
    assert "Your clips: unclear" in capsys.readouterr().out
    taught = Policy(tmp_path / "policy.onnx").provenance["recipe"]["clips"]
    assert taught == ["deep-squat.npz", "clips"] and (tmp_path / "clips" / "wave.npz").exists()
