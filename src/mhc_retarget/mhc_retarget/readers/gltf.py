"""glTF 2.0, as text or as GLB."""

import json
import struct
from base64 import b64decode
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from scipy.interpolate import BPoly, make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_retarget.options import Options
from mhc_retarget.readers.files import format_of, read_bytes
from mhc_retarget.readers.rig import Rig, Transform, choose_animation, sample_times, transform_of

_NUMBERS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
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
        return Slerp(keys, Rotation.from_quat(values))(times).as_quat()
    return make_interp_spline(keys, values, k=1)(times)


def _glb_chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON document, and the buffer that follows it."""
    magic, _, size, text_size = struct.unpack_from("<4s3I", data)
    if magic != b"glTF" or size > len(data):
        raise MhcError("truncated, or not a GLB file")
    return data[20 : 20 + text_size], data[28 + text_size :]


def read_gltf(path: Path, options: Options) -> Rig:
    data = read_bytes(path)
    text, embedded = _glb_chunks(data) if format_of(path) == ".glb" else (data, b"")
    file = json.loads(text)
    if compressed := [name for name in file.get("extensionsRequired", ()) if "meshopt" in name]:
        raise MhcError(f"{compressed[0]} is not read: export it without compression")

    @cache
    def buffer(index: int) -> bytes:
        if not (uri := file["buffers"][index].get("uri")):
            return embedded
        inline = uri.startswith("data:")
        return (
            b64decode(uri.partition(",")[2]) if inline else read_bytes(path.parent / unquote(uri))
        )

    def array(index: int) -> np.ndarray:
        accessor = file["accessors"][index]
        view = file["bufferViews"][accessor["bufferView"]]
        number = np.dtype(_NUMBERS[accessor["componentType"]])
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        strides = view.get("byteStride") or shape[1] * number.itemsize, number.itemsize
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        values = np.ndarray(shape, number, buffer(view["buffer"]), start, strides).astype(float)
        if not np.isfinite(values).all():
            raise MhcError("NaN or infinity in its animation")
        return values / np.iinfo(number).max if accessor.get("normalized") else values

    nodes = file.get("nodes", ())
    animations = {a.get("name") or str(i): a for i, a in enumerate(file.get("animations", ()))}
    keys = {
        name: np.concatenate([array(sampler["input"]) for sampler in each["samplers"]])
        for name, each in animations.items()
    }
    chosen = choose_animation({name: np.ptp(k) for name, k in keys.items()}, options.animation)
    times = sample_times(keys[chosen].min(), keys[chosen].max(), RATE_HZ)
    animation = animations[chosen]
    samplers = {
        (c["target"].get("node"), c["target"]["path"]): animation["samplers"][c["sampler"]]
        for c in animation["channels"]
    }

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
    return Rig(names, [parent_of.get(i, -1) for i in range(len(names))], times, local)
