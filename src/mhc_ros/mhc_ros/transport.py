"""Keeps Fast DDS on loopback unless ROS may reach other hosts, and off shared memory.

Before it first writes to a new node's shared memory, Fast DDS may sleep for a third of a second
with every publisher of the process blocked (eProsima/Fast-DDS#6535). That hands the robot back.
"""

import os
import resource
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from mhc_ros.environment import RANGE

_PROFILE, _LOOPBACK = "FASTRTPS_DEFAULT_PROFILES_FILE", Path(__file__).with_name("loopback.xml")
_SHARED_MEMORY = Path("/dev/shm")
_SEGMENT_BYTES = 512 * 1024  # a little less than Fast DDS asks for
_LOCKING_SECONDS = 10  # far longer than Fast DDS takes to lock a segment that it has made


def loopback_profile(settings: Mapping[str, str]) -> dict[str, str]:
    """What to add to these variables. With the range alone, ROS listens on every interface."""
    chosen = settings.get("ROS_STATIC_PEERS") or settings.get(_PROFILE)
    return {_PROFILE: str(_LOOPBACK)} if settings.get(RANGE) == "LOCALHOST" and not chosen else {}


@contextmanager
def variables(values: Mapping[str, str]) -> Iterator[None]:
    """Sets environment variables for a while."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def remove_abandoned_segments(folder: Path = _SHARED_MEMORY) -> None:
    """A segment that is in use has a lock file beside it."""
    for segment in folder.glob("fastrtps_" + "[0-9a-f]" * 16):
        with suppress(OSError):  # another user's, or another node was quicker
            settled = time.time() - segment.stat().st_mtime > _LOCKING_SECONDS
            if settled and not segment.with_name(f"{segment.name}_el").exists():
                segment.unlink()


@contextmanager
def udp_only() -> Iterator[None]:
    """Make the first node in here. It affects the whole process, so never use it in a user's."""
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    os.environ.update(loopback_profile(os.environ))
    remove_abandoned_segments()
    # For the range LOCALHOST, ROS adds shared memory whatever the settings say. Fast DDS does
    # without it only if it cannot make its segment.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (_SEGMENT_BYTES, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
