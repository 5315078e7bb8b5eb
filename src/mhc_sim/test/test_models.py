import mujoco
import numpy as np
import pytest

from mhc_core import digit, rotations
from mhc_core.control.policy import Policy
from mhc_core.robot import kinematics
from mhc_sim.models import specs as models
from mhc_sim.models.drives import deliverable
from mhc_sim.models.lean_robots import LeanRobots
from mhc_sim.models.robots import Robots
from mhc_sim.models.variation import vary

GAINS = np.full(20, 400.0), np.full(20, 10.0)


def reference_name(name):
    side, _, part = name.partition("_")
    limb = "arm" if part in digit.ARM else "leg"
    return "torso/base" if name == "base" else f"{side}-{limb}/{part.replace('_', '-')}"


@pytest.fixture(scope="module")
def reference(shared):
    return mujoco.MjModel.from_xml_path(str(shared / "digit" / "digit-v3-fast.xml"))


@pytest.fixture(scope="module")
def full():
    return models.full_spec().compile()


def random_motors(seed):
    spread = np.tile([0.5, 0.5, 0.5, 0.5, 0.15, 0.15, 1, 1, 1, 0.9], 2)
    return digit.STAND + np.random.default_rng(seed).uniform(-1, 1, 20) * spread


def data_at(model, motors):
    data = mujoco.MjData(model)
    data.qpos = models.posed(model, motors[None])[0]
    mujoco.mj_forward(model, data)
    return data


