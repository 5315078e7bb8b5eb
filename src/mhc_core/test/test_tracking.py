import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.robot import kinematics
from mhc_core.tracking import Trace

STEPS = 160
GIVEN = np.ones((STEPS, pose.SIZE), bool)


def all_angles(target):
    angles = kinematics.joint_angles(target[:, pose.ANGLES])
    return np.column_stack([angles[name] for name in digit.MOTORS + digit.JOINTS])


def lifting_left(during):
    target = np.tile(pose.REST, (STEPS, 1))
    target[during, pose.indices(["left_hip_pitch", "left_knee"])] -= 0.35, 0.7
    return target


def test_figures_measure_known_errors_above_any_ground():
    target = np.tile(pose.REST, (STEPS, 1))
    target[:, pose.INDEX["vx"]] = 0.5
    position = np.array([(0, 0.4 * step / 50, 1.5) for step in range(STEPS)])
    attitude = np.tile((0, 0.1, np.pi / 2), (STEPS, 1))
    figures = Trace(target, GIVEN, all_angles(target), position, attitude, ground=0.5).figures()
    expected = [0, 0, 0.1, 0, 0.05, 0.02, np.nan, 0]
    assert list(figures.values()) == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_a_late_foot_counts_as_unlifted_and_then_as_straying():
    asked, did, still = (
        lifting_left(slice(40, 80)),
        lifting_left(slice(50, 94)),
        np.zeros((STEPS, 3)),
    )
    trace = Trace(asked, GIVEN, all_angles(did), still, still)
    assert trace.feet()[0].sum(axis=0).tolist() == [40, 0]
    assert trace.figures()["unlift_%"] == pytest.approx(25)
    assert trace.figures()["stray_%"] == pytest.approx(100 * 14 / (2 * STEPS - 40))
    planted = Trace(asked, GIVEN, all_angles(did), still, still, np.ones((STEPS, 2), bool))
    assert planted.figures()["unlift_%"] == 100
    one_leg = Trace(asked, GIVEN & ~pose.LIMBS["right_leg"], all_angles(did), still, still)
    assert np.isnan(one_leg.figures()["unlift_%"])
