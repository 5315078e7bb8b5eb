"""A synthetic actor, who can be saved in each format."""

import json
import struct
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mhc_core import pose, rotations
from mhc_core.robot import kinematics
from mhc_retarget.pipeline import retarget_file

# Each joint's parent and offset, in a T-pose: x left, y up, z forward, for an actor of 1.75 m.
TRUNK = {"Hips": (None, (0, 0, 0)), "Spine": ("Hips", (0, 0.25, 0))}
LIMBS = {
    "Shoulder": ("Spine", (0.05, 0.2, 0)),
    "Arm": ("Shoulder", (0.13, 0, 0)),
    "ForeArm": ("Arm", (0.28, 0, 0)),
    "Hand": ("ForeArm", (0.26, 0, 0)),
    "UpLeg": ("Hips", (0.1, -0.05, 0)),
    "Leg": ("UpLeg", (0, -0.43, 0)),
    "Foot": ("Leg", (0, -0.42, 0)),
    "ToeBase": ("Foot", (0, -0.06, 0.13)),
}
JOINTS = TRUNK | {
    side + name: (parent if parent in TRUNK else side + parent, (sign * x, y, z))
    for side, sign in (("Left", 1), ("Right", -1))
    for name, (parent, (x, y, z)) in LIMBS.items()
}

