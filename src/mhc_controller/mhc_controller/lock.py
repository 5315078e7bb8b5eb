"""Two stacks on the same topics would disengage each other's robots."""

import fcntl
import os
from pathlib import Path
from tempfile import gettempdir

from mhc_core.errors import MhcError


def claim(namespace: str) -> int:
    """Returns a file descriptor. The claim lasts while any process holds it."""
    domain, parts = os.environ.get("ROS_DOMAIN_ID") or "0", filter(None, namespace.split("/"))
    name = "-".join(("mhc", str(os.getuid()), "domain", domain, *parts))
    lock = os.open(Path(gettempdir()) / f"{name}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise MhcError(
            f"a stack is already up in ROS domain {domain}: "
            "stop it, or use another namespace or ROS_DOMAIN_ID"
        ) from None
    return lock
