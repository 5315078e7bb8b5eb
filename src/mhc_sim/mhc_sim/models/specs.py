"""MuJoCo models made from Digit's description: the full linkage, and a lean one for training."""

from collections.abc import Iterable

import mujoco
import numpy as np

from mhc_core import digit, rotations
from mhc_core.digit import LINKS, RODS, SIDES, SITES
from mhc_core.robot import kinematics
from mhc_core.robot.shapes import LEG_CONTACTS, SELF_CONTACTS, SHAPES, Box
from mhc_sim.models.drives import add_drive
from mhc_sim.models.variant import STOCK, Tool, Variant

FULL_HZ = 2000
FEET = tuple(f"{side}_foot" for side in SIDES)
CONTACT_SOLREF = (0.005, 1)

_GEOM, _OBJECT, _DISABLE = mujoco.mjtGeom, mujoco.mjtObj, mujoco.mjtDisableBit
_ROD_RADIUS = 0.007
# The lean model folds the heel spring into the shin spring, and the Achilles rod into one rule:
# knee + tarsus + lever * shin = 0. With these values the body's weight sinks the ankle straight
# down by 16 mm, as the two real springs do together.
_LEAN_SHIN_STIFFNESS, _LEAN_SHIN_LEVER = 9550.0, 2.08
_LEAN_DROPS = ("heel_spring", "toe_a", "toe_b")


def _skeleton(
    hz: int, links: Iterable[str], shapes: Iterable[str], variant: Variant
) -> mujoco.MjSpec:
    """A floor, and the robot's tree of `links`. Nothing collides until a pair says so."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = 1 / hz
    spec.option.gravity = (0, 0, -digit.GRAVITY)
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    spec.worldbody.add_geom(name="floor", type=_GEOM.mjGEOM_PLANE, size=(0, 0, 1))
    for link in map(variant.link, links):
        parent = spec.body(link.parent or "world")
        body = parent.add_body(
            name=link.name, pos=link.position, quat=rotations.matrix_quaternion(link.rotation)
        )
        _set_inertia(body, link.mass, np.array(link.centre), link.inertia)
        if not link.parent:
            body.add_freejoint(name="base")
            continue
        joint = link.joint
        body.add_joint(
            name=link.name,
            axis=(0, 0, joint.axis),
            range=joint.limits if joint.degrees else (0, 0),
            damping=joint.damping,
            stiffness=joint.stiffness,
            armature=joint.drive.armature if joint.drive else 0,
        )
    for site in SITES.values():
        quat = rotations.matrix_quaternion(site.rotation)
        spec.body(site.link).add_site(name=site.name, pos=site.position, quat=quat, group=4)
    _add_shapes(spec, shapes)
    for side, tool in variant.tools.items():
        _add_tool(spec, side, tool)
    return spec


def add_missing_shapes(spec: mujoco.MjSpec) -> None:
    _add_shapes(spec, [name for name in SHAPES if spec.geom(name) is None])


def _add_shapes(spec: mujoco.MjSpec, names: Iterable[str]) -> None:
    for shape in map(SHAPES.__getitem__, names):
        geom = spec.body(shape.link).add_geom(name=shape.name, rgba=(*shape.colour, 1))
        if isinstance(shape, Box):
            geom.type, geom.size, geom.pos = _GEOM.mjGEOM_BOX, shape.half_size, shape.centre
            geom.quat = rotations.matrix_quaternion(rotations.euler_matrix(shape.euler))
        else:
            geom.type = getattr(_GEOM, f"mjGEOM_{shape.kind.upper()}")
            geom.size[0], geom.fromto = shape.radius, (*shape.start, *shape.end)


def _add_tool(spec: mujoco.MjSpec, side: str, tool: Tool) -> None:
    hand, name = SITES[f"{side}_hand"], f"{side}_tool"
    spec.body(hand.link).add_body(name=name, pos=hand.position).add_geom(
        name=name,
        type=_GEOM.mjGEOM_CAPSULE,
        size=(tool.radius, 0, 0),
        fromto=(0, 0, 0, tool.length, 0, 0),
        mass=tool.mass,
        rgba=(0.9, 0.5, 0.1, 1),
    )


def harden_friction(spec: mujoco.MjSpec) -> None:
    """Under MuJoCo's default cone, planted feet creep and a gripped box slides out of the hands."""
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 20


