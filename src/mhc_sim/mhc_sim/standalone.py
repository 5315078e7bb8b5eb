"""`mhc up` where there is no ROS: controller, simulator and console in one process."""

import signal
import sys
import threading
from pathlib import Path

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY
from mhc_sim.console.app import Console
from mhc_sim.local import LocalClient
from mhc_sim.showing import Showing


def run(stack: Stack, featured: Showing | None = None) -> int:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    client = LocalClient(Path(stack.policy or SHIPPED_POLICY), real_time=True)
    console = None if stack.headless else Console(client, stack.port, stack.tour, featured)
    if console:
        console.announce(open_browser=sys.stdout.isatty())
    while not stopping.is_set() and not 0 < stack.seconds <= client.simulator.time:
        status = client.next_status()
        if console:
            console.update(status)
    if console:
        console.close()
    if client.simulator.has_fallen:
        raise MhcError("the robot fell")
    return 0
