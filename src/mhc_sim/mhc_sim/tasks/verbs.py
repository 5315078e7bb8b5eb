"""`mhc box`, `mhc hanoi` and `mhc trial`."""

from pathlib import Path
from typing import Literal


def box(
    policy: str = "default",
    trials: int = 1,
    seed: int = 0,
    workers: int = 1,
    video: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Carry a 3 kg box from one table to another, in simulation.

    Args:
        policy: A policy file, or a shipped policy's name.
        trials: How many random placements of the tables to try.
        seed: Of the first trial; each later one takes the next.
        workers: How many trials to run at a time.
        video: Save the first trial as an .mp4.
        overwrite: Replace a file that came from something else.
    """
    from mhc_sim.tasks import series
    from mhc_sim.tasks.trials import tables

    return series.run(tables, policy, trials, seed, workers, video, overwrite)


def hanoi(
    policy: str = "default",
    trials: int = 1,
    seed: int = 0,
    workers: int = 1,
    video: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Solve the Tower of Hanoi with three boxes in simulation, and count successes by skill.

    Args:
        policy: A policy file, or a shipped policy's name.
        trials: How many random scenes to try.
        seed: Of the first trial; each later one takes the next.
        workers: How many trials to run at a time.
        video: Save the first trial as an .mp4, sped up to half a minute.
        overwrite: Replace a file that came from something else.
    """
    from mhc_sim.tasks import series
    from mhc_sim.tasks.trials import towers

    return series.run(towers, policy, trials, seed, workers, video, overwrite)


def trial(
    name: Literal["go-to", "sidestep", "reach", "steady", "boxes", "crowd"],
    /,
    policy: str = "default",
    trials: int = 10,
    seed: int = 0,
    workers: int = 1,
    video: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Measure a skill in simulation, on randomised robots with sensor noise.

    Args:
        name: go-to: goals within 4 m. sidestep: a goal 0.3 m aside. reach: points in the world.
            steady: a hand held still while stepping. boxes: pick and place, of any box at any
            height. crowd: the simulation's speed among ten loose boxes.
        policy: A policy file, or a shipped policy's name.
        trials: How many to run.
        seed: Of the first trial; each later one takes the next.
        workers: How many trials to run at a time.
        video: Save the first trial as an .mp4.
        overwrite: Replace a file that came from something else.
    """
    from mhc_sim.tasks import series
    from mhc_sim.tasks import trials as kinds

    chosen = getattr(kinds, name.replace("-", "_"))
    return series.run(chosen, policy, trials, seed, workers, video, overwrite)
