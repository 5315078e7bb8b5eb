"""The Python API over ROS, for a stack that is already running."""

from mhc_ros.connection import Connection


class RosClient(Connection):
    """It has a ROS context and a thread of its own, so it works inside any node or with none."""
