import numpy as np
import pytest

from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_sim.local import LocalClient

BOX = '<body name="box" pos=".5 0 1.5"><freejoint/><geom type="box" size=".1 .1 .1"/></body>'


@pytest.fixture
def robot(room):
    return LocalClient(scene=room(BOX), seed=5)


def follow(robot, steps):
    rows = []
    for _ in range(steps):
        rows.append([*robot.body("box").position, *robot.status.hands.ravel()])
        status = robot.next_status()
        rows[-1] += [
            *status.state.position,
            *status.state.sensors["motor_velocity"],
            *status.target,
        ]
    return np.array(rows)


def test_what_follows_a_restore_is_the_same_to_the_bit(robot):
    wave = robot.play("wave")
    robot.hold(0.5, vx=0.4)
    robot.push(10, 10)
    robot.sleep(0.1)
    saved, steps = robot.snapshot(), wave.steps
    first = follow(robot, 30)
    wave.cancel()
    later = robot.hold(vy=0.3)
    robot.move("box", (3, 3, 1))
    robot.restore(saved)
    assert later.done and not wave.done and wave.steps == steps
    assert (follow(robot, 30) == first).all()
    robot.request("stop")
    robot.sleep(0.1)
    robot.restore(saved)
    assert robot.status.state.mode == Mode.ENGAGED and (follow(robot, 30) == first).all()


def test_a_skill_carries_on_from_a_snapshot(robot):
    robot.go_to(-1, 0.5, 1)
    robot.sleep(0.4)
    saved, first = robot.snapshot(), follow(robot, 30)
    later = robot.go_to(0, -2, 0)
    robot.sleep(0.1)
    robot.restore(saved)
    assert later.done and (follow(robot, 30) == first).all()


def test_another_clients_snapshot_is_refused(robot):
    with pytest.raises(MhcError, match="same client"):
        robot.restore(LocalClient().snapshot())
