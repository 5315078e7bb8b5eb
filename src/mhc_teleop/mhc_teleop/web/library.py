"""The clips and the limb switches that a page offers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mhc_core import pose
from mhc_core.clip import Clip, clip_files, clip_name, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS

_PARTS = {name.replace("_", " "): mask for name, mask in pose.LIMBS.items()}
_PARTS["root"] = pose.ROOT_MASK


def mask_of_parts(parts: Iterable[str]) -> np.ndarray:
    if not (masks := [_PARTS[part] for part in parts]):
        raise MhcError("switch on a limb or the root: the clip would ask for nothing")
    return np.asarray(np.any(masks, axis=0))


class Library:
    """A page names a clip by its key, so it can open no other file."""

    def __init__(self) -> None:
        self._files: dict[str, Path] = {
            file.relative_to(SHIPPED_CLIPS).as_posix(): file for file in clip_files()
        }

    def offer(self) -> dict[str, Any]:
        clips = [
            {"key": key, "name": clip_name(file), "group": file.parent.name}
            for key, file in self._files.items()
        ]
        return {"clips": clips, "parts": list(_PARTS)}

    def load(self, key: str) -> Clip:
        return load_clip(self._files[key])
