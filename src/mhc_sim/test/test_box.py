import numpy as np
import pytest

from mhc_core.cli import main
from mhc_core.files import SHIPPED_POLICY
from mhc_sim.box import errand
from mhc_sim.box.scene import Scene
from mhc_sim.box.trial import attempt


def test_the_tables_are_two_metres_apart_wherever_they_stand():
    scenes = [Scene.random(np.random.default_rng(seed)) for seed in range(20)]
    assert [abs(scene.goal.place - scene.start.place) for scene in scenes] == pytest.approx(
        [2] * 20
    )
    assert min(abs(scene.goal.place) for scene in scenes) > 0.8, "the robot starts at the origin"
    assert len({scene.start for scene in scenes}) == 20


def test_the_shipped_policy_carries_the_box(capsys):
    assert main(["box", "--seed", "3"]) == 0
    assert "1 of 1 succeeded" in capsys.readouterr().out


def test_without_a_squeeze_the_box_stays_behind(monkeypatch):
    monkeypatch.setattr(errand, "_SHUT", errand._OPEN)
    solved, outcome = attempt(Scene.random(np.random.default_rng(3)), SHIPPED_POLICY)
    assert not solved and "not standing on the table" in outcome
