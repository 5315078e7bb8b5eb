"""When each foot is on the ground. Humans shuffle, pivot and jump; Digit lifts one foot at a time.

A Viterbi search weighs how far a planted sole would be from the human's foot against the price of
a step. A state is the foot that moved last and its age: frames in the air, then frames since.
"""

import numpy as np

from mhc_core.pose import DT
from mhc_retarget.signals import length, smooth

SWING_FRAMES = 14  # the quickest step
PAUSE_FRAMES = 3  # with both feet down, between steps
MAX_TRAIL = 0.25  # m that a flat sole can be behind the mass before its ankle nears a stop
_AGES = SWING_FRAMES + 30
_STEP_PRICE = 12.0  # in frames of swing
# Each of these costs a planted foot as much as a frame of swing.
_STRAY, _PIVOT, _SPEED, _RAISED = 0.045, 0.22, 0.35, 0.05
_OVERHANG = 0.2  # m from the mass to the planted foot that doubles the cost of a swing

_FOOT, _AGE = np.divmod(np.arange(2 * _AGES), _AGES)
_PLANTED = (_FOOT != [[0], [1]]) | (_AGE >= SWING_FRAMES)  # (feet, states)


def _transitions() -> np.ndarray:
    """The price of reaching each row's state from each column's."""
    to, age = _AGE[:, None], _AGE[None]
    stays = (to == age) & np.isin(age, (SWING_FRAMES - 1, _AGES - 1))
    goes_on = (_FOOT[:, None] == _FOOT) & ((to == age + 1) | stays)
    lifts = (to == 0) & (age >= SWING_FRAMES + PAUSE_FRAMES - 1)
    return np.select([goes_on, lifts], [0, _STEP_PRICE], np.inf)


def find_stance(
    place: np.ndarray, yaw: np.ndarray, lift: np.ndarray, mass: np.ndarray
) -> np.ndarray:
    """(frames, 2) flags, from the human's feet and centre of mass. Places are x + iy."""
    path = np.stack([place.real, place.imag, yaw], axis=-1)
    speed = length(np.gradient(smooth(path[..., :2], 0.03), DT, axis=0))
    planted_cost = np.minimum(speed / _SPEED, 3) ** 2 + (lift / _RAISED) ** 2
    # A walker's heel rises while the toes stay down. A flat sole has to leave by then.
    trail = ((mass[:, None] - place) * np.exp(-1j * yaw)).real
    pace = (np.gradient(smooth(mass, 0.3), DT)[:, None] * np.exp(-1j * yaw)).real
    planted_cost += ((trail - MAX_TRAIL).clip(0) * (pace / _SPEED).clip(0, 1) / _STRAY) ** 2
    swing_cost = 1 + (np.abs(mass[:, None] - place[:, ::-1]) / _OVERHANG) ** 2

    path = (path / (_STRAY, _STRAY, _PIVOT)).transpose(0, 2, 1)[..., None]
    known = planted_cost @ _PLANTED + swing_cost @ ~_PLANTED
    transitions, states = _transitions(), np.arange(len(_AGE))
    came_from = np.zeros(known.shape, np.uint8)
    cost = np.where(_AGE == _AGES - 1, 0, np.inf)
    # Each state carries the footprints of its best history: a running mean and its count.
    footprint, count = np.zeros((3, *_PLANTED.shape)), np.zeros(_PLANTED.shape)
    for frame, feet in enumerate(path):
        options = transitions + cost
        came_from[frame] = before = options.argmin(axis=1)
        count = count.take(before, axis=1) * _PLANTED + _PLANTED
        misses = (feet - footprint.take(before, axis=2)) * (1 - 1 / np.maximum(count, 1))
        footprint = feet - misses
        misses *= misses
        misses[2] += misses[2] ** 2  # a hip soon runs out of yaw
        cost = options[states, before] + known[frame] + misses.sum(axis=(0, 1))

    stance = np.zeros(place.shape, bool)
    state = np.where(_AGE >= SWING_FRAMES - 1, cost, np.inf).argmin()
    for frame in reversed(range(len(path))):
        stance[frame], state = _PLANTED[:, state], came_from[frame, state]
    return stance
