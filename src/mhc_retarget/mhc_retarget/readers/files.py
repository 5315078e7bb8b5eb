"""Reading a source's bytes, within limits."""

import gzip
import tomllib
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from mhc_core.errors import MhcError
from mhc_retarget.limits import MAX_BYTES, check_size


class NotMotion(MhcError):
    """A sound file that holds something else, as data sets have beside their takes."""


def format_of(path: Path) -> str:
    """The extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def name_of(source: Path) -> str:
    """Up to the first dot."""
    return source.name.lstrip(".").partition(".")[0]


def read_bytes(path: Path) -> bytes:
    check_size(path.stat().st_size)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (EOFError, zlib.error) as error:
        raise MhcError(f"truncated, or not gzip: {error}") from None
    check_size(len(data))
    if not data or data.isspace():
        raise MhcError("the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise MhcError("a Git LFS pointer stands in for the file: run `git lfs pull`")
    return data


def open_archive(data: bytes) -> ZipFile:
    archive = ZipFile(BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()))
    return archive


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except ValueError as error:
        raise MhcError(f"cannot be read as UTF-8 TOML: {error}") from None
