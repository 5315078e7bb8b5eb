import mujoco
import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.cli import main
from mhc_core.robot import kinematics
from mhc_core.robot.arm_ik import Arm
from mhc_core.robot.shapes import SHAPES

REACHABLE = np.tile([0.5, 0.5, 0.6, 0.6, 0.15, 0.15, 0.8, 1.2, 1.0, 0.9], 2)


def random_motors(count, seed=0):
    return digit.STAND + np.random.default_rng(seed).uniform(-1, 1, (count, 20)) * REACHABLE


def frames_of(motors):
    return kinematics.link_frames(kinematics.joint_angles(motors))


def test_every_rod_fits():
    frames = frames_of(random_motors(100))
    for rod in digit.RODS:
        span = np.linalg.norm(kinematics.rod_span(frames, rod), axis=-1)
        assert span == pytest.approx(kinematics.rod_length(rod), abs=1e-6)


def test_a_mirrored_pose_has_mirrored_keypoints():
    poses = np.pad(random_motors(50), ((0, 0), (0, 26)))
    points, mirrored = (
        kinematics.keypoints(frames_of(p[:, pose.ANGLES])) for p in (poses, pose.mirror(poses))
    )
    assert mirrored == pytest.approx(points[:, [1, 0, 3, 2, 5, 4, 7, 6]] * (1, -1, 1), abs=1e-6)


def test_the_stand_is_flat_footed_and_balanced():
    frames = frames_of(digit.STAND)
    corners, centre = kinematics.sole_corners(frames), kinematics.centre_of_mass(frames)
    assert np.ptp(corners[..., 2]) < 0.01
    assert corners[..., 0].min() + 0.05 < centre[0] < corners[..., 0].max() - 0.05


def test_a_path_survives_the_trip_through_poses():
    rng = np.random.default_rng(1)
    position, attitude = (np.cumsum(rng.normal(0, 0.02, (200, 3)), axis=0) for _ in range(2))
    position[:, :2], attitude[:, 2] = position[:, :2] - position[0, :2], np.linspace(0, 9, 200)
    path, heading = pose.root_path(pose.from_motion(random_motors(200), position, attitude))
    assert path == pytest.approx(position[:, :2]) and heading == pytest.approx(attitude[:, 2])


@pytest.mark.parametrize("side", digit.SIDES)
def test_the_arm_reaches_points_in_front_of_it(side):
    sign = 1 if side == "left" else -1
    for point in np.random.default_rng(2).uniform((0.3, 0.1, 0.15), (0.5, 0.45, 0.65), (15, 3)):
        point[1] *= sign
        frames = kinematics.link_frames(Arm(side).reach(point))
        hand = kinematics.site_frame(frames, f"{side}_hand").position
        assert np.linalg.norm(hand - point) < 0.01


def test_the_hand_stays_out_of_the_torso():
    arm = Arm("left")
    arm.reach(np.array([0.03, 0.0, 0.2]))
    assert abs(arm.hand[0]) > 0.12 or abs(arm.hand[1]) > 0.12


def test_the_urdf_puts_every_link_and_shape_where_the_description_does(capsys):
    assert main(["urdf"]) == 0
    keep = '<mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco></robot>'
    model = mujoco.MjModel.from_xml_string(capsys.readouterr().out.replace("</robot>", keep))
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    angles = {name: rng.uniform(-1, 1) for name in digit.MOTORS + digit.JOINTS}
    for name, angle in angles.items():
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    frames = kinematics.link_frames(angles)
    for name, frame in frames.items():
        body = data.body("base_link" if name == "base" else name)
        assert body.xpos == pytest.approx(frame.position, abs=1e-6)
        assert body.xmat == pytest.approx(frame.rotation.ravel(), abs=1e-6)
    forearm, tube = SHAPES["left_forearm"], model.body("left_elbow").geomadr[0]
    end = data.geom_xpos[tube] + data.geom_xmat[tube, 2::3] * model.geom_size[tube, 1]
    assert end == pytest.approx(frames["left_elbow"].point(forearm.end), abs=1e-6)
