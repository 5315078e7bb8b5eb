"""glTF 2.0, as text or as GLB."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from pygltflib import GLTF2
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


def read_gltf(path: Path, options: Options) -> Rig:
    data = read_bytes(path)
    if format_of(path) == ".gltf":
        file = GLTF2.gltf_from_json(data.decode("utf-8-sig"))
    elif int.from_bytes(data[8:12], "little") > len(data):
        raise MhcError("truncated, or not a GLB file")
    else:
        file = GLTF2.load_from_bytes(data)
    if compressed := [name for name in file.extensionsRequired if "meshopt" in name]:
        raise MhcError(f"{compressed[0]} is not read: export it without compression")

    @cache
    def buffer(index: int) -> bytes:
        if not (uri := file.buffers[index].uri):
            return file.binary_blob()
        inline = uri.startswith("data:")
        return file.decode_data_uri(uri) if inline else read_bytes(path.parent / unquote(uri))

    def array(index: int) -> np.ndarray:
        accessor = file.accessors[index]
        view, number = (
            file.bufferViews[accessor.bufferView],
            np.dtype(_NUMBERS[accessor.componentType]),
        )
        shape = accessor.count, _WIDTHS[accessor.type]
        strides = view.byteStride or shape[1] * number.itemsize, number.itemsize
        start = (view.byteOffset or 0) + (accessor.byteOffset or 0)
        values = np.ndarray(shape, number, buffer(view.buffer), start, strides).astype(float)
        if not np.isfinite(values).all():
            raise MhcError("NaN or infinity in its animation")
        return values / np.iinfo(number).max if accessor.normalized else values

    animations = {each.name or str(i): each for i, each in enumerate(file.animations)}
    keys = {
        name: np.concatenate([array(sampler.input) for sampler in each.samplers])
        for name, each in animations.items()
    }
    chosen = choose_animation({name: np.ptp(k) for name, k in keys.items()}, options.animation)
    times = sample_times(keys[chosen].min(), keys[chosen].max(), RATE_HZ)
    animation = animations[chosen]
    samplers = {
        (c.target.node, c.target.path): animation.samplers[c.sampler] for c in animation.channels
    }

    def track(joint: int, part: str) -> np.ndarray:
        if not (sampler := samplers.get((joint, part))):
            return np.array(getattr(file.nodes[joint], part) or _AT_REST[part], float)
        moments = array(sampler.input)[:, 0]
        return _sample(moments, array(sampler.output), sampler.interpolation, times)

    def local(joint: int) -> Transform:
        if matrix := file.nodes[joint].matrix:
            fixed = np.reshape(matrix, (4, 4)).T
            return fixed[:3, 3], fixed[:3, :3]
        return transform_of(*(track(joint, part) for part in _AT_REST))

    parent_of = {child: i for i, node in enumerate(file.nodes) for child in node.children or ()}
    names = [node.name or f"node{i}" for i, node in enumerate(file.nodes)]
    return Rig(names, [parent_of.get(i, -1) for i in range(len(names))], times, local)
