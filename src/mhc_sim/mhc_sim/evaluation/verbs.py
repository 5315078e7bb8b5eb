"""`mhc eval`."""

from pathlib import Path

from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS, SHIPPED_POLICY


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
    from mhc_core.control.policy import Policy
    from mhc_sim.evaluation import protocol
    from mhc_sim.evaluation.report import as_text, table, write_page

    if not (episodes > 0 and 2 <= seconds <= 600 and seed >= 0):
        raise MhcError("valid: --episodes of 1 or more, --seconds of 2 to 600, --seed of 0 or more")
    if report and report.suffix.lower() != ".html":
        raise MhcError(f"{report}: a report's name ends in .html")
    paths = [Path(name) if Path(name).exists() else SHIPPED_CLIPS / name for name in clips]
    loaded = gather_clips(paths)
    unique = len({path.stem for path in loaded}) == len(loaded)
    named = {path.stem if unique else str(path): clip for path, clip in loaded.items()}
    policy = policy or SHIPPED_POLICY
    running = protocol.evaluate(Policy(policy), named, episodes, seconds, randomize, seed)
    total = episodes * len(named) * len(protocol.KINDS)
    results = list(tqdm(running, total=total, unit="episode", disable=None))
    print(as_text(table(results)))
    if report:
        write_page(report, f"{policy.name} on {', '.join(clips)}", results, seconds)
