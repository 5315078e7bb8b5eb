"""The skills on the simulated robot, and the tasks and trials that are built on them."""

import math
import runpy
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.errors import MhcError
from mhc_sim.local import LocalClient
from mhc_sim.tasks import hanoi, trials
from mhc_sim.tasks.props import Box, Stand, room
from mhc_sim.tasks.subject import Subject

ROOT = Path(__file__).parents[3]
SIZE, TABLE = np.full(3, 0.3), Stand(0.53 + 0j, 0, 0.7)
BOX = Box("box", TABLE.centre(SIZE), SIZE, 0, 3.0, friction=0.6)


def until(robot, motion, stage):
    while motion.stage != stage:
        assert not motion.done, motion.failure
        robot.next_status()


def stands_with(robot, sources):
    robot.sleep(3)
    upright = (
        robot.simulator.robots.qpos[0, 2] > 0.93 and not robot.status.target[pose.TRAVEL].any()
    )
    return upright and [name.split()[0] for name in robot.status.sources] == sources


def holds(robot):
    near = math.dist(robot.body("box").position, robot.simulator.robots.hands[0].mean(axis=0)) < 0.2
    return near and robot.carrying is not None


@pytest.fixture(scope="module")
def moments():
    """One pick, and snapshots from which tests go on."""
    robot = LocalClient(scene=room("a table", TABLE, BOX), seed=1)
    pick, saved = robot.pick(BOX.centre + 0.01, SIZE, 0), {}
    for stage in ("gripping", "standing up"):
        until(robot, pick, stage)
        saved[stage] = robot.snapshot()
    pick.wait()
    saved["carrying"] = robot.snapshot()

    def at(moment):
        robot.restore(saved[moment])
        return robot, pick

    return at


def test_a_box_stays_carried_through_a_walk_and_a_clip(moments):
    robot, _ = moments("carrying")
    robot.play("wave", only=pose.ARMS)
    robot.go_to(-0.5, 0.4, 1).wait()
    assert holds(robot) and robot.carrying == pytest.approx(SIZE)
    for refused in robot.pick(BOX.centre, SIZE, 0), robot.reach((0, 1, 1), frame="world"):
        assert refused.failure == "blocked: the hands hold a box"


def test_a_cancelled_pick_lets_go_of_a_box_that_stands_and_keeps_one_that_is_lifted(moments):
    robot, pick = moments("gripping")
    robot.sleep(1)
    pick.cancel()
    assert stands_with(robot, []) and BOX.miss(robot, BOX.centre) < 0.03
    robot, pick = moments("standing up")
    pick.cancel()
    assert stands_with(robot, ["hands"]) and holds(robot)


def test_a_box_that_is_not_there_or_is_lost_is_noticed(moments):
    for moment, reason in ("gripping", "closed on nothing"), ("standing up", "slipped"):
        robot, pick = moments(moment)
        robot.move("box", (3, 3, 0.15))
        with pytest.raises(MhcError, match=f"dropped: .*{reason}"):
            pick.wait()
        assert robot.carrying is None and stands_with(robot, [])


def test_a_box_is_not_let_go_in_the_air(moments):
    robot, _ = moments("carrying")
    with pytest.raises(MhcError, match="nothing under the box"):
        robot.place(BOX.centre + np.array([-0.45, 0, 0.15]), 0).wait()
    assert stands_with(robot, ["hands"]) and holds(robot)


def test_a_grip_goes_on_from_a_snapshot_bit_for_bit(moments):
    ends = []
    for _ in range(2):
        robot, _ = moments("standing up")
        robot.sleep(0.3)
        ends.append(robot.simulator.robots.qpos.tobytes())
    assert ends[0] == ends[1]


def test_a_walk_into_a_table_is_blocked_and_the_robot_stays_up():
    robot = LocalClient(scene=room("a wall", Stand(1.3 + 0j, 0, 1.1)), seed=2)
    with pytest.raises(MhcError, match="blocked"):
        robot.go_to(4, 0, 0).wait()
    assert stands_with(robot, [])


def test_a_low_point_is_reached_by_squatting():
    robot, point = LocalClient(seed=3), (0.35, -0.25, 0.45)
    robot.reach(right=point, seconds=1, frame="world").wait()
    assert math.dist(robot.simulator.robots.hands[0, 1], point) < 0.03
    assert robot.status.hands == pytest.approx(robot.simulator.robots.hands[0], abs=0.012)
    assert robot.status.state.position[2] < 0.8


def test_the_page_on_building_a_task_shows_the_example_and_it_works(capsys):
    page = (ROOT / "docs/tasks.md").read_text()
    assert all(
        (ROOT / "examples" / name).read_text() in page for name in ("carry.py", "tables.xml")
    )
    parcel = runpy.run_path(str(ROOT / "examples/carry.py"))["digit"].body("parcel")
    assert parcel.position == pytest.approx((0, 1.5, 0.55), abs=0.04)


def test_hanoi_scenes_keep_to_the_published_ranges():
    for task in map(hanoi.Hanoi.random, range(50)):
        assert all(1.5 <= abs(tower.place) <= 2.5 for tower in task.towers)
        assert all(abs(a.place - b.place) >= 0.9 for a, b in combinations(task.towers, 2))
        for box, least in zip(task.boxes, (0.32, 0.29, 0.26), strict=True):
            assert ((least <= box.size) & (box.size <= least + 0.03)).all()
            assert 0.2 <= box.mass <= 3 and 0.5 <= box.friction <= 0.7


@pytest.fixture
def conjuring(monkeypatch):
    """Boxes get to their places by magic, since seven real moves take minutes."""
    done, held = SimpleNamespace(done=True, failure="", wait=list, cancel=list), []

    def pick(robot, center, size, yaw):
        names = ("large", "medium", "small")
        held.append(min(names, key=lambda name: math.dist(robot.body(name).position, center)))
        return done

    def place(robot, center, yaw):
        robot.move(held[-1], center, yaw)
        return done

    monkeypatch.setattr(LocalClient, "pick", pick)
    monkeypatch.setattr(LocalClient, "place", place)
    return held


def test_the_hanoi_example_makes_the_seven_moves(conjuring, capsys):
    runpy.run_path(str(ROOT / "examples/hanoi.py"))
    assert conjuring == ["small", "medium", "small", "large", "small", "medium", "small"]
    assert capsys.readouterr().out.endswith("Solved\n")


def test_a_trial_believes_the_simulator_and_not_the_skill(conjuring, capsys):
    assert main(["hanoi"]) == 1
    output = capsys.readouterr().out
    assert "claims a box that it does not hold" in output and "0 of 1 succeeded" in output
    robot = Subject("default", 0, scene=hanoi.Hanoi.random(0).scene())
    outcome = robot.deliver(hanoi.Hanoi.random(0).boxes[0], np.array([9, 9, 0.2]), 0)
    assert "does not stand" in outcome.failure


def test_trials_count_steps_and_print_a_table(capsys):
    assert main(["trial", "sidestep", "--trials", "1"]) == 0
    rows = {line[18:32].strip(): line.split() for line in capsys.readouterr().out.splitlines()}
    assert 2 <= float(rows["steps"][-1]) <= 20
    assert trials.steady("default", 0)[1][0].figures["RMS error, cm"] < 2


@pytest.mark.parametrize(
    "flags",
    [
        ["--trials", "0"],
        ["--seed", "-1"],
        ["--overwrite"],
        ["--video", "a.gif"],
        ["--policy", "no"],
    ],
)
def test_bad_flags_are_refused_before_any_trial(flags, capsys):
    assert main(["box", *flags]) == 1
    assert not capsys.readouterr().out
