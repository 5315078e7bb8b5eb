import ctypes.util
import subprocess
import sys

import numpy as np
import pytest

from mhc_core import rotations
from mhc_core.errors import MhcError
from mhc_sim.cameras import Cameras, intrinsics, mounted_pose
from mhc_sim.local import LocalClient

SIZE, BALL = (160, 120), np.array([0.9, 2.0, 0.5])
SCENE = """<geom size=".08" pos=".9 2 .5" rgba="1 0 0 1"/><camera name="above" pos=".9 2 3"/>
<camera name="sky" pos="0 0 3" euler="180 0 0"/>"""

pytestmark = pytest.mark.skipif(not ctypes.util.find_library("EGL"), reason="EGL is not installed")


@pytest.fixture(scope="module")
def robot(room):
    with LocalClient(scene=room(SCENE), start=(0.3, 1.5, 0.5)) as robot:
        yield robot


@pytest.mark.parametrize("camera", ["chest", "pelvis", "above"])
def test_colour_and_depth_put_a_ball_where_it_is(robot, camera):
    image, depth = robot.image(camera, SIZE), robot.depth(camera, SIZE)
    assert image.shape == (120, 160, 3) and image.dtype == np.uint8
    row, column = np.argwhere(image[..., 0] > 2.0 * image[..., 1] + 20).mean(axis=0)
    robots = robot.simulator.robots
    ray = np.linalg.solve(intrinsics(robots.model, camera, SIZE), (column, row, 1))
    seen = ray * depth[round(row), round(column)] + 0.08 * ray / np.linalg.norm(ray)
    position, orientation = Cameras(robots).optical_pose(camera)
    assert position + rotations.quaternion_matrix(orientation) @ seen == pytest.approx(
        BALL, abs=0.015
    )


def test_the_chest_camera_looks_forward_and_down_and_upright():
    right, _, forward = rotations.quaternion_matrix(mounted_pose("chest").orientation).T
    assert [*right, *forward] == pytest.approx([0, -1, 0, 0.707, 0, -0.707], abs=1e-3)


def test_nothing_seen_is_infinitely_far_and_mistakes_are_named(robot):
    assert np.isinf(robot.depth("sky", SIZE)).all()
    with pytest.raises(MhcError, match=r"no camera 'head'; valid: .*chest.*above"):
        robot.image("head", SIZE)
    with pytest.raises(MhcError, match="width, height"):
        robot.image("chest", (0, 10))


def test_a_program_that_has_taken_an_image_can_go_on_to_learn():
    pytest.importorskip("triton")
    code = "from mhc_sim.local import LocalClient; LocalClient().image('chest', (8, 8))"
    subprocess.run([sys.executable, "-c", f"{code}; import triton.knobs"], check=True)
