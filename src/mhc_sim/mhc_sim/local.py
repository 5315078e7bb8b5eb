"""The controller and the simulator in this process, with no ROS."""

import time
from pathlib import Path

import mujoco

from mhc_core.client import Client
from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.directive import Directive
from mhc_core.files import SHIPPED_POLICY
from mhc_core.pacing import Pacer
from mhc_core.pose import DT
from mhc_core.robot import Mode, Status
from mhc_sim.simulator import Simulator


class LocalClient(Client):
    """Time passes only while the caller waits: as fast as it can, or in `real_time`."""

    def __init__(
        self,
        policy: Path = SHIPPED_POLICY,
        real_time: bool = False,
        spec: mujoco.MjSpec | None = None,
    ) -> None:
        super().__init__()
        self.controller, self.simulator = Controller(Policy(policy)), Simulator(spec)
        self._pacer = Pacer(DT) if real_time else None
        while self.next_status().state.mode != Mode.ENGAGED:
            pass

    def send(self, directive: Directive) -> None:
        with self.lock:
            self.controller.offer(directive)

    def next_status(self) -> Status:
        if self._pacer:
            time.sleep(self._pacer.remaining())
            self._pacer.advance()
        with self.lock:
            command, status = self.controller.step(self.simulator.report().state)
            self.simulator.accept(command)
            self.simulator.advance()
            self._receive(status)
        return status

    def request(self, verb: str) -> None:
        with self.lock:
            self.simulator.request(verb)

    def push(self, forward: float, left: float) -> None:
        with self.lock:
            self.simulator.push(forward, left)
