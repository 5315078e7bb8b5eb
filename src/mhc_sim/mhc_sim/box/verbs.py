"""`mhc box`."""

from pathlib import Path

from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY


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
