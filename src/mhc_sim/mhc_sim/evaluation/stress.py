"""Random directives through the controller's limits and guard, and what the robot then does."""

from dataclasses import dataclass

import mujoco
import numpy as np

from mhc_core import pose
from mhc_core.control.limits import HardwareLimits
from mhc_core.control.policy import Policy
from mhc_core.control.shaper import Shaper
from mhc_core.robot.shapes import SELF_CONTACTS
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import Robots

STEPS = 2 * pose.RATE_HZ  # of one directive
PRESS_STEPS = 5  # 0.1 s


def random_mask(rng: np.random.Generator) -> np.ndarray:
    """Whole limbs, or fields one by one. A motor's velocity goes with its angle, or with none."""
    if rng.random() < 0.5:
        parts = np.array([*pose.LIMBS.values(), *np.eye(pose.SIZE, dtype=bool)[pose.ROOT]])
        mask = parts[rng.random(len(parts)) < rng.uniform(0.2, 1)].any(axis=0)
    else:
        mask = rng.random(pose.SIZE) < rng.random()
    mask[pose.SPEEDS] = mask[pose.ANGLES] & (rng.random() < 0.5)
    return np.asarray(mask)


def random_directive(policy: Policy, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Anywhere in the policy's range: held, or moving from one pose to another."""
    start, end = rng.uniform(policy.target_low, policy.target_high, (2, pose.SIZE))
    target = np.linspace(start, end if rng.random() < 0.5 else start, STEPS)
    target[:, pose.SPEEDS] = np.gradient(target[:, pose.ANGLES], pose.DT, axis=0)
    return target, np.tile(random_mask(rng), (STEPS, 1))


class _Touch:
    """Reads the hardest contact of each robot with itself."""

    def __init__(self, robots: Robots) -> None:
        self._batch, self._model = robots.batch, robots.batch.get_model(0)
        self._data, geom = mujoco.MjData(self._model), self._model.geom
        self._pairs = {frozenset(geom(name).id for name in pair): pair for pair in SELF_CONTACTS}

    def read(self, robot: int) -> tuple[float, str]:
        model, data = self._batch.get_model(robot, self._model), self._data
        mujoco.mj_forward(model, self._batch.get_data(robot, data))
        forces, wrench = {"": 0.0}, np.zeros(6)
        for index, geoms in enumerate(data.contact.geom.tolist()):
            if pair := self._pairs.get(frozenset(geoms)):
                mujoco.mj_contactForce(model, data, index, wrench)
                name = " on ".join(pair)
                forces[name] = forces.get(name, 0) + wrench[0]
        return max((force, name) for name, force in forces.items())


@dataclass(frozen=True)
class Run:
    """A row for each step and a column for each robot. A robot that falls is stood up again."""

    force: np.ndarray  # N, of the hardest contact with itself
    parts: np.ndarray  # that touch there
    position: np.ndarray
    attitude: np.ndarray
    fell: np.ndarray


def follow(
    policy: Policy,
    target: np.ndarray,
    mask: np.ndarray,
    rng: np.random.Generator,
    limits: HardwareLimits | None = None,
    spy=None,
) -> Run:
    """Drive robots by (steps, robots, 46) targets and masks."""
    count = target.shape[1]
    robots, shaper, rows = Robots(count), Shaper(policy, count), []
    touch = _Touch(robots)
    policy.reset(count)
    for asked in zip(target, mask, strict=True):
        sensors = noisy(robots.sensors(), rng)
        shaped = shaper.step(*asked, sensors, limits)
        robots.step(shaper.protect(policy.act(sensors, *shaped)), policy.kp, policy.kd)
        force, parts = zip(*map(touch.read, range(count)), strict=True)
        fell = robots.fallen()
        rows.append((force, parts, robots.qpos[:, :3].copy(), robots.attitude, fell))
        if spy:
            spy(shaper, shaped, robots)
        if (ids := np.flatnonzero(fell)).size:
            robots.reset(ids)
            shaper.reset(ids)
            policy.forget(ids)
    return Run(*map(np.array, zip(*rows, strict=True)))
