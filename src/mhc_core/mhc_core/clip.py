"""The clip file: poses at 50 Hz with their masks, as plain arrays in a `.npz`."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mhc_core import pose as fields
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS, atomic

FORMAT = 1
HELD_OUT = SHIPPED_CLIPS / "held-out"  # for evaluation alone: no training may see these
MAX_FRAMES = 3600 * fields.RATE_HZ
_MAX_BYTES = MAX_FRAMES * fields.SIZE * 16
_UNREADABLE = OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error


class Remark(NamedTuple):
    """A warning about some seconds of a clip or, with no times, about all of it."""

    text: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Origin:
    """What a clip was made from, and how."""

    source: str = ""  # the file; empty for motion that came from memory
    sha256: str = ""  # of that file, which may since have moved
    options: dict[str, Any] = field(default_factory=dict)  # those that were not left at default
    warnings: tuple[Remark, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Origin":
        record = json.loads(text)
        warnings = tuple(Remark(*remark) for remark in record["warnings"])
        return cls(str(record["source"]), str(record["sha256"]), dict(record["options"]), warnings)


class Skeleton(NamedTuple):
    """The human that a clip follows, at its rate and scale, in the frame of its `root_path`."""

    points: np.ndarray  # (frames, joints, 3)
    bones: list[tuple[int, int]]


@dataclass(frozen=True)
class Clip:
    pose: np.ndarray  # (frames, 46) float32
    mask: np.ndarray  # (frames, 46) bool
    name: str = ""  # of the file that it was loaded from
    origin: Origin | None = None
    skeleton: Skeleton | None = None

    @classmethod
    def of(cls, pose: np.ndarray, mask: np.ndarray | bool = True) -> "Clip":
        """`mask` may be one row for all frames."""
        return cls(pose.astype(np.float32), np.broadcast_to(mask, pose.shape).astype(bool))

    @property
    def seconds(self) -> float:
        return len(self.pose) * fields.DT

    def mirrored(self) -> "Clip":
        return Clip(fields.mirror(self.pose), self.mask[:, fields.MIRROR_ORDER])

    def save(self, path: Path) -> None:
        optional: dict[str, Any] = {}
        if self.origin:
            optional["origin"] = json.dumps(asdict(self.origin))
        if self.skeleton:
            optional["human"] = self.skeleton.points.round(3).astype(np.float32)
            optional["bones"] = self.skeleton.bones
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(
                file,
                pose=self.pose,
                mask=self.mask,
                names=np.array(fields.FIELDS),
                fps=fields.RATE_HZ,
                format=FORMAT,
                **optional,
            )


def _skeleton(arrays: dict[str, np.ndarray]) -> Skeleton | None:
    """None too for a clip whose poses were cut by a tool that left the human as it was."""
    points, bones = arrays.get("human"), arrays.get("bones")
    if points is None or bones is None or len(points) != len(arrays["pose"]):
        return None
    if points.shape[2:] != (3,) or not np.isin(bones, range(points.shape[1])).all():
        raise MhcError("human must be (frames, joints, 3), and bones pairs of those joints")
    return Skeleton(points.astype(np.float32), [(int(a), int(b)) for a, b in bones])


def _checked(arrays: dict[str, np.ndarray]) -> Clip:
    if missing := {"pose", "fps", "names", "format"} - set(arrays):
        raise MhcError(f"not a clip: it lacks {', '.join(sorted(missing))}")
    if arrays["format"].item() != FORMAT:
        raise MhcError(f"clip format {arrays['format']}; this release reads format {FORMAT}")
    if arrays["fps"].item() != fields.RATE_HZ:
        raise MhcError(f"fps is {arrays['fps']}; a clip has {fields.RATE_HZ}")
    columns = fields.indices(arrays["names"].astype(str).ravel().tolist())
    if sorted(columns) != list(range(fields.SIZE)):
        raise MhcError(f"names must hold each of the {fields.SIZE} pose fields once")
    pose = arrays["pose"].astype(np.float32)
    if pose.shape[1:] != (fields.SIZE,) or not 0 < len(pose) <= MAX_FRAMES:
        raise MhcError(f"pose has shape {pose.shape}, not (1 to {MAX_FRAMES}, {fields.SIZE})")
    mask = arrays.get("mask", np.ones(pose.shape)).astype(bool)
    if mask.shape != pose.shape:
        raise MhcError(f"mask has shape {mask.shape}, but pose {pose.shape}")
    if len(bad := np.argwhere(mask & ~np.isfinite(pose))):
        frame, column = bad[0]
        raise MhcError(f"{fields.FIELDS[columns[column]]} is not finite in frame {frame}")
    order = np.argsort(columns)
    return Clip(
        np.nan_to_num(pose, posinf=0, neginf=0)[:, order],
        mask[:, order],
        origin=Origin.parse(arrays["origin"].item()) if "origin" in arrays else None,
        skeleton=_skeleton(arrays),
    )


def clip_name(path: Path) -> str:
    return path.stem


def load_clip(path: Path) -> Clip:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise MhcError("a clip lasts an hour at most")
        with np.load(path, allow_pickle=False) as arrays:
            return replace(_checked(dict(arrays)), name=clip_name(path))
    except MhcError as error:
        raise MhcError(f"{path}: {error}") from None
    except _UNREADABLE as error:
        raise MhcError(f"{path}: cannot be read as a clip: {error}") from None


def clip_files(folder: Path = SHIPPED_CLIPS) -> list[Path]:
    """Every clip file in or under `folder`."""
    return sorted(folder.rglob("[!.]*.npz"))


def gather_clips(paths: Iterable[Path]) -> dict[Path, Clip]:
    """The clips that `paths` name, as files or as folders."""
    files = []
    for path in paths:
        if not (found := clip_files(path) if path.is_dir() else [path]):
            raise MhcError(f"{path} holds no clips (.npz); `mhc retarget` makes them")
        files += found
    return {file: load_clip(file) for file in files}


def find_clip(name: str) -> Path:
    """A path as it is, or the shipped clip of that name."""
    if Path(name).exists():
        return Path(name)
    shipped = {clip_name(path): path for path in clip_files()}
    if name not in shipped:
        raise MhcError(f"{name}: no such file, and no clip of that name in {SHIPPED_CLIPS}")
    return shipped[name]