def _set_inertia(body: mujoco.MjsBody, mass: float, centre: np.ndarray, tensor: np.ndarray) -> None:
    body.explicitinertial, body.mass, body.ipos = True, mass, centre
    body.fullinertia = tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]


def _add_rods(spec: mujoco.MjSpec) -> None:
    frames = kinematics.link_frames({})
    for rod in RODS.values():
        span = kinematics.rod_span(frames, rod.name) @ frames[rod.near].rotation
        body = spec.body(rod.near).add_body(name=rod.name, pos=rod.near_point)
        body.add_joint(name=rod.name, type=mujoco.mjtJoint.mjJNT_BALL, damping=0.01)
        body.add_geom(
            name=rod.name,
            type=_GEOM.mjGEOM_CAPSULE,
            size=(_ROD_RADIUS, 0, 0),
            fromto=(0, 0, 0, *span),
            mass=rod.mass,
            rgba=(0.6, 0.6, 0.62, 1),
        )
        spec.add_equality(
            type=mujoco.mjtEq.mjEQ_CONNECT,
            objtype=_OBJECT.mjOBJ_BODY,
            name1=rod.far,
            name2=rod.name,
            data=np.pad(rod.far_point, (0, mujoco.mjNEQDATA - 3)),
            solref=(0.001, 1.1),
            solimp=(0.9, 0.95, 0.001, 0.1, 2),
        )


def full_spec(variant: Variant = STOCK) -> mujoco.MjSpec:
    """Every link, spring and rod. The actuators are the drives, in `MOTORS` order."""
    spec = _skeleton(FULL_HZ, LINKS, SHAPES, variant)
    harden_friction(spec)
    _add_rods(spec)
    for link in LINKS.values():
        spec.joint(link.name).frictionloss = link.joint.friction
        spec.joint(link.name).solref_limit = (0.001, 1)
    for name, peak in zip(digit.MOTORS, variant.max_torque, strict=True):
        add_drive(spec, name, peak)
    # Enough of the body meets the floor for a fallen robot to lie on it.
    parts = ("foot", "cannon", "hock", "kneecap", "fist", "elbow_motor", "collar")
    grounded = ["torso", *(f"{side}_{part}" for side in SIDES for part in parts)]
    grounded += [f"{side}_tool" for side in variant.tools]
    for first, second in (*SELF_CONTACTS, *((name, "floor") for name in grounded)):
        spec.add_pair(geomname1=first, geomname2=second, solref=CONTACT_SOLREF)
    for foot in FEET:
        spec.add_sensor(
            name=foot,
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=_OBJECT.mjOBJ_GEOM,
            objname=foot,
            intprm=(1 << mujoco.mjtConDataField.mjCONDATA_FOUND.value, 0, 1),
        )
    return spec


def _lump(spec: mujoco.MjSpec, host: str, guests: Iterable[str], variant: Variant) -> None:
    """Add the masses of the links and rods in `guests` to `host`, as points where they stand."""
    frames, link = kinematics.link_frames(kinematics.joint_angles(digit.STAND)), variant.link(host)
    masses, points = [link.mass], [frames[host].point(link.centre)]
    for name in guests:
        if rod := RODS.get(name):
            near = frames[rod.near].point(rod.near_point)
            masses += [rod.mass / 2] * 2
            points += [near, near + kinematics.rod_span(frames, name)]
        else:
            masses.append(variant.link(name).mass)
            points.append(frames[name].point(LINKS[name].centre))
    local = (np.array(points) - frames[host].position) @ frames[host].rotation
    centre = np.average(local, axis=0, weights=masses)
    spread = (local - centre).T * masses @ (local - centre)
    tensor = link.inertia + np.trace(spread) * np.eye(3) - spread
    _set_inertia(spec.body(host), sum(masses), centre, tensor)


def _tendon(spec: mujoco.MjSpec, name: str, joints: dict[str, float]) -> None:
    tendon = spec.add_tendon(name=name)
    for joint, coefficient in joints.items():
        tendon.wrap_joint(joint, coefficient)