@pytest.mark.parametrize("seed", range(5))
def test_both_models_agree_with_the_kinematics(full, seed):
    motors = random_motors(seed)
    frames = kinematics.link_frames(kinematics.joint_angles(motors))
    for model in (full, models.lean_spec(*GAINS, 100).compile()):
        data = data_at(model, motors)
        assert model.body_mass.sum() == pytest.approx(digit.MASS)
        centre = data.subtree_com[0] - data.qpos[:3]
        assert centre == pytest.approx(kinematics.centre_of_mass(frames), abs=1e-3)
        for name in digit.SITES:
            expected = kinematics.site_frame(frames, name).position
            assert data.site(name).xpos - data.qpos[:3] == pytest.approx(expected, abs=1e-6)
        assert np.abs(data.efc_pos[: data.ne]).max() < 1e-3
    assert data.actuator_length == pytest.approx(motors, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_links_match_the_reference(full, reference, seed):
    ours, theirs = data_at(full, random_motors(seed)), mujoco.MjData(reference)
    theirs.qpos[:3] = ours.qpos[:3]
    for name in digit.MOTORS + digit.JOINTS:
        theirs.joint(reference_name(name)).qpos = ours.joint(name).qpos
    mujoco.mj_kinematics(reference, theirs)

    def tensor(model, data, name):
        axes = data.body(name).ximat.reshape(3, 3)
        return axes * model.body(name).inertia @ axes.T

    for name in digit.LINKS:
        other = reference_name(name)
        assert full.body(name).mass == pytest.approx(reference.body(other).mass, abs=1e-4)
        assert ours.body(name).xipos == pytest.approx(theirs.body(other).xipos, abs=1e-4)
        assert tensor(full, ours, name) == pytest.approx(tensor(reference, theirs, other), abs=2e-6)
    for side in digit.SIDES:
        assert ours.site(f"{side}_hand").xpos == pytest.approx(
            theirs.site(f"{side}-hand").xpos, abs=1e-4
        )
        assert ours.geom(f"{side}_foot").xpos == pytest.approx(
            theirs.geom(f"{side}-foot").xpos, abs=1e-4
        )


def test_joints_and_drives_match_the_reference(full, reference):
    for name in digit.MOTORS + digit.JOINTS:
        ours, theirs = full.joint(name), reference.joint(reference_name(name))
        for field in ("range", "damping", "armature", "frictionloss", "stiffness", "axis"):
            assert getattr(ours, field) == pytest.approx(getattr(theirs, field), abs=1e-5), name
    gear = reference.actuator_gear[:, 0]
    assert reference.actuator_ctrlrange[:, 1] * gear == pytest.approx(digit.MAX_TORQUE, abs=1e-3)
    assert reference.actuator_user[:, 0] * np.pi / 30 / gear == pytest.approx(
        digit.MAX_SPEED, abs=1e-3
    )


def test_it_stands_as_the_reference_does(reference):
    """The same torques from the same stand sag and lean both models alike."""
    ours, theirs = Robots(), mujoco.MjData(reference)
    position, velocity = (
        index(reference, map(reference_name, digit.MOTORS))
        for index in (models.position_index, models.velocity_index)
    )
    theirs.qpos[2] = ours.qpos[0, 2] + 0.2  # in the air while its rods find their anchors
    theirs.qpos[position] = digit.STAND
    for step in range(1600):
        if step <= 600:
            theirs.qpos[:7], theirs.qvel[:6] = ours.qpos[0, :7], 0
            theirs.qpos[2] += 0.2 * (step < 600)
            theirs.qvel *= 0.9
            for name, angle in zip(digit.MOTORS + digit.JOINTS, ours.joint_angles[0], strict=True):
                theirs.joint(reference_name(name)).qpos = angle
        torque = GAINS[0] * (digit.STAND - theirs.qpos[position]) - GAINS[1] * theirs.qvel[velocity]
        theirs.ctrl = torque / reference.actuator_gear[:, 0]
        mujoco.mj_step(reference, theirs)
    for _ in range(25):
        ours.step(digit.STAND, *GAINS)
    assert 0.02 < 0.9985 - ours.qpos[0, 2] < 0.08
    assert ours.qpos[0, :7] == pytest.approx(theirs.qpos[:7], abs=0.004)
    assert ours.angles[0] == pytest.approx(theirs.qpos[position], abs=0.01)


def test_a_drive_weakens_with_speed_but_always_brakes():
    kd, strong = Policy().kd, np.full(20, 1e4)
    for share, left in ((0, 1), (0.75, 0.5), (1, 0)):
        speed = share * digit.MAX_SPEED
        net = deliverable(strong, speed, kd) - kd * speed
        assert net == pytest.approx(
            np.minimum(left * digit.MAX_TORQUE, digit.MAX_TORQUE - kd * speed)
        )
        assert deliverable(-strong, speed, kd) == pytest.approx(-digit.MAX_TORQUE)


def test_variation_has_the_strength_and_payload_asked_for():
    robots, payload = Robots(2), np.array([[1.0, 2.0], [0, 0]])
    slope = vary(robots.batch, np.arange(2), np.array([0, 1]), payload, np.random.default_rng(0))
    mass, gravity = robots.batch.expand("body_mass"), robots.batch.expand("opt.gravity")
    assert mass[0].sum() == pytest.approx(digit.MASS + 3)
    assert 0.1 < np.abs(mass[1, 1:] / robots.model.body_mass[1:] - 1).max() <= 0.25
    level = rotations.quaternion_matrix(slope[1]) @ gravity[1]
    assert abs(gravity[1, :2]).max() > 0.05 and level[:2] == pytest.approx(0, abs=2e-3)


def test_mujoco_runs_the_drives_as_deliverable_describes_them():
    robots, rng = Robots(), np.random.default_rng(0)
    for _ in range(20):
        kd = rng.uniform(0, 1, 20) * digit.MAX_DAMPING
        asked, speed = rng.uniform(-1, 1, (2, 20)) * (1.5 * digit.MAX_TORQUE, digit.MAX_SPEED)
        robots.reset()
        robots.drive(asked, kd, steps=7)
        robots.qvel[0, models.velocity_index(robots.model, digit.MOTORS)] = speed
        robots.batch.forward()
        assert robots.torque[0] == pytest.approx(
            deliverable(asked, speed, kd) - kd * speed, abs=1e-6
        )


def test_a_torque_arrives_three_milliseconds_late():
    robots, given = Robots(), []
    for _ in range(8):
        robots.drive(np.ones(20), np.zeros(20))
        given.append(robots.torque[0, 0])
    assert given == pytest.approx([0] * 6 + [1] * 2)


def test_the_lean_robot_reads_like_the_full_one():
    lean, full = LeanRobots(*GAINS), Robots()
    for robots in (lean, full):
        for _ in range(10):
            robots.step(random_motors(0) * 0.3 + digit.STAND * 0.7, *GAINS)
    assert lean.joint_angles == pytest.approx(full.joint_angles, abs=0.06)
