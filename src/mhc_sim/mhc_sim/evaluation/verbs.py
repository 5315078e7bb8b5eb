"""`mhc eval`."""

from pathlib import Path

from mhc_core.errors import MhcError


def evaluate(
    policy: str = "default",
    /,
    against: str | None = None,
    trials: tuple[str, ...] = ("track",),
    clips: tuple[str, ...] | None = None,
    only: str = "",
    episodes: int = 1,
    seconds: float | None = None,
    randomize: bool = False,
    live: bool = False,
    seed: int = 0,
    workers: int | None = None,
    report: Path | None = None,
    json: Path | None = None,
    overwrite: bool = False,
) -> None:
    """Measure a policy on the full model, or compare it with another.

    Args:
        policy: A policy file, or a shipped policy's name.
        against: Another policy, to run in the same episodes and give a verdict on the first.
        trials: Any of track, masks, clip-shoves, walk, push, shoves, flaws, terrain, pull, carry,
            posture, one-foot, stand and slow; or all.
        clips: For the first three trials: clip files or folders, or shipped clips or sets by name,
            such as held-out. The default is setA.
        only: Run only the cases whose name has this text.
        episodes: Repeats of each trial.
        seconds: The length of an episode, from 2 to 600. Each trial has its own default.
        randomize: Draw each robot from the published ranges.
        live: Show the policy no frames ahead, as when a person drives it.
        seed: Of the start frames, the commands, the noise and the robots.
        workers: Processes; one for each core by default.
        report: Also write an .html page, with the worst first and a command to replay each.
        json: Also write every figure to a .json file.
        overwrite: Replace a file that came from something else.
    """
    from dataclasses import asdict
    from json import dumps

    from mhc_core.control.policy import find_policy
    from mhc_core.files import Output
    from mhc_sim.evaluation import comparison, protocol, tables
    from mhc_sim.evaluation.record import record
    from mhc_sim.evaluation.trials import TRIALS

    trials = tuple(name for given in trials for name in (TRIALS if given == "all" else [given]))
    sets = protocol.Protocol.clips if clips is None else clips
    asked = protocol.Protocol(trials, sets, only, episodes, seconds, randomize, live, seed)
    if clips and not any(TRIALS[name].with_clips for name in trials):
        raise MhcError(f"--clips has no part in {', '.join(trials)}")
    if workers is not None and not 0 < workers <= 1024:
        raise MhcError(f"--workers {workers}; valid: 1 to 1024")
    if overwrite and not (report or json):
        raise MhcError("--overwrite needs --report or --json")
    names = [policy] if against is None else [policy, against]
    paths = list(map(find_policy, names))
    page_file = report and Output(report, "eval", paths, [".html"], overwrite)
    json_file = json and Output(json, "eval", paths, [".json"], overwrite)

    paired = None if against is None else comparison.compare(policy, against, asked, workers)
    results = paired.results if paired else protocol.evaluate(policy, asked, workers)
    print(paired.text(names) if paired else tables.text(results))
    if json_file:
        content = {"policy": policy, "against": against, "protocol": asdict(asked)}
        with json_file.writing() as scratch:
            scratch.write_text(dumps(content | record(results, paired), indent=1), "utf-8")
    if page_file:
        from mhc_sim.evaluation.report import page

        with page_file.writing() as scratch:
            text = page(" against ".join(names), paths[0], results, paired)
            scratch.write_text(text, "utf-8", "replace")