def _lean_leg(spec: mujoco.MjSpec, side: str, kd: dict[str, float], variant: Variant) -> None:
    knee, shin, tarsus = (f"{side}_{part}" for part in ("knee", "shin", "tarsus"))
    _lump(spec, shin, [f"{side}_achilles_rod"], variant)
    on_tarsus = [f"{side}_{part}" for part in (*_LEAN_DROPS, "toe_a_rod", "toe_b_rod")]
    _lump(spec, tarsus, on_tarsus, variant)
    spring = spec.joint(shin)
    spring.stiffness[0], spring.damping[0], spring.armature = _LEAN_SHIN_STIFFNESS, 5.6, 0.085
    _tendon(spec, f"{side}_achilles", {knee: 1, tarsus: 1, shin: _LEAN_SHIN_LEVER})
    spec.add_equality(
        type=mujoco.mjtEq.mjEQ_TENDON,
        name1=f"{side}_achilles",
        data=np.zeros(mujoco.mjNEQDATA),
        solref=(2 * spec.option.timestep, 1),
        solimp=(0.995, 0.995, 0.001, 0.5, 2),
    )
    motors_from_toe = np.linalg.inv(digit.TOE_FROM_MOTORS)
    toe = [f"{side}_toe_pitch", f"{side}_toe_roll"]
    for motor, row in zip(("toe_a", "toe_b"), motors_from_toe, strict=True):
        _tendon(spec, f"{side}_{motor}", dict(zip(toe, row, strict=True)))
    motor = f"{side}_toe_a"
    for name, leverage in zip(toe, (motors_from_toe**2).sum(axis=0), strict=True):
        spec.joint(name).armature = leverage * digit.DRIVES[motor].armature
        spec.joint(name).damping[0] += leverage * (LINKS[motor].joint.damping + kd[motor])


def lean_spec(kp: np.ndarray, kd: np.ndarray, hz: int, variant: Variant = STOCK) -> mujoco.MjSpec:
    """No rods, 30 degrees of freedom, only the legs collide. Each control is a PD setpoint."""
    links = [name for name in LINKS if not name.endswith(_LEAN_DROPS)]
    spec = _skeleton(hz, links, sorted({name for pair in LEG_CONTACTS for name in pair}), variant)
    spec.option.iterations, spec.option.ls_iterations, spec.option.tolerance = 4, 8, 1e-5
    # Both cost more than they save in a model this small.
    spec.option.disableflags |= _DISABLE.mjDSBL_ISLAND | _DISABLE.mjDSBL_WARMSTART
    damping = dict(zip(digit.MOTORS, kd, strict=True))
    for side in SIDES:
        _lean_leg(spec, side, damping, variant)
    for name, stiffness, peak in zip(digit.MOTORS, kp, variant.max_torque, strict=True):
        kind = mujoco.mjtTrn.mjTRN_JOINT if name in links else mujoco.mjtTrn.mjTRN_TENDON
        servo = spec.add_actuator(name=name, target=name, trntype=kind, forcerange=(-peak, peak))
        servo.set_to_position(kp=stiffness)
        if name in links:
            spec.joint(name).damping[0] += damping[name]
    for first, second in (*((foot, "floor") for foot in FEET), *LEG_CONTACTS):
        spec.add_pair(geomname1=first, geomname2=second, solref=(2 * spec.option.timestep, 1))
    return spec


def position_index(model: mujoco.MjModel, joints: Iterable[str]) -> np.ndarray:
    return np.array([model.joint(name).qposadr[0] for name in joints])


def velocity_index(model: mujoco.MjModel, joints: Iterable[str]) -> np.ndarray:
    return np.array([model.joint(name).dofadr[0] for name in joints])


def posed(model: mujoco.MjModel, motors: np.ndarray) -> np.ndarray:
    """`qpos` rows for (count, 20) motor angles: upright, loops closed, soles on the floor."""
    angles = kinematics.joint_angles(motors)
    frames, rest = kinematics.link_frames(angles), kinematics.link_frames({})
    qpos = np.tile(model.qpos0, (len(motors), 1))
    qpos[:, 2] = -kinematics.sole_corners(frames)[..., 2].min(axis=(1, 2))
    for joint in map(model.joint, range(model.njnt)):
        start = joint.qposadr[0]
        if joint.name in angles:
            qpos[:, start] = angles[joint.name]
        elif rod := RODS.get(joint.name):
            was = kinematics.rod_span(rest, rod.name) @ rest[rod.near].rotation
            aim = (kinematics.rod_span(frames, rod.name)[:, None] @ frames[rod.near].rotation)[:, 0]
            qpos[:, start : start + 4] = rotations.between(was, aim)
    return qpos
