"""Each hardship reaches the training robots, and their truth tells of it."""

from dataclasses import replace

import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.clip import HELD_OUT, Clip, gather_clips
from mhc_training.config import Curriculum, Ppo, Recipe, Stage
from mhc_training.env import hardware
from mhc_training.env.director import Director, Kind
from mhc_training.env.library import Library, shipped_clips
from mhc_training.env.world import World

PLAIN = Curriculum(randomization=0, flawed=0, rough=0, pulled=0, carrying=0, max_payload=0)
KP, KD = np.tile([Recipe().prior.drives.kp, Recipe().prior.drives.kd], 2).astype(float)


def world(robots=8, **changes):
    recipe = Recipe(ppo=Ppo(robots=robots), curriculum=replace(PLAIN, **changes))
    made = World(recipe, KP, KD, np.random.default_rng(0))
    made.severity = 1
    made.reset(np.arange(robots))
    return made


def wriggle(made, steps=12):
    rng, alive = np.random.default_rng(1), np.ones(made.count, bool)
    for _ in range(steps):
        made.step(rng.normal(digit.STAND, 0.1, (made.count, 20)), alive)
    return np.hstack(made.hardware.sense())


@pytest.mark.parametrize("name", hardware.FLAWS)
def test_each_flaw_changes_what_the_policy_senses(name, monkeypatch):
    def sensed(*worst):
        def draw(self, ids, _):
            getattr(self.flaws, name)[ids] = worst[0]

        monkeypatch.setattr(hardware.Hardware, "_draw_flaws", draw)
        return wriggle(world(2))

    sound, *worst = hardware.FLAWS[name]
    assert np.abs(sensed(*worst) - sensed(sound)).max() > 0.02


def test_a_robot_stands_on_the_terrain_wherever_it_is_put():
    made = world(64, rough=1)
    made._qpos[:, 0] = np.random.default_rng(0).uniform(-9, 9, 64)
    made._qpos[:, 2] += 9
    made._batch.forward()
    made._read()
    ground = made.terrain.height.max(axis=1)
    assert ground.std() > 0.15
    made._qpos[:, 2] += ground + 0.04 - 9
    for _ in range(10):
        made.step(np.tile(digit.STAND, (64, 1)), np.ones(64, bool))
    assert np.abs(made.truth().clearance.min(axis=1)).max() < 0.06
    assert np.median(np.abs(made.truth().clearance.min(axis=1))) < 0.01


def test_pulls_come_and_go_within_their_bound_and_a_new_robot_has_none():
    made, strengths = world(60, pulled=1), []
    for _ in range(400):
        made.forces.apply(*np.zeros((2, 60, 2, 3)))
        strengths.append(np.linalg.norm(made.forces.steady, axis=1))
    assert 0.8 * PLAIN.max_pull < np.max(strengths) <= PLAIN.max_pull
    assert (np.diff(strengths, axis=0) < 0).any()
    assert np.abs(made.truth().pull).max() > 0.1
    made.reset(np.arange(60))
    assert not made.truth().pull.any()


def test_a_box_weighs_on_the_hands_and_pushes_them_apart():
    made = world(60, carrying=1, max_payload=10)
    hands = np.tile([[0.4, 0.2, 0], [0.4, -0.2, 0]], (60, 1, 1))
    for _ in range(300):
        made.forces.apply(hands, hands - (0.4, 0, 0))
    left, right = made.forces._applied[:, made.forces._forearms].swapaxes(0, 1)
    assert left[:, 1] == pytest.approx(-right[:, 1])
    assert 0 < left[:, 1].min() < 100 < left[:, 1].max()
    assert left[:, 2] + right[:, 2] == pytest.approx(made.forces.steady[:, 2])
    assert left[:, 2].min() < -30 and (left[:, 4] >= 0).all() and (left[:, 5] > 0).all()


def test_no_held_out_clip_is_trained_on():
    held = {clip.pose.tobytes() for clip in gather_clips([HELD_OUT]).values()}
    trained = {clip.pose.tobytes() for clip, _ in shipped_clips("all")}
    assert len(held) > 40 and len(trained) > 250 and not held & trained


def test_the_director_mixes_every_kind_and_respects_a_clips_mask():
    rng, known = np.random.default_rng(0), ~pose.LIMBS["left_leg"]
    library = Library([(Clip.of(np.tile(pose.REST, (9, 1)), known), 1)], [], True, rng)
    director = Director(300, library, Stage(1, (1, 1, 1, 1)), True, rng)
    assert set(director.kind) == set(Kind)
    legs = [director.mask[:, pose.LIMBS[name]].any(axis=1) for name in ("left_leg", "right_leg")]
    assert legs[0].any() and legs[1].any() and not (legs[0] & legs[1]).any()
    assert not director.target[director.mask == 0].any()


def test_the_frames_ahead_are_those_that_then_come():
    rng, poses = np.random.default_rng(0), np.tile(pose.REST, (200, 1))
    poses[:, 3] = np.sin(np.arange(200) / 9)
    library = Library([(Clip.of(poses), 1)], [], False, rng)
    director = Director(50, library, Stage(1, (0, 0, 1, 0)), False, rng, (5,))
    *_, ahead, known = director.targets
    for _ in range(5):
        director.advance(np.zeros((50, 20)))
    assert 0.5 < known[:, 3].mean() < 1
    assert ahead == pytest.approx(director.target * known, abs=1e-4)


def test_a_users_one_clip_is_drawn_as_often_as_the_whole_library():
    rng, crouch = np.random.default_rng(0), pose.REST.copy()
    crouch[pose.INDEX["height"]] = 0.75
    stand, crouch = (Clip.of(np.tile(frame, (9, 1))) for frame in (pose.REST, crouch))
    library = Library([(stand, 2)] * 30, [crouch], True, rng)
    director = Director(900, library, Stage(1, (0, 0, 1, 0)), True, rng)
    heights = director.target[300:, pose.INDEX["height"]]
    assert (heights[heights > 0] < 0.85).mean() == pytest.approx(0.5, abs=0.07)
