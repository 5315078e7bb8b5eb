"""`mhc up` where there is no ROS: controller, simulator and console in one process."""

import sys
from pathlib import Path

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY
from mhc_core.stopping import Stop
from mhc_sim.console.app import Console
from mhc_sim.local import LocalClient
from mhc_sim.showing import Showing


def run(stack: Stack, featured: Showing | None = None) -> int:
    stopping = Stop.on_signals()
    client = LocalClient(Path(stack.policy or SHIPPED_POLICY), real_time=True)
    console = None if stack.headless else Console(client, stack.port, stack.tour, featured)
    if console:
        console.announce(open_browser=sys.stdout.isatty())
    while not stopping.requested and not 0 < stack.seconds <= client.simulator.time:
        status = client.next_status()
        if console:
            console.update(status)
    if console:
        console.close()
    if client.simulator.has_fallen:
        raise MhcError("the robot fell")
    return 0
