"""The Python API over ROS, for a stack that is already running."""

import os

import rclpy

from mhc_ros.connection import Connection
from mhc_ros.environment import environment
from mhc_ros.transport import loopback_profile, variables


class RosClient(Connection):
    """It has a ROS context and a thread of its own, so it works inside any node or with none.

    It stays on this host unless `network` is true, and leaves the environment as it found it.
    """

    def __init__(
        self,
        namespace: str = "",
        timeout: float = 10.0,
        await_controller: bool = True,
        network: bool = False,
    ) -> None:
        settings = environment(network)
        # Fast DDS keeps one profile for a whole process, and a ROS program has chosen its own.
        if not rclpy.ok():
            settings |= loopback_profile({**os.environ, **settings})
        with variables(settings):
            super().__init__(namespace, timeout, await_controller=False)
        if await_controller:
            self.await_controller()
