"""`mhc up` where there is no ROS: controller, simulator and console in one process."""

import sys
from pathlib import Path

from mhc_core.errors import MhcError
from mhc_core.stopping import Stop
from mhc_sim.local import LocalClient
from mhc_sim.scenes.start import ORIGIN, Start
from mhc_sim.scenes.world import load_scene
from mhc_teleop.console.app import Console


def run(
    policy: Path | str,
    port: int | None,
    tour: bool = False,
    seconds: float = 0.0,
    scene: Path | None = None,
    start: Start = ORIGIN,
) -> int:
    """With no port there is no console, and with no seconds it runs until Ctrl-C."""
    stopping = Stop.on_signals()
    client, console = LocalClient(policy, real_time=True, scene=scene, start=start), None
    if port is not None:
        console = Console(client, port, tour, load_scene(scene).compile() if scene else None)
        console.server.announce("console", open_browser=sys.stdout.isatty())
    while not stopping.requested and not 0 < seconds <= client.simulator.time:
        status = client.next_status()
        if console:
            with client.lock:
                scenery = client.simulator.scene_poses()
            console.update(status, scenery)
    if console:
        console.close()
    if client.simulator.has_fallen:
        raise MhcError("the robot fell")
    return 0
