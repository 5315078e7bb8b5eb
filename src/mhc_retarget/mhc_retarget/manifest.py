"""Which seconds of which CMU take each shipped clip is."""

import csv
from pathlib import Path
from typing import NamedTuple

from mhc_core.files import SHIPPED_CLIPS
from mhc_retarget.readers.files import name_of

MANIFEST = SHIPPED_CLIPS / "manifest.csv"


class Excerpt(NamedTuple):
    clip: Path  # within the library, with no suffix
    take: str
    seconds: dict[str, float]  # as the options `start` and `end`


def excerpts() -> list[Excerpt]:
    return [
        Excerpt(Path(row["clip"]), row["take"], {key: float(row[key]) for key in ("start", "end")})
        for row in csv.DictReader(MANIFEST.read_text().splitlines())
    ]


def excerpt_of(clip: str, source: Path) -> dict[str, float]:
    """The options that cut a shipped clip from `source`, if that is its whole take."""
    return next(
        (e.seconds for e in excerpts() if (e.clip.name, e.take) == (clip, name_of(source))), {}
    )
