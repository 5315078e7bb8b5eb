"""The controller and the simulator in this process, with no ROS."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mhc_core.client import Client
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY
from mhc_core.pacing import Pacer
from mhc_core.pose import DT
from mhc_core.robot import Mode, Status
from mhc_sim.cameras import SIZE, Cameras, Size
from mhc_sim.models.simulations import Pose
from mhc_sim.models.variant import Variant
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import Scene
from mhc_sim.simulator import Simulator
from mhc_sim.snapshots import Snapshot


class LocalClient(Client):
    """Time passes only while the caller waits: as fast as it can, or in `real_time`.

    The robot is the variant that the policy was trained for. It stands at `start` in `scene`, an
    MJCF file, or on a plain floor. A `seed` gives it sensor `noise` and `randomize`s its dynamics.
    """

    def __init__(
        self,
        policy: Path | str = SHIPPED_POLICY,
        real_time: bool = False,
        *,
        scene: Scene | None = None,
        start: Start = ORIGIN,
        seed: int | None = None,
        noise: bool = True,
        randomize: bool = True,
    ) -> None:
        super().__init__()
        loaded = Policy(policy)
        self.controller = Controller(loaded)
        self.simulator = Simulator(scene, start, seed, Variant.of(loaded), noise, randomize)
        self._cameras = Cameras(self.simulator.robots)
        self._pacer = Pacer(DT) if real_time else None
        while (state := self.next_status().state).mode != Mode.ENGAGED:
            if self.simulator.time > 1:
                raise MhcError(f"the robot cannot stand at its start: {state.reason}")

    def send(self, directive: Directive) -> None:
        with self.lock:
            self.controller.offer(directive)

    def next_status(self) -> Status:
        if self._pacer:
            time.sleep(self._pacer.remaining())
            self._pacer.advance()
        with self.lock:
            command, status = self.controller.step(self.simulator.state())
            self.simulator.accept(command)
            self.simulator.advance()
            self._receive(status)
            return self.status

    def request(self, verb: str) -> None:
        with self.lock:
            self.simulator.request(verb)

    def push(self, forward: float, left: float) -> None:
        with self.lock:
            self.simulator.push(forward, left)

    def body(self, name: str) -> Pose:
        """The true position and orientation of a body of the scene."""
        with self.lock:
            position, orientation = self.simulator.robots.body(name)
        return Pose(position[0], orientation[0])

    def move(self, name: str, position: Sequence[float], yaw: float = 0.0) -> None:
        """Put a free or a mocap body of the scene somewhere else, upright and at rest."""
        with self.lock:
            self.simulator.robots.move(name, position, yaw)

    def actuate(self, name: str, value: float) -> None:
        """Set the control of one of the scene's actuators, until it is set again."""
        with self.lock:
            self.simulator.robots.actuate(name, value)

    def image(self, camera: str, size: Size = SIZE) -> np.ndarray:
        """(height, width, 3) RGB bytes from one of the robot's cameras or the scene's."""
        with self.lock:
            return self._cameras.image(camera, size)

    def depth(self, camera: str, size: Size = SIZE) -> np.ndarray:
        """(height, width) metres along the camera's axis; infinite where it sees nothing."""
        with self.lock:
            return self._cameras.depth(camera, size)

    def snapshot(self) -> Snapshot:
        """Everything: physics, noise, the policy's memory and the motions that are running."""
        with self.lock:
            return Snapshot(self, ignored=(self._pacer, self._cameras))

    def restore(self, saved: Snapshot) -> None:
        """Go back to a snapshot. Motions that began after it are cancelled."""
        if not isinstance(saved, Snapshot) or saved.root is not self:
            raise MhcError("restore takes a snapshot of this same client")
        with self.lock:
            super().close()
            saved.restore()
            self.simulator.robots.refresh()

    def close(self) -> None:
        super().close()
        self._cameras.close()
