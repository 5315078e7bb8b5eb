"""BVH. Parsed here because pybvh refuses position channels below the root, which are common."""

import re
from io import BytesIO

import numpy as np

from mhc_core.errors import MhcError
from mhc_core.kinematics import spin
from mhc_retarget.readers.rig import Rig, Transform

_MOTION = re.compile(rb"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)


def read_bvh(data: bytes) -> Rig:
    motion = _MOTION.search(data)
    names, parents, offsets, channels = [], [], [], []
    chain, columns = [-1], 0
    for keyword, *words in filter(
        None, map(str.split, data[: motion.start()].decode().splitlines())
    ):
        match keyword.upper():
            case "ROOT" | "JOINT" | "END":
                names.append(f"{names[chain[-1]]}_end" if keyword.upper() == "END" else words[0])
                parents.append(chain[-1])
                chain.append(len(names) - 1)
                channels.append({})
            case "OFFSET":
                offsets.append(np.array(words, float))
            case "CHANNELS":
                channels[-1] = {w.lower(): columns + i for i, w in enumerate(words[1:])}
                columns += len(words) - 1
            case "}":
                chain.pop()
    values = np.loadtxt(BytesIO(data[motion.end() :]), ndmin=2)

    def local(joint: int) -> Transform:
        offset, turn = np.tile(offsets[joint], (len(values), 1)), np.eye(3)
        for channel, column in channels[joint].items():
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                offset[:, axis] = values[:, column]
            elif channel.endswith("rotation"):
                turn = turn @ spin(axis, np.radians(values[:, column]))
        return offset, turn

    return Rig(names, parents, np.arange(len(values)) * float(motion[2]), local)
