"""Plays one clip in simulation, as fast as it goes, and says how well it was followed."""

from contextlib import nullcontext
from pathlib import Path

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_core.robot import Status
from mhc_core.tracking import Trace
from mhc_sim.local import LocalClient
from mhc_sim.video import filming
from mhc_teleop.player.showing import Showing

_SETTLE_SECONDS = 0.5


def play_headless(showing: Showing, policy: Path, video: Path | None, record: Path | None) -> None:
    if record and (record.suffix != ".npz" or record.resolve() == showing.clip.resolve()):
        raise MhcError(f"{record}: --record needs a name that ends in .npz and is not the clip's")
    client = LocalClient(policy)
    client.sleep(_SETTLE_SECONDS)
    motion, statuses = client.play(showing.content), list[Status]()
    with filming(client.simulator.robots, video) if video else nullcontext() as camera:
        while not motion.done or len(statuses) < 3:
            statuses.append(client.next_status())
            if camera:
                camera.shoot(showing.bones_at(motion.steps))
    trace = Trace.of(statuses)
    print(f"{showing.clip.stem}: {len(statuses) * pose.DT:.1f} s  {trace.summary()}")
    if motion.failure:
        raise MhcError(
            f"{showing.clip}: {client.status.state.reason} at {motion.steps * pose.DT:.1f} s"
        )
    if record:
        trace.rollout().save(record)
