"""One reader for each file format. All of them lead to the same `Human`."""

import multiprocessing
import pickle
import struct
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from mhc_core.errors import MhcError
from mhc_retarget.human import Human
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.readers.bag import is_bag, read_bag
from mhc_retarget.readers.bvh import read_bvh
from mhc_retarget.readers.fbx import read_fbx
from mhc_retarget.readers.files import NotMotion, format_of
from mhc_retarget.readers.gltf import read_gltf
from mhc_retarget.readers.joints import find_landmarks, read_joint_map
from mhc_retarget.readers.npy import read_npy
from mhc_retarget.readers.smpl import read_gvhmr, read_smpl
from mhc_retarget.readers.video import read_video

_RIGS = {
    ".bvh": read_bvh,
    ".fbx": read_fbx,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".vrma": read_gltf,
    ".npz": read_smpl,
    ".npy": read_npy,
    ".pt": read_gvhmr,
}
_VIDEOS = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm")
_ASF_AMC = "ASF/AMC is not read: convert the pair to BVH, with amc2bvh for example"
_OTHER_MOTION = {
    ".c3d": "C3D holds markers, not joints: solve them to a skeleton in your capture software, "
    "and export BVH or FBX",
    ".amc": _ASF_AMC,
}
_ADVICE = {
    ".asf": _ASF_AMC,
    ".pkl": "pickles can run code and are never loaded: save `poses` and `trans` with numpy.savez",
}
READABLE = (*_RIGS, *_VIDEOS)
FORMATS = (*READABLE, *_OTHER_MOTION, *_ADVICE)
# How parsers say that a file is not what its name claims.
_MALFORMED = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, RecursionError),
    *(struct.error, zlib.error, zipfile.BadZipFile, pickle.UnpicklingError),
)


def _read_rig(path: Path, options: Options, joint_map: Mapping[str, str]) -> Human:
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy's, on NaNs that are dealt with later
            rig = _RIGS[format_of(path)](path, options)
            positions, remarks = find_landmarks(rig, joint_map)
    except _MALFORMED as error:
        raise MhcError(f"cannot be read as {format_of(path)[1:].upper()}: {error}") from None
    if options.fps and rig.stated_rate and abs(rig.stated_rate / options.fps - 1) > 0.01:
        remarks.append(f"read at --fps {options.fps:g}, in place of its own {rig.stated_rate:.4g}")
    window = options.start, options.end
    human = human_from_positions(rig.times, positions, options.up, window=window)
    return human.remarking(*rig.remarks, *remarks)


def read_human(path: Path, options: Options, joint_map: Mapping[str, str] | None = None) -> Human:
    """`joint_map` stands in for the file that the options name."""
    joint_map = read_joint_map(options.joint_map) if joint_map is None else joint_map
    kind = format_of(path)
    path.stat()  # one that is missing is told so, whatever its name
    if is_bag(path):
        return read_bag(path, options, joint_map)
    if kind in _VIDEOS:
        return read_video(path, options)
    if kind in _OTHER_MOTION:
        raise MhcError(_OTHER_MOTION[kind])
    if kind not in _RIGS:
        raise NotMotion(_ADVICE.get(kind, f"unknown format; these are read: {' '.join(READABLE)}"))
    if kind != ".fbx":
        return _read_rig(path, options, joint_map)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        try:
            return child.submit(_read_rig, path, options, joint_map).result()
        except BrokenProcessPool:
            raise MhcError("the FBX reader crashed on it: export it again, or as BVH") from None
