"""Puts a robot's spec into a world. The robot keeps its names and comes first in the model."""

from pathlib import Path

import mujoco
import numpy as np

from mhc_core import rotations
from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_sim.models.specs import CONTACT_SOLREF, add_missing_shapes, harden_friction

type Scene = Path | str | mujoco.MjSpec

PREFIX = "scene/"  # of the scene's names in the joined model
ROBOT_BIT = 1 << 30  # the robot's contype: one that scenes are unlikely to use for their own ends

# Position on the torso; heading and dip below the horizon, in degrees; vertical field of view.
CAMERAS = {
    "chest": ((0.094, 0.0225, 0.4264), 0, 45, 57.6),
    "pelvis": ((0.0616, 0.025, -0.0253), 0, 45, 57.0),
    "pelvis_down": ((0.0305, 0.025, -0.0327), 0, 90, 57.0),
    "pelvis_rear": ((-0.0006, 0.025, -0.0253), 180, 45, 57.0),
}

_RUBBER = (0.8, 0.0005, 0)  # sliding; and so little twisting that a box hangs level from two fists
_HANDS = {f"{side}_{part}" for side in SIDES for part in ("fist", "forearm", "tool")}
# The rest of a scene's options are the robot's to set.
_SCENE_OPTIONS = (
    "gravity",
    "wind",
    "magnetic",
    "density",
    "viscosity",
    "disableactuator",
    "integrator",
    "noslip_iterations",
    "noslip_tolerance",
)
_USER_FIELDS = ("body", "jnt", "geom", "site", "cam", "tendon", "actuator", "sensor")
_SCENE_SIZES = ("nuserdata", *(f"nuser_{kind}" for kind in _USER_FIELDS))
_ROOM = 64 << 20  # bytes for contacts and constraints
_SCENE_FLAGS = mujoco.mjtEnableBit.mjENBL_SPECULATIVE | mujoco.mjtEnableBit.mjENBL_PRIMALNOSLIP


def scene_name(scene: Scene) -> str:
    return f"the scene {scene.modelname!r}" if isinstance(scene, mujoco.MjSpec) else str(scene)


def _read(path: Path) -> mujoco.MjSpec:
    if path.suffix.lower() in (".mjz", ".zip"):
        return mujoco.MjSpec.from_file(str(path))
    alias = str(path.with_suffix(".xml"))  # MuJoCo reads MJCF under no other ending
    return mujoco.MjSpec.from_file(alias, {alias: path.read_bytes()})


def load_scene(scene: Scene) -> mujoco.MjSpec:
    """The scene alone, as a spec of the caller's own that is known to compile."""
    try:
        if isinstance(scene, mujoco.MjSpec):
            spec = scene.copy()
        elif Path(scene).is_file():
            spec = _read(Path(scene).absolute())
        else:
            cause = "it is a folder" if Path(scene).is_dir() else "no such file"
            raise MhcError(f"{scene}: {cause}; a scene is an MJCF file")
        spec.compiler.fusestatic = False  # every body can be asked for by name
        spec.compile()
    except (ValueError, OSError) as error:
        cause = " ".join(str(error).split())
        raise MhcError(f"{scene_name(scene)}: not a scene that MuJoCo can load: {cause}") from None
    return spec


def world_spec(robot: mujoco.MjSpec, scene: Scene | None = None) -> mujoco.MjSpec:
    """`robot`, with cameras and light, on its plain floor or in `scene`."""
    _add_cameras(robot)
    if scene is None:
        _add_sky_and_tiles(robot)
    else:
        _join(robot, load_scene(scene))
    if not robot.lights:
        robot.visual.headlight.ambient, robot.visual.quality.shadowsize = (0.4, 0.4, 0.4), 1024
        follow = mujoco.mjtCamLight.mjCAMLIGHT_TRACKCOM
        robot.body("base").add_light(
            pos=(1, -1, 5),
            dir=(-1, 1, -6),
            diffuse=(0.4, 0.4, 0.4),
            mode=follow,
            castshadow=scene is None,
        )
    return robot


