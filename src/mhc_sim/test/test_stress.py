"""The limits and the self-collision guard, measured on the full model."""

import mujoco
import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.cli import main
from mhc_core.clip import Clip, find_clip, load_clip
from mhc_core.control.limits import HardwareLimits
from mhc_core.control.policy import Policy
from mhc_core.robot import hull
from mhc_core.robot.arm_ik import Arm
from mhc_sim.evaluation.stress import PRESS_FORCE, follow, joined, random_directive
from mhc_sim.models import specs


@pytest.fixture(scope="module")
def policy():
    return Policy()


def held(**fields):
    poses = np.zeros((75, pose.SIZE))
    poses[:, pose.indices(fields)] = list(fields.values())
    return Clip.of(poses, pose.mask_of(fields))


def test_the_model_touches_itself_only_where_the_guards_hull_sees_it_coming():
    model, kinds = specs.full_spec().compile(), set()
    low, high = (
        np.where(digit.MAX_SPEED > 11, 0, end) for end in (digit.MOTOR_LOW, digit.MOTOR_HIGH)
    )
    angles = np.random.default_rng(0).uniform(low, high, (1500, 20))
    data, widths = mujoco.MjData(model), hull.Gaps(angles, angles).widths
    for qpos, gaps in zip(specs.posed(model, angles), widths, strict=True):
        data.qpos[:], data.qpos[2] = qpos, 5
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        assert not data.ncon or gaps.min() < 0.012
        if data.ncon and len(near := set(hull.KINDS[gaps < 0.012]) - {"actual legs"}) == 1:
            kinds |= near
    assert kinds >= {"arm, torso", "arm, arm", "arm, leg", "leg, leg"}


def test_directives_that_press_without_the_guard_do_not_with_it(policy):
    across = Arm("left").reach(np.array([0.3, -0.15, 0.2]))
    mirrored = {name.replace("left", "right"): -angle for name, angle in across.items()}
    clips = [
        held(left_shoulder_roll=1.3),
        held(**across, **mirrored),
        held(left_shoulder_roll=0.9, left_elbow=-1.3),
    ]
    raw, guarded = (follow(policy, clips, guarded=guard).lasting_force() for guard in (False, True))
    assert (raw.max(axis=0) > 50).all() and guarded.max() < PRESS_FORCE


def test_measured_motion_keeps_to_the_limits_whatever_is_asked(policy):
    """The margins are for the policy's own overshoot."""
    rng, limits = np.random.default_rng(0), HardwareLimits()
    walk = load_clip(find_clip("137_29_walk")).pose
    start = np.convolve(walk[:, pose.INDEX["vx"]], np.ones(150), "valid").argmax()
    clips = [Clip.of(walk[start : start + 150], mask) for mask in (pose.LEGS, True)]
    for _ in range(6):
        parts = (random_directive(policy, rng) for _ in range(4))
        cuts = (slice(rng.integers(15, 60)) for _ in range(4))
        clips.append(
            joined([Clip(c.pose[cut], c.mask[cut]) for c, cut in zip(parts, cuts, strict=True)])
        )
    run = follow(policy, clips, limits=limits)
    speed, turn_rate, lean = run.motion().max(axis=0).T
    assert speed[:2].min() > 0.3 and speed.max() < 1.25 * limits.max_speed
    assert turn_rate.max() < 1.4 * limits.max_turn_rate and lean.max() < 1.2 * limits.max_lean
    assert run.lasting_force().max() < PRESS_FORCE


def test_the_command_reports_a_trial_and_refuses_nonsense(capsys):
    assert main(["stress", "--directives", "2", "--hardware"]) == 0
    assert "2 directives, 0 falls\nover 20 N on itself: 0 for 0.1 s" in capsys.readouterr().out
    assert main(["stress", "--directives", "0"]) != 0 and "1 to 2000" in capsys.readouterr().err
