"""Directives through the controller's limits and guard, and what the robot then does."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.control.blender import Blender
from mhc_core.control.limits import HardwareLimits
from mhc_core.control.playback import lead_in
from mhc_core.control.policy import Policy
from mhc_core.control.shaper import Shaper
from mhc_core.robot.shapes import SELF_CONTACTS
from mhc_core.robot.skeleton import measured_pose
from mhc_core.rotations import wrap
from mhc_core.tracking import Trace
from mhc_sim.models.noise import noisy
from mhc_sim.models.robots import Robots

STEPS = 2 * pose.RATE_HZ  # of a random directive
PRESS_FORCE, PRESS_STEPS = 20.0, 5  # N, for 0.1 s


def random_directive(policy: Policy, rng: np.random.Generator) -> Clip:
    """Anywhere in the policy's range, held or moving to another pose; whole limbs or any fields."""
    start, end = rng.uniform(policy.target_low, policy.target_high, (2, pose.SIZE))
    target = np.linspace(start, end if rng.random() < 0.5 else start, STEPS)
    target[:, pose.SPEEDS] = np.gradient(target[:, pose.ANGLES], pose.DT, axis=0)
    if rng.random() < 0.5:
        parts = np.array([*pose.LIMBS.values(), *np.eye(pose.SIZE, dtype=bool)[pose.ROOT]])
        mask = parts[rng.random(len(parts)) < rng.uniform(0.2, 1)].max(axis=0, initial=False)
    else:
        mask = rng.random(pose.SIZE) < rng.random()
    mask[pose.SPEEDS] = mask[pose.ANGLES] & (rng.random() < 0.5)
    return Clip.of(target, mask)


def joined(clips: Sequence[Clip]) -> Clip:
    """One after another, with a jump between them."""
    return Clip.of(np.vstack([c.pose for c in clips]), np.vstack([c.mask for c in clips]))


class _Touch:
    """Reads a robot's hardest contact with itself."""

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
    angles: np.ndarray
    position: np.ndarray
    attitude: np.ndarray
    fell: np.ndarray

    def lasting_force(self) -> np.ndarray:
        """The least force in the 0.1 s from each step."""
        padded = np.pad(self.force, ((0, PRESS_STEPS - 1), (0, 0)))
        return np.asarray(sliding_window_view(padded, PRESS_STEPS, axis=0).min(axis=-1))

    def motion(self) -> np.ndarray:
        """Speed, turn rate and lean over the second up to each step, or 0 if the robot fell in it.

        A second evens out the sway of a stride.
        """
        second = pose.RATE_HZ
        moves = np.diff(self.position[..., :2], axis=0)
        turns = wrap(np.diff(self.attitude[..., 2:], axis=0))
        steps = np.dstack([moves, turns, self.attitude[1:, :, :2] / second, self.fell[:-1]])
        sums = sliding_window_view(steps, second, axis=0).sum(axis=-1)
        x, y, turn, roll, pitch, falls = np.moveaxis(np.abs(sums), -1, 0)
        motion = (
            np.dstack([np.hypot(x, y), turn, np.maximum(roll, pitch)]) * (falls == 0)[..., None]
        )
        return np.pad(motion, ((second, 0), (0, 0), (0, 0)))


def follow(
    policy: Policy,
    clips: Sequence[Clip],
    seed: int = 0,
    limits: HardwareLimits | None = None,
    *,
    ahead: bool = False,
    guarded: bool = True,
) -> Run:
    """One robot for each clip. Unless `guarded`, the clips are only blended."""
    count, rng, rows = len(clips), np.random.default_rng(seed), []
    steps = max(len(clip.pose) for clip in clips)
    padding = [((0, steps - len(clip.pose) + pose.RATE_HZ), (0, 0)) for clip in clips]
    targets = np.array([np.pad(c.pose, pad) for c, pad in zip(clips, padding, strict=True)], float)
    masks = np.array([np.pad(c.mask, pad) for c, pad in zip(clips, padding, strict=True)])
    robots, shaper, blender = Robots(count), Shaper(policy, count), Blender(count)
    touch, ahead_steps = _Touch(robots), np.array(policy.ahead_steps, int)
    policy.reset(count)
    for step in range(steps):
        sensors, now = noisy(robots.sensors(), rng), (targets[:, step], masks[:, step])
        later = targets[:, step + ahead_steps], masks[:, step + ahead_steps] & ahead
        if guarded:
            now = shaper.step(*now, sensors, limits)
            setpoint = shaper.protect(policy.act(sensors, *now, *shaper.ahead(*later)))
        else:
            setpoint = policy.act(sensors, *blender.step(*now, measured_pose(sensors)), *later)
        robots.step(setpoint, policy.kp, policy.kd)
        force, parts = zip(*map(touch.read, range(count)), strict=True)
        fell, position = robots.fallen(), robots.position.copy()
        rows.append((force, parts, robots.joint_angles, position, robots.attitude, fell))
        if (ids := np.flatnonzero(fell)).size:
            robots.reset(ids)
            shaper.reset(ids)
            blender.reset(ids)
            policy.forget(ids)
    return Run(*map(np.array, zip(*rows, strict=True)))


def random_trial(policy: Policy, count: int, seed: int, limits: HardwareLimits | None) -> Run:
    """At least `count` random directives, up to five in a row on each robot."""
    rng, each = np.random.default_rng(seed), min(count, 5)
    rows = [[random_directive(policy, rng) for _ in range(each)] for _ in range(-(-count // each))]
    return follow(policy, list(map(joined, rows)), seed, limits)


def tracking_error(policy: Policy, clips: Sequence[Clip], seed: int, guarded: bool) -> float:
    """The mpjpe against the clips as they are, up to any fall. Each plays once, after a lead-in."""
    by_length, errors = sorted(clips, key=lambda clip: clip.seconds), []
    for start in range(0, len(clips), 4):  # a batch runs as long as its longest clip
        batch = by_length[start : start + 4]
        leads = [lead_in(clip.pose[0], clip.mask[0], pose.REST) for clip in batch]
        played = list(map(joined, zip(leads, batch, strict=True)))
        run = follow(policy, played, seed, ahead=True, guarded=guarded)
        for robot, (lead, clip) in enumerate(zip(leads, batch, strict=True)):
            rows = slice(len(lead.pose), len(lead.pose) + len(clip.pose)), robot
            did = run.angles[rows], run.position[rows], run.attitude[rows]
            standing = ~np.logical_or.accumulate(run.fell[:, robot])[rows[0]]
            errors.append(Trace(clip.pose, clip.mask, *did).keypoint_errors()[standing])
    return float(np.nanmean(np.vstack(errors)))
