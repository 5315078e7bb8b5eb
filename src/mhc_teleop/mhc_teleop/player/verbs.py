"""`mhc play`."""

from pathlib import Path

from mhc_core.files import SHIPPED_POLICY


def play(
    clip: str,
    /,
    headless: bool = False,
    policy: Path | None = None,
    source: Path | None = None,
    video: Path | None = None,
    record: Path | None = None,
    port: int = 8090,
) -> int:
    """Play a clip in simulation, without ROS.

    Args:
        clip: A clip file, or the name of a shipped clip.
        headless: Run as fast as possible and print how well the clip was followed.
        policy: A policy file; the shipped one by default.
        source: The human motion that the clip was made from, to show beside the robot.
        video: Save an .mp4. Implies --headless.
        record: Save what the robot did as a clip. Implies --headless.
        port: The console's port on this host.
    """
    from mhc_core.clip import find_clip
    from mhc_teleop.player.showing import Showing

    showing = Showing(find_clip(clip), source)
    if headless or video or record:
        from mhc_teleop.player.headless import play_headless

        play_headless(showing, policy or SHIPPED_POLICY, video, record)
        return 0
    from mhc_teleop.console.standalone import run

    return run(policy or SHIPPED_POLICY, port, featured=showing)
