"""glTF 2.0 as text or GLB, and VRM animation: a GLB that says which bone is which."""

import json
import struct
from base64 import b64decode
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.interpolate import BPoly, make_interp_spline

from mhc_core.digit import SIDES
from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_core.rotations import slerp
from mhc_retarget.human import PARTS
from mhc_retarget.limits import check_size
from mhc_retarget.options import Options
from mhc_retarget.readers.files import read_bytes
from mhc_retarget.readers.rig import Rig, Transform, choose_animation, sample_times, transform_of

_NUMBERS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_VRM_BONES = "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def _sample(keys: np.ndarray, values: np.ndarray, kind: str, times: np.ndarray) -> np.ndarray:
    keys, firsts = np.unique(keys, return_index=True)
    times = times.clip(keys[0], keys[-1])
    if kind == "CUBICSPLINE":  # each key is a slope in, a value and a slope out
        inward, values, outward = (values[part::3][firsts] for part in range(3))
        third = np.diff(keys)[:, None] / 3
        handles = values[:-1] + outward[:-1] * third, values[1:] - inward[1:] * third
        return BPoly([values[:-1], *handles, values[1:]], keys)(times) if len(keys) > 1 else values
    values = values[firsts]
    if kind == "STEP" or len(keys) == 1:
        return values[np.searchsorted(keys, times + 1e-4) - 1]
    if values.shape[1] == 4:
        after = np.searchsorted(keys, times).clip(1)
        share = (times - keys[after - 1]) / np.diff(keys)[after - 1]
        return slerp(values[after - 1], values[after], share)
    return make_interp_spline(keys, values, k=1, check_finite=False)(times)


def _glb_chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON document, and the buffer that follows it."""
    _, version, size, text_size = struct.unpack_from("<4s3I", data)
    if version != 2:
        raise MhcError(f"glTF {version} is not read: export it as glTF 2")
    if size > len(data):
        raise MhcError(f"truncated: it holds {len(data)} of its {size} bytes")
    return data[20 : 20 + text_size], data[28 + text_size :]


def _samplers(animation: dict[str, Any]) -> dict[tuple[int, str], Any]:
    """By node and part, for the channels that move a node."""
    return {
        (target["node"], target["path"]): animation["samplers"][channel["sampler"]]
        for channel in animation["channels"]
        if "node" in (target := channel["target"]) and target["path"] in _AT_REST
    }


def _vrm_landmarks(file: dict[str, Any]) -> dict[str, int]:
    vrm = file.get("extensions", {}).get("VRMC_vrm_animation", {})
    bones = vrm.get("humanoid", {}).get("humanBones", {})
    return {
        f"{side}_{part}": bones[side + bone]["node"]
        for part, bone in zip(PARTS, _VRM_BONES, strict=True)
        for side in SIDES
        if side + bone in bones
    }


def read_gltf(path: Path, options: Options) -> Rig:
    data = read_bytes(path)
    text, embedded = _glb_chunks(data) if data.startswith(b"glTF") else (data, b"")
    file = json.loads(text)
    compressed = [name for name in file.get("extensionsRequired", ()) if "meshopt" in name]
    if compressed and file.get("animations"):
        raise MhcError(f"{compressed[0]} is not read: export it without compression")

    @cache
    def buffer(index: int) -> bytes:
        if not (uri := file["buffers"][index].get("uri")):
            return embedded
        inline = uri.startswith("data:")
        return (
            b64decode(uri.partition(",")[2]) if inline else read_bytes(path.parent / unquote(uri))
        )

    def stored(where: dict[str, Any], kind: int, shape: tuple[int, int]) -> np.ndarray:
        if "bufferView" not in where:
            check_size(8 * shape[0] * shape[1])
            return np.zeros(shape)
        view, number = file["bufferViews"][where["bufferView"]], np.dtype(_NUMBERS[kind])
        strides = view.get("byteStride") or shape[1] * number.itemsize, number.itemsize
        start = view.get("byteOffset", 0) + where.get("byteOffset", 0)
        return np.ndarray(shape, number, buffer(view["buffer"]), start, strides).astype(float)

    def array(index: int) -> np.ndarray:
        accessor = file["accessors"][index]
        kind, width = accessor["componentType"], _WIDTHS[accessor["type"]]
        values = stored(accessor, kind, (accessor["count"], width))
        if sparse := accessor.get("sparse"):
            where, count = sparse["indices"], sparse["count"]
            rows = stored(where, where["componentType"], (count, 1))[:, 0].astype(int)
            values[rows] = stored(sparse["values"], kind, (count, width))
        return values / np.iinfo(_NUMBERS[kind]).max if accessor.get("normalized") else values

    nodes = file.get("nodes", ())
    animations = [
        (animation, keys)
        for animation in file.get("animations", ())
        if (keys := [array(sampler["input"])[:, 0] for sampler in _samplers(animation).values()])
    ]
    chosen, remarks = choose_animation(
        [
            (animation.get("name") or str(i), np.ptp(np.concatenate(keys)))
            for i, (animation, keys) in enumerate(animations)
        ],
        options.animation,
    )
    animation, keys = animations[chosen]
    samplers, moments = _samplers(animation), np.concatenate(keys)
    densest = np.unique(max(keys, key=len))
    stated = 1 / float(np.median(np.diff(densest))) if len(densest) > 1 else 0
    pace = options.fps / stated if options.fps and stated else 1
    times = sample_times(moments.min(), moments.max(), RATE_HZ / pace)

    def track(joint: int, part: str) -> np.ndarray:
        if not (sampler := samplers.get((joint, part))):
            return np.array(nodes[joint].get(part) or _AT_REST[part], float)
        moments, values = array(sampler["input"])[:, 0], array(sampler["output"])
        return _sample(moments, values, sampler.get("interpolation", "LINEAR"), times)

    def local(joint: int) -> Transform:
        if matrix := nodes[joint].get("matrix"):
            fixed = np.reshape(matrix, (4, 4)).T
            return fixed[:3, 3], fixed[:3, :3]
        return transform_of(*(track(joint, part) for part in _AT_REST))

    parent_of = {child: i for i, node in enumerate(nodes) for child in node.get("children") or ()}
    names = [node.get("name") or f"node{i}" for i, node in enumerate(nodes)]
    parents = [parent_of.get(i, -1) for i in range(len(names))]
    return Rig(names, parents, times / pace, local, stated, remarks, _vrm_landmarks(file))
