"""A video's pictures as a player shows them: turned by the rotation flag, and cut by any edit."""

import logging
from collections.abc import Generator
from contextlib import closing
from math import ceil
from pathlib import Path
from typing import Any

from imageio_ffmpeg import read_frames

from mhc_core.errors import MhcError
from mhc_retarget.limits import MAX_SECONDS, check_duration

Frames = Generator[bytes, None, None]

_FASTEST_FPS = 35
_SHRINK = "scale='min(iw,1280)':'min(ih,1280)':force_original_aspect_ratio=decrease"
# It warns of every picture that it has turned or shrunk.
logging.getLogger("imageio_ffmpeg").setLevel(logging.ERROR)


def _open(path: Path, *output: str) -> tuple[dict[str, Any], Frames]:
    local = ["-protocol_whitelist", "file"]  # a playlist under a video's name opens no address
    frames = read_frames(f"file:{path.resolve()}", input_params=local, output_params=list(output))
    try:
        return next(frames), frames
    except (OSError, RuntimeError, ValueError, IndexError):
        raise MhcError("truncated, or not a video") from None


def _whole(frames: Frames, rate: float, stated_seconds: float) -> Frames:
    count = 0
    with closing(frames):
        for frame in frames:
            count += 1
            yield frame
    if not count or count / rate < 0.9 * stated_seconds - 0.5:
        ends = f"{count / rate:.1f} s of {stated_seconds:.1f} s"
        raise MhcError(f"truncated: the video ends after {ends}")


def decode(path: Path) -> tuple[float, float, tuple[int, int], Frames]:
    """The stated frame rate, and the rate, size and RGB bytes of evenly spaced frames."""
    if not path.stat().st_size:
        raise MhcError("the file is empty")
    header, first = _open(path, "-frames:v", "1")
    first.close()
    check_duration(header["duration"])
    stated = header["fps"] or 30.0
    rate = stated / ceil(stated / _FASTEST_FPS)
    shown, frames = _open(path, "-vf", f"fps={rate},{_SHRINK}", "-t", str(MAX_SECONDS + 2))
    return stated, rate, shown["size"], _whole(frames, rate, header["duration"])
