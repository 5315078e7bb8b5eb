"""A simulated robot on trial: what its skills claim is held against the simulator's truth."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mhc_core import rotations
from mhc_core.motion import Motion
from mhc_core.robot import Status
from mhc_sim.local import LocalClient
from mhc_sim.tasks.props import Box

_LIFTED, _HELD, _PLACED = 0.05, 0.35, 0.12  # m: up; from between the hands; from the target
_LIFT_OFF_STEPS = 4  # for which a foot is off the ground in a step


@dataclass
class Outcome:
    skill: str
    failure: str  # the skill's own reason, or what the truth has against its success
    figures: dict[str, float] = field(default_factory=dict)


class Subject(LocalClient):
    """It keeps the `frames` of a video, and counts the robot's steps."""

    def __init__(self, policy: Path | str, seed: int, **world: Any) -> None:
        self.frames: list[np.ndarray] = []
        self.footsteps, self._airborne = 0, np.zeros(2, int)
        super().__init__(policy, seed=seed, **world)
        self.sleep(0.5)

    def next_status(self) -> Status:
        status, robots = super().next_status(), self.simulator.robots
        self.frames.append(robots.qpos[0].copy())
        self._airborne = (self._airborne + 1) * ~robots.feet_down[0]
        self.footsteps += int((self._airborne == _LIFT_OFF_STEPS).sum())
        return status

    def attempt(self, skill: str, motion: Motion, seconds: float = math.inf) -> Outcome:
        start = self.simulator.time
        while not motion.done and self.simulator.time < start + seconds:
            self.next_status()
        failure = motion.failure if motion.done else f"not done in {seconds:g} s"
        motion.cancel()
        return Outcome(skill, failure, {"seconds": self.simulator.time - start})

    def fetch(self, box: Box, error: np.ndarray, seconds: float = math.inf) -> Outcome:
        """`error` is added to the x, y, z and yaw that the skill is told."""
        centre, yaw = box.seen(self)
        outcome = self.attempt(
            "pick", self.pick(centre + error[:3], box.size, yaw + error[3]), seconds
        )
        now, hands = box.seen(self)[0], self.simulator.robots.hands[0].mean(axis=0)
        if not (now[2] > centre[2] + _LIFTED and math.dist(now, hands) < _HELD):
            outcome.failure = outcome.failure or "it claims a box that it does not hold"
        return outcome

    def deliver(
        self, box: Box, centre: np.ndarray, yaw: float, seconds: float = math.inf
    ) -> Outcome:
        outcome = self.attempt("place", self.place(centre, yaw), seconds)
        if (miss := box.miss(self, centre)) > _PLACED:
            outcome.failure = outcome.failure or "it claims a box that does not stand at its place"
        if not outcome.failure:
            turn = abs(rotations.wrap(box.seen(self)[1] - yaw))
            outcome.figures |= {"error, cm": 100 * miss, "yaw error, rad": float(turn)}
        return outcome
