"""Ramps, steps, stairs and rubble, different for each robot of a batch.

The ground is a row of cells along x. MuJoCo sees only what each foot can touch before the next
control step: a plane, and a block at the nearest edge, both of which follow the foot.
"""

import mujoco
import numpy as np
from mujoco.batch import Batch

from mhc_core import digit

_RUNS, _RUN = 21, 5  # runs of cells that go up, down or level together
_CELLS, _CELL_LENGTHS = _RUNS * _RUN, (0.3, 0.42)
_BLOCK, _PARKED = np.array([0.2, 0.2, 0.15]), -9.0
_RAMP, _STEP, _STAIRS, _RUBBLE = range(4)
_ODDS, _WORST = (0.22, 0.3, 0.3, 0.18), np.array([0.32, 0.18, 0.16, 0.08])  # a grade; then metres


def add_terrain(spec: mujoco.MjSpec) -> None:
    """In place of the floor."""
    for pair in spec.pairs:
        if pair.geomname2 == "floor":
            pair.geomname2 = f"{pair.geomname1}_plane"
    kinds = {"plane": mujoco.mjtGeom.mjGEOM_PLANE, "block": mujoco.mjtGeom.mjGEOM_BOX}
    for part, kind in kinds.items():
        for foot in (f"{side}_foot" for side in digit.SIDES):
            body = spec.worldbody.add_body(mocap=True, pos=(0, 0, _PARKED * (part == "block")))
            geom = body.add_geom(name=f"{foot}_{part}", type=kind, size=_BLOCK)
            if part == "block":
                spec.add_pair(geomname1=foot, geomname2=geom.name, solref=spec.pairs[0].solref)


class Terrain:
    def __init__(self, batch: Batch, rng: np.random.Generator) -> None:
        count, self._rng = batch.nsim, rng
        self._places = batch.bind("mocap_pos").reshape(count, 4, 3)
        self._turns = batch.bind("mocap_quat").reshape(count, 4, 4)
        self._start = np.zeros((count, 2, _CELLS))  # each cell's height at its near end, by foot
        self._grade, self._length = np.zeros((count, _CELLS)), np.ones((count, 1))
        self.rough = np.zeros(count, bool)
        # Under each foot, and at its nearest edge.
        self.height, self.grade = np.zeros((count, 2)), np.zeros((count, 2))
        self.obstacle = np.zeros((count, 2, 2))

    def reset(self, ids: np.ndarray, share: float, severity: float) -> None:
        """A `share` of them get rough ground, which is level where they stand."""
        self.rough[ids] = self._rng.random(len(ids)) < share
        self.height[ids] = self.grade[ids] = self.obstacle[ids] = 0
        rng, ids = self._rng, ids[self.rough[ids]]
        kind = rng.choice(len(_ODDS), (len(ids), 1), p=_ODDS)
        size = _WORST[kind] * severity * rng.uniform(0.2, 1, kind.shape)
        way = rng.choice([-1, 0, 1], (len(ids), _RUNS), p=(0.3, 0.25, 0.45))
        way[:, _RUNS // 2] = 0
        way, length = np.repeat(way, _RUN, axis=1), rng.uniform(*_CELL_LENGTHS, kind.shape)
        grade = size * way * (kind == _RAMP)
        first = np.arange(_CELLS) % _RUN == 0
        jump = size * way * ((kind == _STAIRS) | ((kind == _STEP) & first))
        start = np.cumsum(jump + grade * length, axis=1) - grade * length
        tiles = rng.random((len(ids), 2, _CELLS)) * (size * way**2 * (kind == _RUBBLE))[:, None]
        self._start[ids] = (start - start[:, [_CELLS // 2]])[:, None] + tiles
        self._grade[ids], self._length[ids] = grade, length

    def follow(self, soles: np.ndarray) -> None:
        """Put the ground under the (robots, 2, 3) middles of the soles."""
        ids = np.flatnonzero(self.rough)
        robot, foot, length = ids[:, None], np.arange(2), self._length[ids]
        x, y, z = np.moveaxis(soles[ids], -1, 0)
        along = (x / length + _CELLS / 2).clip(1, _CELLS - 1.01)
        cell, edge = along.astype(int), along.round().astype(int)
        grade = self._grade[robot, cell]
        here = self._start[robot, foot, cell] + grade * length * (along - cell)
        before = self._start[robot, foot, edge - 1] + self._grade[robot, edge - 1] * length
        rise, distance = self._start[robot, foot, edge] - before, (edge - along) * length
        stepped, up = np.abs(rise) > 1e-6, np.sign(rise)
        low = np.where(stepped, before + rise.clip(max=0), here)
        top = low + np.abs(rise)
        block = x + distance + up * _BLOCK[0], y, np.where(stepped, top - _BLOCK[2], low + _PARKED)
        self._places[ids] = np.hstack([np.dstack([x, y, low]), np.dstack(block)])
        half = np.arctan(grade) / 2
        self._turns[ids, :2, 0], self._turns[ids, :2, 2] = np.cos(half), -np.sin(half)
        on_top = (up * distance < digit.SOLE_HALF_SIZE[0]) & (z > top - 0.03)
        self.height[ids], self.grade[ids] = np.where(on_top, top, low), grade
        self.obstacle[ids] = np.dstack([rise + grade * length, distance * stepped])
