"""What `mhc play` was asked to show: a clip, or an episode of an evaluation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import mujoco
import numpy as np

from mhc_core.clip import Clip, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import require_file
from mhc_sim.evaluation.running import replay
from mhc_sim.local import LocalClient
from mhc_sim.scenes.world import load_scene
from mhc_teleop.player.take import Fall, Take, perform


def _with_human(clip: Clip, source: Path | None) -> Clip:
    if not source:
        return clip
    require_file(source)
    from mhc_retarget.pipeline import skeleton_for  # an optional extra

    return replace(clip, skeleton=skeleton_for(clip, source))


@dataclass(frozen=True)
class Programme:
    policy: Path
    clip: Clip | None
    scene: mujoco.MjSpec | None
    episode: Take | None = None

    @classmethod
    def of_clip(
        cls, file: Path, policy: Path, source: Path | None = None, scene: Path | None = None
    ) -> "Programme":
        clip, world = _with_human(load_clip(file), source), load_scene(scene) if scene else None
        return cls(policy, clip, world)

    @classmethod
    def of_episode(
        cls, name: str, file: Path | None, policy: Path, source: Path | None = None
    ) -> "Programme":
        if source and not file:
            raise MhcError("--source needs the clip that was made from it")
        clip = _with_human(load_clip(file), source) if file else None
        run = replay(name, policy, file)
        steps = len(run.trace.target)
        frames = np.arange(steps) if run.frames is None else run.frames
        fall = Fall(steps - 1, "the robot fell") if run.result.fell else None
        title = f"{clip.name}, {name}" if clip else name
        take = Take(title, run.trace, clip, frames, run.model, run.qpos, None, steps, fall)
        return cls(policy, clip, run.scene, take)

    def begin(
        self, other: Clip | None = None, only: np.ndarray | bool = True
    ) -> tuple[Take, Iterator[None]]:
        """A take of its own clip or an `other`, and the steps that simulate it."""
        if self.episode:
            return self.episode, iter(())
        clip = other or self.clip
        assert clip
        if not (clip.mask & only).any():
            raise MhcError(f"{clip.name} gives nothing for the parts that are switched on")
        client = LocalClient(self.policy, scene=self.scene)
        take = Take.planned(client, clip, only)
        return take, perform(take, client)
