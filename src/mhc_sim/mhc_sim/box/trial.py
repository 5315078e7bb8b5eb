"""Runs the errand on one scene, and says how it went."""

from contextlib import nullcontext
from pathlib import Path

from mhc_core.errors import MhcError
from mhc_sim.box.errand import Errand
from mhc_sim.box.scene import Scene
from mhc_sim.local import LocalClient
from mhc_sim.video import filming, lit


def attempt(scene: Scene, policy: Path, video: Path | None = None) -> tuple[bool, str]:
    client = LocalClient(policy, spec=lit(scene.spec()))
    robots = client.simulator.robots
    with filming(robots, video) if video else nullcontext() as camera:
        try:
            (Errand(client, camera.shoot) if camera else Errand(client)).run(scene)
        except MhcError as error:
            return False, f"{error} at {client.simulator.time:.0f} s"
    miss = scene.miss(robots)
    outcome = f"{miss:.3f} m from the middle of" if miss < 1 else "not standing on"
    return scene.solved(robots), f"after {client.simulator.time:.0f} s, {outcome} the table"
