"""Hands each training robot one directive after another, switching without warning."""

from enum import IntEnum

import numpy as np

from mhc_core import digit, pose
from mhc_core.control.blender import Blender
from mhc_training.agents.inputs import target_range
from mhc_training.config import Stage
from mhc_training.env.library import Library

# How far off a careless retargeter's clip may be, as standard deviations.
_FLAWS = np.concatenate(
    [0.04 * pose.LEGS[pose.ANGLES], np.zeros(20), [0.06, 0.06, 0.1, 0.03, 0.07, 0.015]]
)
_LOWEST = 0.52  # m


class Kind(IntEnum):
    ROOT = 0  # root commands, or nothing at all
    ARMS = 1  # arms over root commands
    WHOLE_BODY = 2
    PARTIAL = 3  # any limbs or fields of a whole-body clip


def _root_command(rng: np.random.Generator, standing: float) -> np.ndarray:
    root = pose.REST[pose.ROOT].copy()
    if rng.random() > standing:
        root[:3] = rng.uniform((-0.7, -0.4, -1.2), (1.1, 0.4, 1.2)) * (
            rng.random(3) < (0.8, 0.5, 0.55)
        )
        if rng.random() < 0.15:
            root[:3] = rng.uniform(1.0, 1.6), root[1] / 3, root[2] / 3
    if rng.random() < (0.25 if root[:3].any() else 0.5):
        posture = rng.uniform((-0.25, -0.2, 0.65), (0.25, 0.8, 1.02)) - root[3:]
        boldness = 1 / (1 + 1.2 * np.hypot(root[0], root[1]))
        root[3:] += boldness * posture * (rng.random(3) < (0.3, 0.6, 0.8))
    return root


def _reckless_command(rng: np.random.Generator) -> np.ndarray:
    """Anything that the controller lets through, whether or not Digit can do it."""
    anything = rng.uniform(*target_range(_LOWEST))
    return np.where(rng.random(pose.SIZE) < 0.6, anything, pose.REST)[pose.ROOT]


def _task_command(rng: np.random.Generator) -> np.ndarray:
    """What tasks ask for: a creep to the last centimetre, or a squat down to the floor."""
    root = pose.REST[pose.ROOT].copy()
    if rng.random() < 0.5:
        root[:3] = rng.uniform(-1, 1, 3) * (0.15, 0.12, 0.2) * (rng.random(3) < 0.7)
    else:
        root[3:] = rng.uniform((-0.25, -0.3, _LOWEST), (0.25, 1.2, 0.85))
        root[3] *= rng.random() < 0.4
    return root


def _crossing_command(rng: np.random.Generator) -> np.ndarray:
    """Mostly straight on, for a robot on rough ground."""
    root = pose.REST[pose.ROOT].copy()
    root[:3] = rng.uniform((0.3, -0.2, -0.3), (1.0, 0.2, 0.3)) * (rng.random(3) < (1, 0.2, 0.2))
    return root


def _partial_mask(rng: np.random.Generator) -> np.ndarray:
    mask = pose.ROOT_MASK.copy()
    if rng.random() < 0.5:
        for limb in pose.LIMBS.values():
            mask |= limb & (rng.random() < 0.55)
    else:
        mask[pose.ANGLES] = mask[pose.SPEEDS] = rng.random(len(digit.MOTORS)) < 1.2 * rng.random()
    if rng.random() < 0.6:
        mask[pose.ROOT] = (rng.random(5) < 0.7)[[0, 0, 1, 2, 3, 4]]
    return mask