def _join(robot: mujoco.MjSpec, scene: mujoco.MjSpec) -> None:
    for pair in robot.pairs:
        if pair.geomname2 == "floor":
            robot.delete(pair)
    robot.delete(robot.geom("floor"))
    add_missing_shapes(robot)
    lag = max(CONTACT_SOLREF[0], 2 * robot.option.timestep)
    for geom in robot.geoms:
        # MuJoCo takes the higher of two frictions, so at 0 the scene's own counts: ice is ice.
        geom.contype, geom.friction = ROBOT_BIT, (0, 0, 0)
        geom.solref = -1 / lag**2, -2 / lag  # in this form it prevails over the scene's softer one
        if geom.name in _HANDS:
            geom.friction, geom.condim, geom.priority = _RUBBER, 4, 1
    paired = {name for pair in scene.pairs for name in (pair.geomname1, pair.geomname2)}
    for solid in (*scene.geoms, *scene.flexes):
        if solid.contype or solid.conaffinity or solid.name in paired:
            solid.conaffinity |= ROBOT_BIT
    _agree_on_options(robot, scene)
    robot.attach(scene, prefix=PREFIX, frame=robot.worldbody.add_frame())


def _agree_on_options(robot: mujoco.MjSpec, scene: mujoco.MjSpec) -> None:
    harden_friction(robot)
    usual = mujoco.MjOption()  # the lean model's hasty solver cannot cope with that friction
    for name in ("iterations", "ls_iterations", "disableflags"):
        setattr(robot.option, name, getattr(usual, name))
    if scene.option.integrator == mujoco.mjtIntegrator.mjINT_RK4:  # four times the cost, no gain
        scene.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    for name in _SCENE_OPTIONS:
        setattr(robot.option, name, getattr(scene.option, name))
    robot.option.enableflags = scene.option.enableflags & _SCENE_FLAGS
    scene.option, robot.visual = robot.option, scene.visual
    for name in _SCENE_SIZES:
        setattr(robot, name, getattr(scene, name))
    # The room that a scene asks for has no robot in it.
    scene.njmax = scene.nconmax = scene.nstack = -1
    robot.memory = scene.memory = max(scene.memory, 0) + _ROOM


def camera_rotation(name: str) -> np.ndarray:
    """In the base frame. A MuJoCo camera looks along its -z, with its y up."""
    _, heading, dip, _ = CAMERAS[name]
    return rotations.attitude_matrix(np.radians((90 - dip, 0, heading - 90)))


def _add_cameras(robot: mujoco.MjSpec) -> None:
    for name, (position, _, _, fovy) in CAMERAS.items():
        quat = rotations.matrix_quaternion(camera_rotation(name))
        robot.body("base").add_camera(name=name, pos=position, quat=quat, fovy=fovy)
    follow = mujoco.mjtCamLight.mjCAMLIGHT_TRACK
    robot.body("base").add_camera(
        name="follow", pos=(2.1, -2.1, 0.5), xyaxes=(1, 1, 0, -0.15, 0.15, 1), mode=follow
    )


def _add_sky_and_tiles(spec: mujoco.MjSpec) -> None:
    kind, built_in = mujoco.mjtTexture, mujoco.mjtBuiltin
    sky = spec.add_texture(type=kind.mjTEXTURE_SKYBOX, builtin=built_in.mjBUILTIN_GRADIENT)
    sky.rgb1, sky.rgb2, sky.width, sky.height = (0.8, 0.87, 0.95), (1, 1, 1), 64, 384
    tiles = spec.add_texture(
        name="checks", type=kind.mjTEXTURE_2D, builtin=built_in.mjBUILTIN_CHECKER
    )
    tiles.rgb1, tiles.rgb2, tiles.width, tiles.height = (0.8, 0.8, 0.8), (0.72, 0.73, 0.74), 64, 64
    material = spec.add_material(name="tiles", texuniform=True, texrepeat=(2, 2))
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "checks"
    spec.geom("floor").material = "tiles"
