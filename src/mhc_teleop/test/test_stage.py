"""What the pages draw is where MuJoCo and the kinematics have it."""

import base64

import mujoco
import numpy as np
import pytest

from mhc_sim.local import LocalClient
from mhc_teleop.web.stage import Body, Stage, ground_under

EVERY_GEOM = """
<mujoco>
  <asset>
    <mesh name="wedge" vertex="0 0 0  .5 0 0  0 .3 0  .1 .1 .4"/>
    <hfield name="hill" nrow="2" ncol="3" size=".6 .3 .2 .1" elevation="0 1 .2  .5 .1 .9"/>
    <texture name="red" type="2d" builtin="flat" rgb1="1 0 0" width="4" height="4"/>
    <material name="paint" texture="red"/>
  </asset>
  <worldbody>
    <geom type="hfield" hfield="hill" pos="0 -3 0"/>
    <geom type="box" size=".1 .2 .3" pos="0 3 0" group="3"/>
    <body pos="1 2 3" euler="10 20 30"><freejoint/>
      <geom type="box" size=".1 .2 .3" pos="2 0 0" euler="40 0 10" material="paint"/>
      <geom type="mesh" mesh="wedge" pos="4 0 0" euler="0 50 10"/>
      <geom type="capsule" size=".1 .2" pos="6 0 0" euler="70 0 0"/>
      <geom type="cylinder" size=".1 .2" pos="8 0 0" euler="0 60 0"/>
      <geom type="ellipsoid" size=".1 .2 .3" pos="10 0 0"/>
      <geom type="sphere" size=".2" pos="12 0 0"/>
    </body>
  </worldbody>
</mujoco>"""


def unpack(text, kind, *shape):
    return np.frombuffer(base64.b64decode(text), kind).reshape(-1, *shape)


def triangles(stage, picture, name):
    """Of each part, in the world."""
    places = unpack(picture[name], "<f4", 4, 4)
    for part in stage.furniture[name]:
        mesh, place = stage.furniture["meshes"][part["mesh"]], places[part["body"]]
        vertices = unpack(mesh["vertices"], "<f4", 3) @ place[:3, :3] + place[3, :3]
        yield vertices[unpack(mesh["faces"], "<u4", 3)].astype(float)


def test_every_kind_of_geom_and_the_robot_are_drawn_where_they_are():
    model = mujoco.MjModel.from_xml_string(EVERY_GEOM)
    stage, data, status = Stage(model), mujoco.MjData(model), LocalClient().status
    mujoco.mj_forward(model, data)
    frames = Body.of(status.state).frames()
    picture = stage.picture(frames, ground_under(frames))

    parts = list(triangles(stage, picture, "scene"))
    assert len(parts) == model.ngeom - 1, "a collision shape is left out"
    for a, b, c in (corners for part in parts for corners in part[:: len(part) // 9 + 1]):
        outward = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))
        above = (a + b + c) / 3 + 0.03 * outward
        gap = mujoco.mj_ray(model, data, above, -outward, None, True, -1, None)
        assert gap == pytest.approx(0.03, abs=0.01)
    assert stage.furniture["scene"][1]["colour"] == pytest.approx([1, 0, 0, 1])

    heights = np.vstack(list(triangles(stage, picture, "robot")))[..., 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, 1.51), abs=0.03)
