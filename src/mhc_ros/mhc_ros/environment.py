"""Whether ROS is there, and how far it may reach."""

import os
from importlib.util import find_spec

from mhc_core.errors import MhcError

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def has_ros() -> bool:
    return bool(find_spec("rclpy") and find_spec("mhc_msgs"))


def environment(network: bool) -> dict[str, str]:
    """The range is always stated, because sourcing ROS sets it to the whole subnet."""
    return {RANGE: "SUBNET" if network else "LOCALHOST"}


def use_ros(network: bool) -> None:
    if not has_ros():
        raise MhcError("this needs ROS 2 and mhc_msgs, and they are not installed or not sourced")
    os.environ.update(environment(network))
