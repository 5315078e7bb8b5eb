"""The clip file: poses at 50 Hz with their masks, as plain arrays in a `.npz`."""

import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mhc_core import pose as fields
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS, atomic

FORMAT = 1
MAX_FRAMES = 3600 * fields.RATE_HZ
_MAX_BYTES = MAX_FRAMES * fields.SIZE * 16


@dataclass(frozen=True)
class Clip:
    pose: np.ndarray  # (frames, 46) float32
    mask: np.ndarray  # (frames, 46) bool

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
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(
                file,
                pose=self.pose,
                mask=self.mask,
                names=np.array(fields.FIELDS),
                fps=fields.RATE_HZ,
                format=FORMAT,
            )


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
    return Clip(np.nan_to_num(pose, posinf=0, neginf=0)[:, order], mask[:, order])


def load_clip(path: Path) -> Clip:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise MhcError("a clip lasts an hour at most")
        with np.load(path, allow_pickle=False) as arrays:
            return _checked(dict(arrays))
    except MhcError as error:
        raise MhcError(f"{path}: {error}") from None
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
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
    shipped = {path.stem: path for path in clip_files()}
    if name not in shipped:
        raise MhcError(f"{name}: no such file, and no clip of that name in {SHIPPED_CLIPS}")
    return shipped[name]
