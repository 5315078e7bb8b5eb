"""One run of the simulated robot, step by step beside what it was asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

import mujoco
import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.clip import Clip
from mhc_core.robot import Mode
from mhc_core.tracking import Trace
from mhc_sim.local import LocalClient
from mhc_teleop.web.stage import Body

_SETTLE_SECONDS = 0.5
_STEADYING_STEPS = pose.RATE_HZ // 2
_COLLAPSE_STEPS = pose.RATE_HZ  # simulated after a fall, before the robot is left lying


class Fall(NamedTuple):
    step: int
    reason: str


@dataclass
class Take:
    """Its arrays have a row for each step, of which the first `ready` are known."""

    name: str
    trace: Trace
    clip: Clip | None
    frames: np.ndarray  # of the clip
    model: mujoco.MjModel  # the robot in its world
    qpos: np.ndarray
    scenery: np.ndarray | None  # the poses of the scene's bodies
    ready: int = 0
    fall: Fall | None = None

    @classmethod
    def planned(cls, client: LocalClient, clip: Clip, only: np.ndarray | bool = True) -> "Take":
        """Step n is the clip's frame n. `perform` fills it in."""
        steps, model = len(clip.pose), client.simulator.robots.model
        angles = np.zeros((steps, len(digit.MOTORS + digit.JOINTS)))
        position, attitude = np.zeros((2, steps, 3))
        feet_down, ground = np.zeros((steps, 2), bool), np.zeros(steps)
        trace = Trace(clip.pose, clip.mask & only, angles, position, attitude, feet_down, ground)
        scenery = np.zeros((steps, *client.simulator.scene_poses().shape), np.float32)
        qpos = np.zeros((steps, model.nq), np.float32)
        return cls(clip.name, trace, clip, np.arange(steps), model, qpos, scenery)

    @property
    def steps(self) -> int:
        return len(self.frames)

    @property
    def upright(self) -> int:
        """How many of the known steps come before any fall."""
        return self.fall.step if self.fall else self.ready

    def part(self, start: int, end: int) -> Trace:
        return Trace(*(getattr(self.trace, field.name)[start:end] for field in fields(Trace)))

    def body(self, step: int) -> Body:
        return Body(self.trace.angles[step], self.trace.position[step], self.trace.attitude[step])

    def ground_near(self, step: int) -> np.ndarray:
        """The point under the robot, steadied for a camera. It stays where the robot fell."""
        end = min(step, self.upright) + 1
        recent = self.part(max(end - _STEADYING_STEPS, 0), end)
        return np.append(recent.position[:, :2].mean(axis=0), np.mean(recent.ground))

    def bones(self) -> np.ndarray | None:
        """(steps, bones, 2, 3) ends of the human's, in the heading frame on the ground under it."""
        if not (self.clip and self.clip.skeleton):
            return None
        points, bones = self.clip.skeleton
        path, heading = pose.root_path(self.clip.pose)
        relative = points - np.pad(path, ((0, 0), (0, 1)))[:, None]
        turned = relative @ rotations.spin(rotations.Z, heading)
        return np.asarray(turned.astype(np.float32)[self.frames][:, np.array(bones)])


def perform(take: Take, client: LocalClient) -> Iterator[None]:
    """Simulates a planned take, and yields after each step so that it can be abandoned."""
    assert take.clip and take.scenery is not None
    trace, simulator = take.trace, client.simulator
    feet_down, ground = np.asarray(trace.feet_down), np.asarray(trace.ground)
    client.sleep(_SETTLE_SECONDS)
    motion = client.play(take.clip, np.asarray(trace.mask.any(axis=0)))
    while motion.leading_in and not motion.done:
        client.next_status()
    for step in range(take.steps):
        rest = take.fall and step == take.fall.step + _COLLAPSE_STEPS
        rows = slice(step, take.steps if rest else step + 1)
        take.qpos[rows], take.scenery[rows] = simulator.robots.qpos[0], simulator.scene_poses()
        feet_down[rows], ground[rows] = simulator.robots.feet_down[0], simulator.robots.ground[0]
        state = client.next_status().state  # as the step before left it
        trace.angles[rows], trace.position[rows], trace.attitude[rows] = Body.of(state)
        if not take.fall and (state.mode != Mode.ENGAGED or motion.failure):
            take.fall = Fall(step, motion.failure if state.mode == Mode.ENGAGED else state.reason)
        take.ready = rows.stop
        yield
        if rest:
            return