PARTS = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand"}
PARTS |= {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase"}


def bump(t, seconds=2.0):
    return np.sin(np.pi * np.clip(t / seconds, 0, 1)) ** 2


def stand(t):
    """Degrees about x, y and z for each joint, and the root's travel."""
    arms = {"LeftArm": (0, 0, -75), "RightArm": (0, 0, 75)}
    return arms | {"LeftForeArm": (0, -25, 0), "RightForeArm": (0, 25, 0), "travel": (0, 0, 0)}


def raise_left(t):
    return stand(t) | {"LeftArm": (-110 * bump(t), 0, -75), "Spine": (15 * bump(t), 0, 0)}


def overhead(t):
    lift = 160 * bump(t - 0.3, 4.0)
    return stand(t) | {"LeftArm": (0, 0, lift - 75), "RightArm": (-lift, 0, 75)}


def walk(t):
    swing, pace = 18 * np.sin(5 * t), np.cos(5 * t)
    return stand(t) | {
        "LeftUpLeg": (-swing - 18 * max(pace, 0) ** 2, 0, 0),
        "RightUpLeg": (swing - 18 * max(-pace, 0) ** 2, 0, 0),
        "LeftLeg": (45 * max(pace, 0) ** 2, 0, 0),
        "RightLeg": (45 * max(-pace, 0) ** 2, 0, 0),
        "travel": (0, 0.85 * (np.cos(np.radians(swing)) - 1), 0.84 * t),
    }


def jump(t):
    return stand(t) | {"travel": (0, 0.3 * bump(t - 1, 0.5), 0)}


def kneel(t):
    bend = (90 * bump(t), 0, 0)
    drop = 0.42 * (np.cos(np.radians(bend[0])) - 1)
    return stand(t) | {"LeftLeg": bend, "RightLeg": bend, "travel": (0, drop, 0)}


def lie(t):
    return stand(t) | {"Hips": (90, 0, 0), "travel": (0, -0.8, 0)}


def pirouette(t):
    return stand(t) | {"Hips": (0, 360 * bump(min(t, 1) - 0.5, 1.0), 0)}


def hug(t):
    """Both hands are pushed through the chest."""
    fold = {"LeftForeArm": (0, -100 * bump(t), 0), "RightForeArm": (0, 100 * bump(t), 0)}
    return stand(t) | fold | {"LeftArm": (0, 0, -75 - 70 * bump(t))}


def treadmill(t):
    return walk(t) | {"travel": np.multiply(walk(t)["travel"], (1, 1, 0))}


def squat(t):
    bend = 45 * bump(t)
    angles = {"UpLeg": -bend, "Leg": 2 * bend, "Foot": -bend}
    legs = {side + name: (x, 0, 0) for side in ("Left", "Right") for name, x in angles.items()}
    return stand(t) | legs | {"travel": (0, 0.85 * (np.cos(np.radians(bend)) - 1), 0)}


def calibrate(t):
    """A T-pose with a tremor for 1.5 s, from which the arms sink to a stand."""
    down = 75 * bump(min(t - 1.5, 0.6), 1.2) + np.sin(9 * t)
    return stand(t) | {"LeftArm": (0, 0, -down), "RightArm": (0, 0, down)}


def slow_raise(t):
    return stand(t) | {"LeftArm": (0, 0, 160 * bump(min(t, 5), 10) - 75)}


MOTIONS = {
    f.__name__: f
    for f in (
        *(stand, raise_left, overhead, walk, jump, kneel, lie, pirouette, hug),
        *(treadmill, squat, calibrate, slow_raise),
    )
}


@dataclass(frozen=True)
class Actor:
    motion: str = "raise_left"
    seconds: float = 2.0
    fps: float = 30
    start: float = 0.0
    scale: float = 1.0
    floor: float = 0.0
    world: Rotation = field(default_factory=Rotation.identity)

    def __call__(self, **changes):
        return replace(self, **changes)

    @property
    def times(self):
        return np.arange(round(self.seconds * self.fps) + 1) / self.fps

    def tracks(self):
        """Each joint's name, parent, offsets and rotations."""
        frames = [MOTIONS[self.motion](self.start + t) for t in self.times]
        for name, (parent, offset) in JOINTS.items():
            turn = Rotation.from_euler("XYZ", [f.get(name, (0, 0, 0)) for f in frames], True)
            offsets = np.tile(offset, (len(frames), 1)) * self.scale
            if parent is None:
                hips = np.array([f["travel"] for f in frames]) + np.array([0, 0.97, 0])
                offsets = self.world.apply(hips * self.scale + np.array([0, self.floor, 0]))
                turn = self.world * turn
            yield name, parent, offsets, turn

    def world_points(self):
        found = {None: (0, Rotation.identity())}
        for name, parent, offsets, turn in self.tracks():
            origin, axes = found[parent]
            found[name] = origin + axes.apply(offsets), axes * turn
        return {name: points for name, (points, _) in found.items() if name}

    def positions(self):
        """By landmark."""
        points = self.world_points()
        return {
            f"{s.lower()}_{part}": points[s + joint]
            for s in ("Left", "Right")
            for part, joint in PARTS.items()
        }

    def bvh(self, path, all_positions=False):
        tracks, columns = list(self.tracks()), []

        def block(name, parent, offsets, turn):
            moves = all_positions or not parent
            columns.extend([offsets] * moves + [turn.as_euler("ZXY", True, suppress_warnings=True)])
            channels = "6 Xposition Yposition Zposition" if moves else "3"
            children = "".join(block(*track) for track in tracks if track[1] == name)
            return (
                f"{'JOINT' if parent else 'ROOT'} {name}\n{{\n"
                f"OFFSET {' '.join(map(str, offsets[0] * bool(parent)))}\n"
                f"CHANNELS {channels} Zrotation Xrotation Yrotation\n{children}}}\n"
            )

        head = f"HIERARCHY\n{block(*tracks[0])}MOTION\nFrames: {len(self.times)}\n"
        head += f"Frame Time: {1 / self.fps:.8f}"
        np.savetxt(path, np.hstack(columns), "%.6f", header=head, comments="")
        return path

    def glb(self, path, names=("take",), edit=lambda document: None):
        arrays, nodes, channels = [self.times[:, None]], [], []
        for node, (name, _, offsets, turn) in enumerate(self.tracks()):
            children = [i for i, (parent, _) in enumerate(JOINTS.values()) if parent == name]
            nodes.append({"name": f"mixamorig:{name}", "children": children})
            for part, values in (("translation", offsets), ("rotation", turn.as_quat())):
                channels.append({"sampler": len(channels), "target": {"node": node, "path": part}})
                arrays.append(values)
        blobs = [array.astype("<f4").tobytes() for array in arrays]
        kinds = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
        samplers = [{"input": 0, "output": i + 1} for i in range(len(channels))]
        starts, blob = np.cumsum([0, *map(len, blobs)]).tolist(), b"".join(blobs)
        document = {
            "asset": {"version": "2.0"},
            "nodes": nodes,
            "animations": [{"name": n, "channels": channels, "samplers": samplers} for n in names],
            "buffers": [{"byteLength": len(blob)}],
            "bufferViews": [{"buffer": 0, "byteLength": len(blob)}],
            "accessors": [
                {"bufferView": 0, "byteOffset": start, "componentType": 5126}
                | {"count": len(array), "type": kinds[array.shape[1]]}
                for start, array in zip(starts, arrays, strict=False)
            ],
        }
        edit(document)
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(blob), b"BIN\0") + blob
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path

    def fbx(self, path):
        """ASCII FBX 7.4, with an empty take before the real one as Mixamo writes."""
        ticks = [round(t * 46186158000) for t in self.times]
        span = f'Properties70: {{\nP: "LocalStop", "KTime", "Time", "",{ticks[-1]}\n}}'
        objects = [f'AnimationStack: {i}, "AnimStack::take{i}", "" {{\n{span}\n}}' for i in (1, 2)]
        objects.append('AnimationLayer: 3, "AnimLayer::", "" {\n}')
        links = ['"OO",3,2']
        ids = {None: 0} | {name: 100 * i for i, name in enumerate(JOINTS, 1)}

        def array(name, values):
            return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"

        for name, parent, offsets, turn in self.tracks():
            objects.append(f'Model: {ids[name]}, "Model::{name}", "LimbNode" {{\n}}')
            links.append(f'"OO",{ids[name]},{ids[parent]}')
            parts = {"Translation": offsets, "Rotation": turn.as_euler("xyz", True)}
            for node, (part, values) in enumerate(parts.items(), ids[name] + 1):
                objects.append(f'AnimationCurveNode: {node}, "AnimCurveNode::", "" {{\n}}')
                links += [f'"OO",{node},3', f'"OP",{node},{ids[name]},"Lcl {part}"']
                for curve, axis, column in zip(range(3), "XYZ", values.T, strict=True):
                    keys = array("KeyTime", ticks) + array("KeyValueFloat", column.round(6))
                    keys += array("KeyAttrFlags", [4]) + array("KeyAttrDataFloat", [0] * 4)
                    keys += array("KeyAttrRefCount", [len(ticks)])
                    number = node + 10 * (curve + 1)
                    objects.append(f'AnimationCurve: {number}, "AnimCurve::", "" {{\n{keys}}}')
                    links.append(f'"OP",{number},{node},"d|{axis}"')
        lines = ["; FBX 7.4.0 project file", "FBXHeaderExtension: {\nFBXVersion: 7400\n}"]
        lines += ["Objects: {", *objects, "}", "Connections: {", *(f"C: {c}" for c in links), "}"]
        path.write_text("\n".join(lines) + "\n")
        return path

    def smpl(self, path, **extra):
        slots = {"Hips": 0, "Spine": 3, "LeftArm": 16, "RightArm": 17}
        slots |= {"LeftForeArm": 18, "RightForeArm": 19}
        poses, tracks = np.zeros((len(self.times), 52, 3)), list(self.tracks())
        for name, _, _, turn in tracks:
            if name in slots:
                poses[:, slots[name]] = turn.as_rotvec()
        np.savez(path, poses=poses.reshape(len(poses), -1), trans=tracks[0][2], **extra)
        return path


@pytest.fixture(scope="session")
def actor():
    return Actor()


@pytest.fixture
def poses_of(tmp_path):
    """The clip's poses for an actor."""
    return lambda actor: retarget_file(actor.bvh(tmp_path / "take.bvh"))[0].pose


@pytest.fixture(scope="session")
def links_of():
    """Where a clip puts each link, by kinematics that owe nothing to Drake."""

    def links(poses):
        poses = poses.astype(float)
        path, heading = pose.root_path(poses)
        roll, pitch, height = poses[:, pose.POSTURE].T
        turn = rotations.attitude_matrix(np.column_stack([roll, pitch, heading]))
        base = kinematics.Frame(np.column_stack([path, height]), turn)
        return kinematics.link_frames(kinematics.joint_angles(poses[:, pose.ANGLES]), base)

    return links
