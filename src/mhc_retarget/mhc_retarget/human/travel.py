"""Travel for motion that was saved in place, as game cycles, treadmill takes and video are."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import softmax

from mhc_core.pose import DT
from mhc_retarget.human import Human
from mhc_retarget.signals import fill, length, smooth

_AIRBORNE = 0.03  # m
_STEP_FRAMES = 19  # a foot is in doubt for under half of this, as it lands or leaves
_AGREED = 0.3  # m/s
_LEAST_TRAVEL = 0.15  # m


def slip(human: Human) -> np.ndarray:
    """(frames, 2): the velocity of whichever heel or toe is on the floor, which should be none."""
    soles = human.soles
    velocity, heights = np.gradient(soles[..., :2], DT, axis=0), soles[..., 2]
    lowest = heights.min(axis=1)
    down = lowest < np.percentile(lowest, 20) + _AIRBORNE
    rising = np.abs(np.gradient(smooth(heights, 0.03), DT, axis=0))
    load = softmax(-(heights + 0.1 * rising) / 0.02, axis=1)
    guess = fill((velocity * load[..., None]).sum(axis=1), down)
    guess = median_filter(guess, _STEP_FRAMES, axes=0, mode="mirror")
    for _ in range(6):  # a foot that skims the floor disagrees with the rest, and counts for less
        agreement = 1 / (1 + (length(velocity - guess[:, None]) / _AGREED) ** 2)
        weights = (load * agreement * (down[:, None] + 1e-3))[..., None]
        guess = smooth((velocity * weights).sum(axis=1), 0.1) / smooth(weights.sum(axis=1), 0.1)
    return guess


def travelling(human: Human, always: bool) -> Human:
    """With the planted feet held still, if they slide far more than the hips move or `always`."""
    sliding = slip(human)
    path = -np.cumsum(sliding, axis=0) * DT
    hips = smooth(human.middle("hip")[:, :2], 0.3)
    pace = length(np.gradient(hips, DT, axis=0)).mean()
    far = length(np.ptp(path, axis=0)) > max(_LEAST_TRAVEL, 4 * length(np.ptp(hips, axis=0)))
    if not (always or (far and length(sliding).mean() > 2 * pace)):
        return human
    distance = length(sliding).sum() * DT
    remark = f"saved in place: the planted feet give its travel, {distance:.1f} m at Digit's size"
    return human.moved(np.pad(path, [(0, 0), (0, 1)])).remarking(remark)
