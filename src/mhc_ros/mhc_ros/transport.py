"""Keeps Fast DDS off shared memory, and on loopback unless ROS may reach other hosts.

Before it first writes to a new node's shared memory, Fast DDS may sleep for a third of a second
with every publisher of the process blocked (eProsima/Fast-DDS#6535). That hands the robot back.
"""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOOPBACK_PROFILE = Path(__file__).with_name("loopback.xml")
_SEGMENT_BYTES, _FAILED_SEGMENT_BYTES = 512 * 1024, 1


@contextmanager
def udp_only() -> Iterator[None]:
    """Make the first node in here. It affects the whole process, so never use it in a user's."""
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if local and not os.environ.get("ROS_STATIC_PEERS"):
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(_LOOPBACK_PROFILE))
    # For the range LOCALHOST, ROS adds shared memory whatever the settings say. Fast DDS does
    # without it only if it cannot make its segment.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (_SEGMENT_BYTES, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        for segment in Path("/dev/shm").glob("fastrtps_" + "[0-9a-f]" * 16):
            with suppress(OSError):
                if segment.stat().st_size == _FAILED_SEGMENT_BYTES:
                    segment.unlink()
