"""`mhc up` where there is no ROS: controller, simulator and console in one process."""

import sys
from pathlib import Path

from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_sim.local import LocalClient
from mhc_teleop.console.app import Console
from mhc_teleop.player.showing import Showing


def run(
    policy: Path,
    port: int | None,
    tour: bool = False,
    seconds: float = 0.0,
    featured: Showing | None = None,
) -> int:
    """With no port there is no console, and with no seconds it runs until Ctrl-C."""
    stopping = Stop.on_signals()
    client = LocalClient(policy, real_time=True)
    console = None if port is None else Console(client, port, tour, featured)
    if console:
        console.announce(open_browser=sys.stdout.isatty())
    while not stopping.requested and not 0 < seconds <= client.simulator.time:
        status = client.next_status()
        if console:
            console.update(status)
    if console:
        console.close()
    if client.simulator.has_fallen:
        raise MhcError("the robot fell")
    return 0
