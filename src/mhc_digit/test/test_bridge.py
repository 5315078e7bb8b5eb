"""The bridge's fast loop and the shipped policy against the emulator, without ROS."""

import time
from dataclasses import replace

import numpy as np
import pytest

from mhc_core import digit
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.control.safety import SetpointLimits
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, kinematics
from mhc_digit.bridge import llapi
from mhc_digit.bridge.check import check_limits, check_posture, check_robot
from mhc_digit.bridge.loop import FastLoop

ENGAGED = ("low-level-api", "request")


class Rig:
    def __init__(self, emulator):
        self.emulator, self.controller = emulator, Controller(Policy())
        self.loop = FastLoop(emulator.endpoint, SetpointLimits())
        self.run(0.6)

    def run(self, seconds, spoil=lambda command: command, **fields):
        states = []
        for _ in range(round(seconds * 50)):
            states.append(self.loop.next_report().state)
            self.controller.offer(Directive.holding(fields))
            if command := spoil(self.controller.step(states[-1])[0]):
                self.loop.accept(command)
        self.state = states[-1]
        return states

    def engage(self):
        self.loop.request("engage")
        states = self.run(0.6)
        assert self.state.mode == Mode.ENGAGED, self.state.reason
        return states


@pytest.fixture
def rig(emulator):
    rig = Rig(emulator)
    yield rig
    rig.loop.close()


def test_the_structs_have_the_headers_layout():
    offsets = {name: llapi.OBSERVATION.fields[name][1] for name in llapi.OBSERVATION.names}
    assert list(offsets.values()) == [
        0,
        8,
        16,
        40,
        72,
        96,
        120,
        152,
        176,
        200,
        224,
        384,
        544,
        704,
        784,
        864,
    ]
    assert [kind.itemsize for kind in (llapi.OBSERVATION, llapi.COMMAND, llapi.LIMITS)] == [
        872,
        485,
        480,
    ]


@pytest.mark.parametrize("address", ["", "localhost", "127.0.0.255", "0.0.0.0", "::1"])
def test_the_address_must_be_one_numeric_host(address):
    with pytest.raises(MhcError, match="address"):
        llapi.Endpoint(address, __file__).check()


def test_it_engages_without_a_jerk_walks_and_hands_back(rig):
    rig.run(0.5, vx=0.5)
    assert rig.state.mode == Mode.IDLE and rig.emulator.modes() == []
    assert max(np.abs(state.sensors["motor_velocity"]).max() for state in rig.engage()) < 1
    states = rig.run(4, vx=1.5)
    assert states[-1].position[0] - states[-101].position[0] == pytest.approx(1, abs=0.3)
    rig.loop.request("disengage")
    states = [state for state in rig.run(4.5, vx=0.5) if state.mode == Mode.DISENGAGING]
    assert np.abs(states[-1].sensors["motor_velocity"]).max() < 0.3
    assert rig.emulator.modes() == [ENGAGED, ("locomotion", "request")]
    rig.engage()
    assert not rig.emulator.log()["has_fallen"]


def inject(fault):
    return lambda rig: rig.emulator.tell("emulator-inject", fault=fault)


def take_privilege(rig):
    rig.emulator.ask("request-privilege", privilege="change-action-command", priority=9)


def not_finite(command):
    return replace(command, setpoint=command.setpoint * np.nan)


@pytest.mark.parametrize(
    ("fault", "reason", "mode", "cause"),
    [
        (lambda rig: rig.run(0.2, lambda _: None), "commands went stale", "locomotion", "request"),
        (lambda rig: rig.run(0.04, not_finite), "not finite", "locomotion", "request"),
        (inject("silence"), "state went stale", "locomotion", "request"),
        (inject("nan"), "reading was not finite", "damping", "request"),
        (inject("topple"), "fell", "damping", "request"),
        (inject("error"), "reports an error", "locomotion", "request"),
        (inject("websocket"), "websocket was lost", "locomotion", "watchdog"),
        (take_privilege, "privilege", "locomotion", "watchdog"),
        (lambda rig: rig.loop.request("stop"), "emergency stop", "damping", "request"),
    ],
)
def test_a_fault_ends_in_its_safe_mode_and_stays_there(rig, fault, reason, mode, cause):
    rig.engage()
    fault(rig)
    rig.run(1.5)
    assert reason in rig.state.reason
    assert rig.state.mode == (Mode.IDLE if mode == "locomotion" else Mode.STOPPED)
    assert rig.emulator.modes() == [ENGAGED, (mode, cause)]


@pytest.mark.parametrize("victim", ["node", "loop"])
def test_the_robot_takes_over_from_a_bridge_that_dies(rig, victim):
    rig.engage()
    rig.loop.process.kill() if victim == "loop" else rig.loop.close()
    time.sleep(0.5)
    cause = "watchdog" if victim == "loop" else "request"
    assert rig.emulator.modes() == [ENGAGED, ("locomotion", cause)]
    assert not rig.emulator.log()["has_fallen"]


def test_it_does_not_engage_without_the_privilege_or_after_a_stop(rig):
    take_privilege(rig)
    rig.loop.request("engage")
    rig.run(0.8)
    assert "privilege" in rig.state.reason and rig.emulator.modes() == []
    rig.emulator.tell("drop-privilege")
    rig.run(0.1)
    rig.loop.request("stop")
    rig.run(0.3)
    with pytest.raises(MhcError, match="not damping"):
        rig.loop.request("engage")


def test_the_emulator_is_strict(emulator):
    assert "privilege" in emulator.ask("action-set-operation-mode", mode="damping")["info"]
    emulator.ask("request-privilege", privilege="change-action-command")
    assert emulator.ask("action-set-operation-mode", mode="low-level-api")["status"] == "failure"
    api = llapi.LowLevelApi(emulator.endpoint)
    assert api.limits() is None
    while emulator.ask("action-set-operation-mode", mode="low-level-api")["status"] != "success":
        api.send(llapi.FallbackMode.DISABLED, 0.0, np.ones(20))
    time.sleep(0.3)
    api.close()
    assert emulator.modes() == [ENGAGED, ("disabled", "watchdog")]


def test_the_check_passes_on_the_emulator_and_moves_nothing(emulator):
    time.sleep(1)
    findings = check_robot(emulator.endpoint, Policy())
    timing = ("observations", "longest gap")
    assert [text for ok, text in findings if not ok and not text.startswith(timing)] == []
    assert emulator.modes() == []


def test_the_check_finds_wrong_assumptions():
    angles = kinematics.joint_angles(digit.STAND)
    joints, up = np.array([angles[name] for name in digit.JOINTS]), np.array([0, 0, 9.8])
    good = {"motor_position": digit.STAND, "joint_position": joints, "orientation": [1, 0, 0, 0]}

    def failures(findings):
        return " ".join(text for ok, text in findings if not ok)

    assert failures(check_posture(good, up)) == ""
    assert "IMU" in failures(check_posture(good, up[::-1]))
    assert "linkage" in failures(check_posture(good | {"joint_position": -joints}, up))
    assert "mirrors" in failures(check_posture(good | {"motor_position": abs(digit.STAND)}, up))
    limits = {"torque": digit.MAX_TORQUE, "velocity": digit.MAX_SPEED, "damping": np.full(20, 5)}
    assert "left_knee" in failures(check_limits(limits, Policy().kd))
