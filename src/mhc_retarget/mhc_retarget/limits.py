"""The largest inputs that are accepted."""

from mhc_core.errors import MhcError

MAX_SECONDS = 1800
MAX_BYTES = 512 << 20


def check_duration(seconds: float) -> None:
    if not seconds <= MAX_SECONDS + 1:
        raise MhcError(f"it lasts {seconds:.0f} s; the limit is {MAX_SECONDS} s, so split it")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise MhcError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB, unpacked")
