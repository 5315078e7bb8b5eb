"""The console as a node of the stack."""

import sys
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseArray

from mhc_core.pose import DT
from mhc_core.robot import Status
from mhc_ros import messages, topics
from mhc_ros.connection import Connection
from mhc_ros.node import LATEST, MhcNode, serve
from mhc_sim.scenes.world import load_scene
from mhc_teleop.console.app import Console
from mhc_teleop.web.server import USUAL_PORT


class ConsoleNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("console")
        port = self.parameter("port", USUAL_PORT, "The page's port on this host", (0, 65535))
        tour = self.parameter("tour", False, "Open with a short tour, in the simulator only")
        scene = self.parameter("scene", "", "The simulator's MJCF file, to draw around the robot")
        world = load_scene(Path(scene)).compile() if scene else None
        self._client = Connection(self.get_namespace(), await_controller=False)
        self._console = Console(self._client, port, tour, world)
        self._console.server.announce("console", open_browser=tour and sys.stdout.isatty())
        self._status: Status | None = None
        self._scenery: np.ndarray | None = None
        if scene:
            self.create_subscription(PoseArray, topics.SCENE, self._on_scene, LATEST)
        self.every(DT, self._update)

    def _on_scene(self, message: PoseArray) -> None:
        self._scenery = np.array([np.hstack(messages.to_pose(pose)) for pose in message.poses])

    def _update(self) -> None:
        status = getattr(self._client, "status", None)  # none until the controller is up
        if status and status is not self._status:
            self._status = status
            self._console.update(status, self._scenery)

    def run(self) -> int:
        with self._client:
            try:
                return super().run()
            finally:
                self._console.close()


def main() -> None:
    serve(ConsoleNode)
