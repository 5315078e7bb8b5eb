import mujoco
import numpy as np
import pytest

from mhc_core import digit, rotations
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_sim.local import LocalClient
from mhc_sim.models.robots import Robots
from mhc_sim.scenes.world import load_scene

BOX = '<body name="box" pos="{}"><freejoint/><geom type="box" size=".15 .15 .15" mass="2"/></body>'

# As in Menagerie: an include, a mesh folder, degrees, defaults, actuators, a keyframe, and names
# that the robot has too.
ARM = """<mujoco>
  <compiler meshdir="assets"/><option integrator="implicitfast" timestep="0.01"/>
  <size memory="10K"/>
  <default><geom contype="2" conaffinity="2"/></default>
  <asset><mesh name="wedge" file="wedge.obj"/></asset>
  <worldbody><body name="base" pos="2 0 1">
    <joint name="left_knee" axis="0 0 1" range="-90 90" armature="0.1"/>
    <geom name="torso" type="mesh" mesh="wedge"/>
  </body></worldbody>
  <actuator><position name="left_knee" joint="left_knee" kp="2000" kv="100"/></actuator>
  <keyframe><key name="home" qpos="1" ctrl="1"/></keyframe>
</mujoco>"""
SCENE = """<mujoco><include file="arm.xml"/><visual><map zfar="30"/></visual>
  <asset><hfield name="hill" nrow="2" ncol="2" size="3 3 0.6 0.1" elevation="0 1 0 1"/></asset>
  <worldbody><geom name="floor" type="hfield" hfield="hill" rgba="0 0 0 0"/></worldbody>
</mujoco>"""


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_scene_keeps_its_files_names_and_actuators(tmp_path):
    (tmp_path / "assets").mkdir()
    corners = "v 0 0 0\nv .2 0 0\nv 0 .2 0\nv 0 0 .2\n"
    (tmp_path / "assets" / "wedge.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    (tmp_path / "arm.xml").write_text(ARM)
    (scene := tmp_path / "My Scène.XML").write_text(SCENE, "utf-8-sig", newline="\r\n")
    robot = LocalClient(scene=str(scene), start=(0.5, 1, 2))
    robot.actuate("left_knee", 0.5)
    robot.sleep(1)
    state = robot.status.state
    assert state.mode == Mode.ENGAGED and state.position == pytest.approx((0.5, 1, 1.33), abs=0.1)
    assert rotations.quaternion_attitude(state.sensors["orientation"])[2] == pytest.approx(
        2, abs=0.1
    )
    position, orientation = robot.body("base")
    assert position == pytest.approx((2, 0, 1))
    assert rotations.quaternion_attitude(orientation) == pytest.approx((0, 0, 0.5), abs=0.01)
    poses = robot.simulator.scene_poses()
    assert len(poses) == load_scene(scene).compile().nbody and (poses[1, :3] == position).all()
    with pytest.raises(MhcError, match="no body 'box'; it has: base"):
        robot.body("box")
    with pytest.raises(MhcError, match="no actuator 'lift'; it has: left_knee"):
        robot.actuate("lift", 1)
    with pytest.raises(MhcError, match="neither a free nor a mocap"):
        robot.move("base", (0, 0, 0))


def test_the_robot_does_not_walk_through_a_table_and_shoves_a_box(room):
    top = '<geom type="box" size=".3 2 .02" pos="1.2 0 1.1" contype="0"/>'
    robot = LocalClient(scene=room(top + BOX.format("3 3 3")))
    robot.move("box", (0.5, 0.1, 0.15))
    robot.hold(vx=0.6)
    assert max(robot.next_status().state.position[0] for _ in range(130)) < 1
    assert 0.03 < np.linalg.norm(robot.body("box").position[:2] - (0.5, 0.1)) < 2


@pytest.mark.parametrize(
    ("solid", "start", "ground"),
    [
        ('size="1 1 .2" pos="0 0 .2"', (0, 0, 1), 0.4),  # a platform
        ('size="4 4 .1" pos="0 0 2.5"', (0, 0, 0), 0),  # a ceiling
        ('size="4 4 .1" pos="0 0 2.5"', (0, 0, 0, 2.6), 2.6),  # or an upper floor
        ('size=".4 .4 1" pos="0 0 1"', (0, 0, 0, 2), 2),  # a pillar
    ],
)
def test_the_robot_stands_on_whatever_is_at_its_start(room, solid, start, ground):
    robots = Robots(1, room(f'<geom type="box" {solid}/>'), start)
    assert robots.ground[0] == pytest.approx(ground, abs=0.005) and not robots.fallen()[0]


def test_a_fall_is_judged_from_the_ground_that_the_robot_is_on(room):
    robots = Robots(1, room('<geom type="box" size="3 3 .5" pos="0 0 .5"/>'))
    robots.drive(np.zeros(20), np.ones(20), steps=1200)
    assert robots.position[0, 2] > 1 and robots.fallen()[0]


@pytest.mark.parametrize(
    ("solids", "start", "message"),
    [
        ('<geom name="wall" type="box" size=".1 3 1" pos="0 0 1"/>', (0, 0, 0), "inside 'wall'"),
        ('<geom type="box" size=".4 .8 .02" pos="1 0 .75"/>', (1, 0, 0), r"the box at \(1.0, 0.0"),
        (BOX.format("0 0 .15"), (0, 0, 0), "inside 'box'"),
        ('<geom type="box" size="1 1 .15" pos="0 1 .15"/>', (0, 0, 0), "0.30 m out of level"),
        ("", (0, 0), "valid: .x, y, yaw."),
        ("", (0, np.nan, 0), "valid: .x, y, yaw."),
    ],
)
def test_a_bad_start_is_refused_with_its_cause(room, solids, start, message):
    with pytest.raises(MhcError, match=message):
        Robots(1, room(solids), start)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("", "empty"),
        ("<mujoco><worldbody>", "XML"),
        ('<mujoco><include file="gone.xml"/></mujoco>', "gone.xml"),
        ('<mujoco><asset><mesh file="gone.stl"/></asset></mujoco>', "gone.stl"),
        ("<mujoco/>", "nothing to stand on"),
    ],
)
def test_a_broken_scene_is_refused_with_its_name_and_cause(tmp_path, text, cause, capfd):
    scene = tmp_path / "mine.xml"
    if text is not None:
        scene.write_text(text)
    with pytest.raises(MhcError, match=f"mine.xml: .*{cause}"):
        Robots(1, scene)
    assert capfd.readouterr() == ("", "")


