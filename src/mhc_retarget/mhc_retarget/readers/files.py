"""Reading a source's bytes, within limits."""

import gzip
import tomllib
from pathlib import Path
from typing import Any

from mhc_core.errors import MhcError
from mhc_retarget.limits import MAX_BYTES, check_size


def format_of(path: Path) -> str:
    """The extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    check_size(path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    check_size(len(data))
    if not data or data.isspace():
        raise MhcError("the file is empty")
    return data


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except ValueError as error:
        raise MhcError(f"cannot be read as UTF-8 TOML: {error}") from None
