"""`mhc stress`."""

from mhc_core.errors import MhcError


def stress(
    policy: str = "default",
    /,
    directives: int = 500,
    hardware: bool = False,
    tracking: bool = False,
    seed: int = 0,
) -> None:
    """Send random directives, and fail if the robot presses on itself with 20 N for 0.1 s.

    Args:
        policy: A policy file, or a shipped policy's name.
        directives: How many, of 2 s each; up to 2000.
        hardware: Apply the gentle limits of a real robot.
        tracking: Also measure set A's mpjpe with the guard and without.
        seed: Of the directives and the sensors' noise.
    """
    import numpy as np

    from mhc_core.clip import gather_clips
    from mhc_core.control.limits import HardwareLimits
    from mhc_core.control.policy import Policy
    from mhc_core.files import SHIPPED_CLIPS
    from mhc_core.pose import DT
    from mhc_sim.evaluation.stress import PRESS_FORCE, STEPS, random_trial, tracking_error

    if not (0 < directives <= 2000 and seed >= 0):
        raise MhcError("valid: --directives of 1 to 2000, --seed of 0 or more")
    loaded = Policy(policy)
    run = random_trial(loaded, directives, seed, HardwareLimits() if hardware else None)

    def most_in_each(values: np.ndarray) -> np.ndarray:
        return np.asarray(values.reshape(-1, STEPS, *values.shape[1:]).max(axis=1))

    lasting = run.lasting_force()
    pressed, touched = (most_in_each(force) > PRESS_FORCE for force in (lasting, run.force))
    print(f"{pressed.size} directives, {run.fell.sum()} falls")
    print(f"over {PRESS_FORCE:g} N on itself: {pressed.sum()} for 0.1 s, {touched.sum()} at all")
    for turn, robot in np.argwhere(pressed):
        step = turn * STEPS + lasting[turn * STEPS :, robot][:STEPS].argmax()
        force, parts = lasting[step, robot], run.parts[step, robot]
        print(f"  robot {robot} at {step * DT:.2f} s: {force:.0f} N, {parts}")
    motion = most_in_each(run.motion()).reshape(-1, 3).T
    for name, peaks in zip(("speed, m/s", "turn rate, rad/s", "lean, rad"), motion, strict=True):
        usual = np.percentile(peaks, 99)
        print(f"{name}, over a second: {usual:.2f} or less in 99%, most {peaks.max():.2f}")
    if tracking:
        clips = list(gather_clips([SHIPPED_CLIPS / "setA"]).values())
        guarded, raw = (tracking_error(loaded, clips, seed, guard) for guard in (True, False))
        print(f"set A's mpjpe, m: {guarded:.4f} with the guard, {raw:.4f} without")
    if pressed.any():
        raise MhcError("the robot pressed on itself")