def test_the_scenes_friction_counts_under_the_feet():
    def slide(friction):
        floor = f'<geom type="plane" size="0 0 1" friction="{friction}"/>'
        robots = Robots(
            1, mujoco.MjSpec.from_string(f"<mujoco><worldbody>{floor}</worldbody></mujoco>")
        )
        before = robots.batch.site("left_sole").xpos[0, 1]
        robots.wrench[0, 1] = 80
        robots.step(digit.STAND, np.full(20, 300.0), np.full(20, 10.0), steps=500)
        return robots.batch.site("left_sole").xpos[0, 1] - before

    assert abs(slide(0.02)) > 0.02 > 5 * abs(slide(1))


def test_a_seed_varies_the_robot_and_its_sensors_but_not_the_scene(room):
    scene = room(BOX.format("2 0 .15"))
    first, again, other = (LocalClient(scene=scene, seed=seed) for seed in (1, 1, 2))
    readings = [robot.status.state.sensors["motor_velocity"] for robot in (first, again, other)]
    assert (readings[0] == readings[1]).all() and (readings[0] != readings[2]).all()
    varied = first.simulator.robots.batch
    assert varied.body("scene/box").mass[0] == 2 and varied.body("base").mass[0] != digit.BASE.mass
    exact = LocalClient(seed=1, noise=False, randomize=False).simulator.robots
    assert (exact.qpos == LocalClient().simulator.robots.qpos).all()
