"""Plays a take as fast as it goes, says how well it was followed, and saves it."""

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_core.files import Output
from mhc_sim.video import film
from mhc_teleop.player.programme import Programme


def play_headless(programme: Programme, video: Output | None, record: Output | None) -> None:
    take, steps = programme.begin()
    if record and take.steps < 2:
        raise MhcError(f"{take.name} has one frame, and --record needs two")
    for _ in steps:
        pass
    summary = take.part(0, take.upright).summary() if take.upright else ""
    print(f"{take.name}: {take.upright * pose.DT:.1f} s  {summary}")
    if record and not take.fall:
        with record.writing() as scratch:
            take.trace.rollout().save(scratch)
    if video:
        with video.writing() as scratch:
            film(take.model, take.qpos, scratch, take.bones())
    if take.fall:
        when = f"at {take.fall.step * pose.DT:.1f} s"
        unsaved = f", so {record.path} is not written" if record else ""
        raise MhcError(f"{take.name}: {take.fall.reason} {when}{unsaved}")
