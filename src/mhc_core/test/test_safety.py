from dataclasses import replace

import numpy as np
import pytest

from mhc_core import digit
from mhc_core.control.safety import SetpointLimits, Supervisor
from mhc_core.errors import MhcError
from mhc_core.robot import SENSOR_SIZES, Command, Mode

STANDING = {name: np.zeros(size) for name, size in SENSOR_SIZES.items()}
STANDING |= {"motor_position": digit.STAND, "orientation": np.array([1.0, 0, 0, 0])}


def tilted(angle, axis=1):
    return STANDING | {"orientation": np.r_[np.cos(angle / 2), np.eye(3)[axis] * np.sin(angle / 2)]}


class Bench:
    """A supervisor that has just been engaged."""

    def __init__(self):
        self.supervisor, self.now = Supervisor(SetpointLimits()), 0.0
        self.tick()
        self.supervisor.engage(self.now)
        self.supervisor.confirm(self.now)

    def tick(self, sensors=STANDING, answer=True, **changes):
        self.now += 0.02
        if sensors:
            self.supervisor.observe(sensors, self.now)
        sequence = self.supervisor.issue(self.now)
        self.command = Command(sequence, digit.STAND, np.full(20, 100), np.full(20, 5))
        if answer:
            self.supervisor.accept(replace(self.command, **changes), self.now)
        self.supervisor.watch(self.now)
        return self.supervisor.mode


@pytest.mark.parametrize(
    ("fault", "ticks", "mode"),
    [
        ({"answer": False}, 6, Mode.IDLE),
        ({"answers": 7}, 6, Mode.IDLE),
        ({"answer": False, "sensors": tilted(1.0)}, 6, Mode.STOPPED),
        ({"sensors": None}, 3, Mode.IDLE),
        ({"setpoint": np.full(20, np.nan)}, 1, Mode.IDLE),
        ({"kd": np.zeros(20)}, 1, Mode.IDLE),
        ({"kp": np.full(20, 401)}, 1, Mode.IDLE),
        ({"sensors": STANDING | {"joint_velocity": np.full(10, np.inf)}}, 1, Mode.STOPPED),
        ({"sensors": STANDING | {"orientation": np.zeros(4)}}, 1, Mode.STOPPED),
        *(({"sensors": tilted(a, axis)}, 1, Mode.STOPPED) for a in (-1.5, 1.5) for axis in (0, 1)),
    ],
)
def test_a_fault_ends_in_its_safe_mode_and_stays_there(fault, ticks, mode):
    bench = Bench()
    assert [bench.tick(**fault) for _ in range(ticks)][-1] == mode
    assert {bench.tick() for _ in range(20)} == {mode}


def test_a_repeated_answer_does_not_keep_a_command_alive():
    bench = Bench()
    old = bench.command
    for _ in range(6):
        bench.tick(answer=False)
        bench.supervisor.accept(old, bench.now)
    assert bench.supervisor.mode == Mode.IDLE and bench.supervisor.fresh_command(bench.now) is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"answer": False}, "no controller"),
        ({"sensors": None}, "no fresh state"),
        ({"sensors": tilted(0.4)}, "not upright"),
        ({"kd": np.full(20, 30)}, "gains of left_hip_yaw"),
    ],
)
def test_engaging_is_refused_with_the_cause(fault, cause):
    bench = Bench()
    bench.supervisor.stop(bench.now)
    for _ in range(7):
        bench.tick(**fault)
    with pytest.raises(MhcError, match=cause):
        bench.supervisor.engage(bench.now)


def test_setpoints_are_bounded_in_rate_and_range():
    bench, setpoints = Bench(), [digit.STAND]
    for _ in range(20):
        bench.tick(setpoint=np.full(20, 9.0))
        setpoints.append(bench.supervisor.fresh_command(bench.now).setpoint)
    assert np.diff(setpoints, axis=0).max() == pytest.approx(15 * 0.02)
    assert setpoints[-1] == pytest.approx(digit.MOTOR_HIGH + 0.3)


def test_disengaging_waits_for_a_stand_but_not_for_ever():
    for sensors, seconds in ((STANDING, 1.6), (STANDING | {"motor_velocity": np.ones(20)}, 4.0)):
        bench = Bench()
        bench.supervisor.disengage(start := bench.now)
        while bench.tick(sensors) == Mode.DISENGAGING:
            pass
        assert bench.supervisor.mode == Mode.IDLE
        assert bench.now - start == pytest.approx(seconds, abs=0.03)
