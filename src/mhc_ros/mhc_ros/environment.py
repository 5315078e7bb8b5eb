"""Whether ROS is there, and how far it may reach."""

import os
from importlib.util import find_spec

from mhc_core.errors import MhcError


def has_ros() -> bool:
    return bool(find_spec("rclpy") and find_spec("mhc_msgs"))


def environment(network: bool) -> dict[str, str]:
    reach = "SUBNET" if network else "LOCALHOST"
    # A thread pool in each node would only take turns with the control loop.
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": reach, "OPENBLAS_NUM_THREADS": "1"}


def use_ros(network: bool) -> None:
    if not has_ros():
        raise MhcError("this needs ROS 2 and mhc_msgs, and they are not installed or not sourced")
    os.environ.update(environment(network))
