"""Runs a trial on one seed after another, and prints how each skill did."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from mhc_core.control.policy import Policy, find_policy
from mhc_core.errors import MhcError
from mhc_core.files import Output
from mhc_sim.evaluation.tables import Table, as_text
from mhc_sim.tasks.subject import Outcome
from mhc_sim.tasks.trials import Trial
from mhc_sim.video import film

_MOST_TRIALS = 10_000
_LONGEST_VIDEO = 1600  # control steps; a longer trial is sped up to fit


def _outcomes(trial: Trial, policy: Path, seed: int, video: Output | None) -> list[Outcome]:
    digit, outcomes = trial(policy, seed)
    if video:
        frames = digit.frames[:: -(-len(digit.frames) // _LONGEST_VIDEO)]
        with video.writing() as scratch:
            film(digit.simulator.robots.model, np.array(frames), scratch)
    return outcomes


def _line(seed: int, outcomes: Sequence[Outcome]) -> str:
    if failed := next((outcome for outcome in outcomes if outcome.failure), None):
        return f"failure: seed {seed}, {failed.skill}: {failed.failure}"
    figures = "; ".join(f"{name} {value:.3g}" for name, value in outcomes[-1].figures.items())
    return f"success: seed {seed}, {outcomes[-1].skill}: {figures}"


def table(outcomes: Sequence[Outcome]) -> Table:
    rows = [["skill", "succeeded", "figure", "mean", "95th percentile", "most"]]
    for skill in dict.fromkeys(outcome.skill for outcome in outcomes):
        tries = [outcome for outcome in outcomes if outcome.skill == skill]
        head = [skill, f"{sum(not one.failure for one in tries)} of {len(tries)}"]
        for name in dict.fromkeys(name for one in tries for name in one.figures):
            values = [one.figures[name] for one in tries if name in one.figures]
            summary = np.mean(values), np.percentile(values, 95), max(values)
            rows.append([*head, name, *(f"{value:.3g}" for value in summary)])
            head = ["", ""]
    return rows


def run(
    trial: Trial,
    policy: Path | str,
    trials: int,
    seed: int,
    workers: int,
    video: Path | None,
    overwrite: bool,
) -> int:
    """The exit status: a failure unless every trial succeeds."""
    if not (0 < trials <= _MOST_TRIALS and seed >= 0 and workers > 0):
        valid = f"--trials of 1 to {_MOST_TRIALS}, --seed of 0 or more, --workers of 1 or more"
        raise MhcError(f"valid: {valid}")
    if overwrite and not video:
        raise MhcError("--overwrite has nothing to replace without --video")
    path = find_policy(policy)
    Policy(path)  # a bad file is refused here, and not in a worker
    output = video and Output(video, trial.__name__, [path], [".mp4"], overwrite)
    seeds = range(seed, seed + trials)
    jobs = (delayed(_outcomes)(trial, path, n, output if n == seed else None) for n in seeds)
    results = Parallel(min(workers, trials), return_as="generator")(jobs)
    everything, successes = [], 0
    for number, outcomes in zip(seeds, results, strict=True):
        print(_line(number, outcomes), flush=True)
        everything += outcomes
        successes += not any(outcome.failure for outcome in outcomes)
    print(f"\n{as_text(table(everything))}\n\n{successes} of {trials} succeeded")
    return int(successes < trials)
