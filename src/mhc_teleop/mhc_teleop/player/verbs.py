"""`mhc play`."""

import sys
import time
from pathlib import Path

from mhc_core.errors import MhcError


def play(
    clip: str | None = None,
    /,
    headless: bool = False,
    policy: str = "default",
    source: Path | None = None,
    scene: Path | None = None,
    episode: str | None = None,
    video: Path | None = None,
    record: Path | None = None,
    overwrite: bool = False,
    port: int | None = None,
) -> None:
    """Play a clip in simulation and inspect the result, without ROS.

    Args:
        clip: A clip file, or the name of a shipped clip.
        headless: Run as fast as possible and print how well the clip was followed.
        policy: A policy file, or the name of a shipped one.
        source: The human motion that the clip was made from, if the clip does not hold it.
        scene: An MJCF file with no robot in it, to play the clip in.
        episode: Replay this episode of `mhc eval`. Its report gives the whole command.
        video: Save an .mp4. Implies --headless.
        record: Save what the robot did as a clip. Implies --headless.
        overwrite: Replace a file that came from something else.
        port: The player's port on this host; 8090 or the next free one by default.
    """
    from mhc_core.clip import find_clip
    from mhc_core.control.policy import find_policy
    from mhc_core.files import Output

    headless = headless or bool(video or record)
    for wrong, complaint in (
        (not clip and episode is None, "name a clip: a file, or a shipped one such as wave"),
        (scene and episode is not None, "--episode has its own world, so it takes no --scene"),
        (overwrite and not (video or record), "--overwrite needs --video or --record"),
        (headless and port is not None, "--port is the player's, and a headless run has none"),
        (headless and source and not video, "--source is only drawn: in the player, or by --video"),
    ):
        if wrong:
            raise MhcError(complaint)
    file, policy_file = find_clip(clip) if clip else None, find_policy(policy)
    inputs = [path for path in (file, policy_file, source, scene) if path]
    movie = Output(video, "play", inputs, [".mp4"], overwrite) if video else None
    rollout = Output(record, "play", inputs, [".npz"], overwrite) if record else None

    from mhc_teleop.player.programme import Programme

    if episode is not None:
        programme = Programme.of_episode(episode, file, policy_file, source)
    else:
        assert file
        programme = Programme.of_clip(file, policy_file, source, scene)
    if headless:
        from mhc_teleop.player.headless import play_headless

        return play_headless(programme, movie, rollout)
    from mhc_core.stopping import Stop
    from mhc_teleop.player.app import Player
    from mhc_teleop.web.server import USUAL_PORT

    stopping = Stop.on_signals()
    server = Player(programme, USUAL_PORT if port is None else port).server
    server.announce("player", open_browser=sys.stdout.isatty())
    while not stopping.requested:
        time.sleep(0.1)
    server.close()
