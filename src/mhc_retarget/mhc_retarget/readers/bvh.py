"""BVH. Parsed here because pybvh refuses position channels below the root, which are common."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.rotations import spin
from mhc_retarget.limits import check_duration
from mhc_retarget.options import Options
from mhc_retarget.readers.files import read_bytes
from mhc_retarget.readers.rig import Rig, Transform

_CHANNEL = re.compile("[xyz](position|rotation|scale)", re.IGNORECASE)
_MOTION = re.compile(rb"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[tuple[str, int]] = field(default_factory=list)  # with their columns


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    chain, columns = [-1], 0
    lines = text.replace("{", "\n").replace("}", "\n}\n").splitlines()
    for keyword, *words in filter(None, map(str.split, lines)):
        match keyword.upper():
            case "ROOT" | "JOINT" | "END" as kind:
                name = f"{joints[chain[-1]].name}_end" if kind == "END" else " ".join(words)
                joints.append(_Joint(name, chain[-1]))
                chain.append(len(joints) - 1)
            case "OFFSET":
                joints[-1].offset = np.array(words, float).reshape(3)
            case "CHANNELS":
                if not all(map(_CHANNEL.fullmatch, words[1:])) or int(words[0]) != len(words) - 1:
                    raise MhcError(f"{joints[-1].name} has bad CHANNELS: {' '.join(words)!r}")
                joints[-1].channels = [(w.lower(), i) for i, w in enumerate(words[1:], columns)]
                columns += len(words) - 1
            case "}":
                chain.pop()
    if chain != [-1]:
        raise MhcError("the braces of its HIERARCHY do not match")
    return joints


def read_bvh(path: Path, options: Options) -> Rig:
    data = read_bytes(path)
    if not (motion := _MOTION.search(data)):
        raise MhcError("truncated, or not BVH in UTF-8: found no MOTION, Frames and Frame Time")
    frames, frame_time = int(motion[1]), float(motion[2])
    options.refuse(["animation"], "BVH")
    stated = 1 / frame_time if frame_time else 0
    rate = options.frame_rate(stated)
    check_duration(frames / rate)
    joints = _hierarchy(data[: motion.start()].decode("utf-8-sig", errors="replace"))
    rows = [row for row in data[motion.end() :].splitlines() if row.strip()]
    del data, motion  # a long take is most of the memory in use
    columns = sum(len(joint.channels) for joint in joints)
    if len(rows) < max(frames - 1, 1):  # exporters are often one out
        raise MhcError(f"truncated: it holds {len(rows)} of its {frames} frames")
    if (found := len(rows[-1].split())) != columns:
        raise MhcError(f"truncated or malformed: the last frame has {found} of {columns} values")
    values = np.loadtxt(rows, ndmin=2)

    def local(joint: int) -> Transform:
        offset, turn = np.tile(joints[joint].offset, (len(values), 1)), np.eye(3)
        for channel, column in joints[joint].channels:
            axis = "xyz".index(channel[0])
            if channel.endswith("rotation"):
                turn = turn @ spin(axis, np.radians(values[:, column]))
            elif channel.endswith("position") and values[:, column].any():  # else a placeholder
                offset[:, axis] = values[:, column]
        return offset, turn

    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    return Rig(names, parents, np.arange(len(values)) / rate, local, stated)
