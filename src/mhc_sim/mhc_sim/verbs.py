"""`mhc play`, `mhc eval` and `mhc box`."""

from pathlib import Path

from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS, SHIPPED_POLICY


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
    from mhc_sim.showing import Showing

    showing = Showing(find_clip(clip), source)
    if headless or video or record:
        from mhc_sim.play import play_headless

        play_headless(showing, policy or SHIPPED_POLICY, video, record)
        return 0
    from mhc_controller.stack import Stack
    from mhc_sim.standalone import run

    return run(Stack(policy=str(policy or ""), port=port), showing)


def evaluate(
    policy: Path | None = None,
    /,
    clips: tuple[str, ...] = ("setA",),
    episodes: int = 1,
    seconds: float = 50,
    randomize: bool = False,
    seed: int = 0,
    report: Path | None = None,
) -> None:
    """Measure a policy on the full model, by the published protocol.

    Args:
        policy: A policy file; the shipped one by default.
        clips: Clip files or folders, or shipped sets by name.
        episodes: Repeats of each of a clip's three directives.
        seconds: The length of an episode, from 2 to 600.
        randomize: Draw each robot from the published ranges.
        seed: Of the start frames, the commands, the noise and the robots.
        report: Also write an .html page, with plots and a row for each clip.
    """
    from tqdm import tqdm

    from mhc_core.clip import gather_clips
    from mhc_core.policy import Policy
    from mhc_sim import evaluation
    from mhc_sim.report import as_text, table, write_page

    if not (episodes > 0 and 2 <= seconds <= 600 and seed >= 0):
        raise MhcError("valid: --episodes of 1 or more, --seconds of 2 to 600, --seed of 0 or more")
    if report and report.suffix.lower() != ".html":
        raise MhcError(f"{report}: a report's name ends in .html")
    paths = [Path(name) if Path(name).exists() else SHIPPED_CLIPS / name for name in clips]
    loaded = gather_clips(paths)
    unique = len({path.stem for path in loaded}) == len(loaded)
    named = {path.stem if unique else str(path): clip for path, clip in loaded.items()}
    policy = policy or SHIPPED_POLICY
    running = evaluation.evaluate(Policy(policy), named, episodes, seconds, randomize, seed)
    total = episodes * len(named) * len(evaluation.KINDS)
    results = list(tqdm(running, total=total, unit="episode", disable=None))
    print(as_text(table(results)))
    if report:
        write_page(report, f"{policy.name} on {', '.join(clips)}", results, seconds)


def box(
    policy: Path | None = None, trials: int = 1, seed: int = 0, video: Path | None = None
) -> int:
    """Carry a 3 kg box from one table to another, in simulation.

    Args:
        policy: A policy file; the shipped one by default.
        trials: How many random placements of the tables to try.
        seed: Of the placements.
        video: Save the first trial as an .mp4.
    """
    import numpy as np

    from mhc_sim.box.scene import Scene
    from mhc_sim.box.trial import attempt

    if trials < 1 or seed < 0:
        raise MhcError("valid: --trials of 1 or more, --seed of 0 or more")
    rng, successes = np.random.default_rng(seed), 0
    for trial in range(trials):
        film = video if trial == 0 else None
        solved, outcome = attempt(Scene.random(rng), policy or SHIPPED_POLICY, film)
        print(f"{'success' if solved else 'failure'}: {outcome}", flush=True)
        successes += solved
    print(f"{successes} of {trials} succeeded")
    return int(successes < trials)
