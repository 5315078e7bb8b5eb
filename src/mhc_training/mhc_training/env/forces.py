"""What pushes on the training robots: shoves, steady pulls, and boxes that come and go."""

import numpy as np
from mujoco.batch import Batch

from mhc_core import digit
from mhc_core.pose import DT, RATE_HZ
from mhc_training.config import Curriculum, Stage

_REST_STEPS = 2 * RATE_HZ  # between shoves that grow, so that a fall is one shove's doing
_SHELTERED = 0.25  # the share of robots that nobody shoves, which learn precision
_CHANGE_CHANCE, _CHANGE_SECONDS = 0.008, (0.02, 1.0)  # of a steady force: a step, and how quickly
_FOREARM_CENTRE = 0.3  # of the way from the elbow to the hand
# A squeeze strains the arms more than the weight does, and the policy must tell the two apart.
_SQUEEZES, _MOST_SQUEEZE = ((0, 0), (70, 2)), 130  # N with no weight, and for each N of it; N


class Forces:
    def __init__(self, batch: Batch, curriculum: Curriculum, rng: np.random.Generator) -> None:
        count, model, self._curriculum, self._rng = batch.nsim, batch.model, curriculum, rng
        self._applied, self._base = batch.bind("xfrc_applied"), model.body("base").id
        self._forearms = [model.body(f"{side}_elbow").id for side in digit.SIDES]
        self.sheltered, self.pulled, self.carrying = np.zeros((3, count), bool)
        self._shove, self._steps_left = np.zeros((count, 3)), np.zeros(count)
        self.since_shove = np.zeros(count)  # steps
        self.steady, self._steady_goal = np.zeros((2, count, 3))  # on both forearms together
        self._squeeze = np.zeros((count, 2))
        self._steady_rate, self._severity = np.zeros((count, 1)), np.zeros(count)

    def reset(self, ids: np.ndarray, severity: float) -> None:
        chance, plan = self._rng.random(len(ids)), self._curriculum
        self.pulled[ids], self.carrying[ids] = chance < plan.pulled, chance > 1 - plan.carrying
        self.sheltered[ids] = self._rng.random(len(ids)) < _SHELTERED
        self._steps_left[ids], self.since_shove[ids] = 0, np.inf
        self.steady[ids] = self._steady_goal[ids] = 0
        self._severity[ids] = severity
        self._squeeze[ids] = self._rng.uniform(*_SQUEEZES, (len(ids), 2)) * self.carrying[ids, None]

    @property
    def impulse_to_come(self) -> np.ndarray:
        return self._shove * self._steps_left[:, None] * DT

    def _bearings(self, count: int) -> np.ndarray:
        bearing = self._rng.uniform(-np.pi, np.pi, count)
        return np.column_stack([np.cos(bearing), np.sin(bearing), np.zeros(count)])

    def shove(self, stage: Stage, impulse: np.ndarray) -> np.ndarray:
        """Now and then start a shove, and return who got one.

        Unless the stage states the force, a shove is of up to each robot's `impulse`.
        """
        rng = self._rng
        rested = (self.since_shove > _REST_STEPS) & ~self.sheltered
        due = rng.random(len(impulse)) < stage.push_chance
        ids = np.flatnonzero(due := due & (self._steps_left == 0 if stage.push_force else rested))
        steps = rng.integers(*stage.push_steps, len(ids), endpoint=True)
        if stage.push_force:
            force = rng.uniform(*stage.push_force, len(ids))
        else:
            force = impulse[ids] * rng.random(len(ids)) ** 0.8 / (steps * DT)
        self._shove[ids] = force[:, None] * self._bearings(len(ids))
        self._steps_left[ids], self.since_shove[ids] = steps, 0
        return due

    def _change_steady(self) -> None:
        rng, plan = self._rng, self._curriculum
        due = (self.pulled | self.carrying) & (rng.random(len(self.pulled)) < _CHANGE_CHANCE)
        ids = np.flatnonzero(due)
        share = rng.random((len(ids), 1)) * self._severity[ids, None]
        share *= ~self._steady_goal[ids].any(axis=1, keepdims=True)  # on and off by turns
        pull, load = plan.max_pull * self._bearings(len(ids)), plan.max_payload * digit.GRAVITY
        goal = self._steady_goal[ids] = share * np.where(
            self.pulled[ids, None], pull, (0, 0, -load)
        )
        seconds = rng.uniform(*_CHANGE_SECONDS, share.shape) * np.where(share > 0, 1.3, share + 0.2)
        change = np.linalg.norm(goal - self.steady[ids], axis=1, keepdims=True)
        self._steady_rate[ids] = change * DT / seconds
        self.steady += (self._steady_goal - self.steady).clip(-self._steady_rate, self._steady_rate)

    def _on_hands(self, hands: np.ndarray) -> np.ndarray:
        """A box weighs on both, and pushes them apart."""
        weight, apart = -self.steady[:, 2], hands - hands[:, ::-1]
        squeeze = np.minimum(self._squeeze[:, 0] + self._squeeze[:, 1] * weight, _MOST_SQUEEZE)
        apart /= np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9
        return np.asarray(squeeze[:, None, None] * apart + self.steady[:, None] * (0, 0, 0.5))

    def apply(self, hands: np.ndarray, elbows: np.ndarray) -> None:
        """For one step, with both at (robots, 2, 3) places."""
        self._change_steady()
        self._applied[:, self._base, :3] = self._shove * (self._steps_left > 0)[:, None]
        on_hands, levers = self._on_hands(hands), (1 - _FOREARM_CENTRE) * (hands - elbows)
        self._applied[:, self._forearms, :3] = on_hands + self.steady[:, None] * (0.5, 0.5, 0)
        self._applied[:, self._forearms, 3:] = np.cross(levers, on_hands)
        self._steps_left = np.maximum(self._steps_left - 1, 0)
        self.since_shove += 1