class Director:
    def __init__(
        self,
        count: int,
        library: Library,
        stage: Stage,
        augment: bool,
        rng: np.random.Generator,
        ahead_steps: tuple[int, ...] = (),
    ) -> None:
        """Unless it may `augment`, it plays clips as they are, under the published masks."""
        self._library, self._augment, self._rng = library, augment, rng
        self.stage, self._ahead_steps = stage, np.array(ahead_steps, int)
        self._commanded_only, self._crossing, self._carrying = np.zeros((3, count), bool)
        self._foreseen = np.zeros(count, bool)
        self.kind = np.zeros(count, int)
        # Each robot plays two clips at once: row 0 for the legs and the root, row 1 for the arms.
        self._clip = np.zeros((2, count), int)
        self._frame, self._rate = np.zeros((2, count)), np.ones((2, count), np.float32)
        self._root = np.zeros((count, 6), np.float32)
        self._flaw = np.zeros((count, pose.SIZE), np.float32)
        self._mask = np.zeros((count, pose.SIZE), bool)
        self._steps_left = np.zeros(count, int)
        self._difficulty = np.ones(len(library.odds))
        # Some robots get their directives as the controller node gives them, the others raw.
        blended = count // 5 * augment
        self._blended, self._blender = slice(0, blended), Blender(blended)
        self._present = np.tile(pose.REST, (blended, 1))
        self.advance(np.tile(digit.STAND, (count, 1)))

    def restart(
        self,
        ids: np.ndarray,
        commanded_only: np.ndarray,
        crossing: np.ndarray,
        carrying: np.ndarray,
    ) -> None:
        """These robots are new: they get no directive for a step, and then a fresh one."""
        for values in (self._steps_left, *self.targets):
            values[ids] = 0
        self._commanded_only[ids], self._crossing[ids] = commanded_only, crossing
        self._carrying[ids] = carrying
        self._blender.reset(ids[ids < self._blended.stop])

    def note_falls(self, ids: np.ndarray) -> None:
        """Clips that robots fall in come up more often."""
        self._difficulty += 0.002 * (1 - self._difficulty)
        clips = self._clip[0, ids[self.kind[ids] == Kind.WHOLE_BODY]]
        np.add.at(self._difficulty, clips, 0.1 * self._augment)

    def _varies(self, chance: float) -> bool:
        return self._augment and self._rng.random() < chance

    def _cue(self, robot: int, rows: slice, clip: int) -> None:
        rng = self._rng
        rate = rng.uniform(0.75, 1.15) if self._varies(0.6) else 1
        rate *= rng.choice((0.4, 1.3)) if self._varies(0.1) else 1
        self._clip[rows, robot] = clip
        self._frame[rows, robot] = rng.random() * self._library.frames[clip]
        self._rate[rows, robot] = -rate if self._varies(0.1) else rate

    def _pick(self, clips: np.ndarray) -> int:
        odds = np.cumsum(self._library.odds[clips] * self._difficulty[clips].clip(max=4))
        return int(clips[odds.searchsorted(self._rng.random() * odds[-1])])

    def _arm_clip(self) -> int:
        library, rng = self._library, self._rng
        if len(library.with_arms) and not self._varies(0.35):
            return self._pick(library.with_arms)
        return int(library.improvised[rng.integers(len(library.improvised))])

    def _command(self, robot: int) -> np.ndarray:
        if self._crossing[robot] and self._varies(0.8):
            return _crossing_command(self._rng)
        if self._carrying[robot] and self._varies(0.4):
            return _task_command(self._rng)
        if not self._commanded_only[robot] and self._varies(0.22):
            return (_reckless_command if self._varies(0.2) else _task_command)(self._rng)
        return _root_command(self._rng, self.stage.standing)

    def _draw(self, robot: int) -> None:
        rng, clips = self._rng, self._library.whole_body
        self._steps_left[robot] = rng.integers(*self.stage.window, endpoint=True)
        scripted = len(clips) and not self._commanded_only[robot]
        odds = np.cumsum(self.stage.odds[: None if scripted else Kind.WHOLE_BODY])
        kind = odds.searchsorted(rng.random() * odds[-1])
        if holding := self._carrying[robot] and self._varies(0.85):
            kind = Kind.ARMS
        if kind >= Kind.WHOLE_BODY:
            self._cue(robot, slice(0, 2), self._pick(clips))
            self._flaw[robot] = rng.normal(0, _FLAWS) if self._varies(0.2) else 0
            if self._varies(0.15):
                self._cue(robot, slice(1, 2), self._arm_clip())
            mask = _partial_mask(rng) if kind == Kind.PARTIAL else np.ones(pose.SIZE, bool)
        else:
            clip = rng.choice(self._library.holding) if holding else self._arm_clip()
            self._cue(robot, slice(0, 2), clip)
            mask = pose.ARMS & (kind == Kind.ARMS)
            if not holding and self._varies(0.15):
                mask &= ~pose.LIMBS[("left_arm", "right_arm")[rng.integers(2)]]
            root = self._root[robot] = self._command(robot)
            mask[pose.ROOT] = (root != pose.REST[pose.ROOT]) | (not self._varies(0.3))
        if self._varies(0.8 if holding else 0.15):
            mask[pose.SPEEDS] = False
        self.kind[robot], self._mask[robot] = kind, mask
        self._foreseen[robot] = kind >= Kind.WHOLE_BODY and rng.random() < 0.75

    def advance(self, angles: np.ndarray) -> None:
        """Move `target` and `mask` one step on, for robots with these motor angles."""
        lap = np.maximum(self._library.frames[self._clip[0]] - 1, 1)
        laps = self._frame[0] // lap
        self._frame += self._rate
        self._steps_left -= 1
        looped = laps != self._frame[0] // lap
        self.jumped = (self._steps_left <= 0) | (looped & (self.kind >= Kind.WHOLE_BODY))
        for robot in np.flatnonzero(self._steps_left <= 0).tolist():
            self._draw(robot)
        target, mask = self._raw_directive()
        some = self._blended
        self._present[:, pose.ANGLES] = angles[some]
        target[some], mask[some] = self._blender.step(target[some], mask[some], self._present)
        self.target, self.mask = target * mask, mask.astype(np.float32)
        self.targets = self.target, self.mask, *self._ahead()

    def _ahead(self) -> tuple[np.ndarray, np.ndarray]:
        """The later frames of the clips that give the legs, where those are known."""
        count, ids = len(self.kind), np.flatnonzero(self._foreseen)
        target, mask = np.zeros((2, count, len(self._ahead_steps), pose.SIZE), np.float32)
        clip, frame, rate = self._clip[0, ids], self._frame[0, ids], self._rate[0, ids]
        for index, steps in enumerate(self._ahead_steps):
            later, known = self._library.at(clip, frame + steps * rate, rate)
            known = mask[ids, index] = known & self._mask[ids] & ~pose.ARMS
            target[ids, index] = (later + self._flaw[ids]) * known
        return target.reshape(count, -1), mask.reshape(count, -1)

    def _raw_directive(self) -> tuple[np.ndarray, np.ndarray]:
        (target, known), (arms, arms_known) = map(
            self._library.at, self._clip, self._frame, self._rate
        )
        target, known = (
            np.where(pose.ARMS, arms, target + self._flaw),
            np.where(pose.ARMS, arms_known, known),
        )
        commanded = self.kind < Kind.WHOLE_BODY
        target[commanded, pose.ROOT], known[commanded, pose.ROOT] = self._root[commanded], True
        return target, self._mask & known
