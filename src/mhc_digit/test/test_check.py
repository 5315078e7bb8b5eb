"""What the bridge assumes about the robot's interfaces, and `mhc check`, which tests that."""

import numpy as np
import pytest

from mhc_core import digit
from mhc_core.cli import main
from mhc_core.control.policy import Policy
from mhc_core.errors import MhcError
from mhc_core.robot import kinematics
from mhc_digit.bridge import llapi
from mhc_digit.bridge.check import check_limits, check_posture, check_torque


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


def test_the_check_passes_on_the_emulator_and_moves_nothing(emulator, capsys):
    address, library, *ports = map(str, vars(emulator.endpoint).values())
    main(["check", "--address", address, "--library", library, "--ports", *ports])
    lines = capsys.readouterr().out.splitlines()
    timing = ("FAIL observations", "FAIL longest gap")
    assert [line for line in lines if not line.startswith(("ok", *timing))] == []
    assert len(lines) == 13 and emulator.modes() == []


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
    knees = np.sign(digit.STAND) * ["knee" in name for name in digit.MOTORS]
    assert failures(check_torque(55 * knees)) == ""
    assert all(failures(check_torque(scale * knees)) for scale in (-55, 55 / 16))
