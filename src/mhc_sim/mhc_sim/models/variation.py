"""Makes each robot of a batch differ from the drawing, as real ones do."""

import numpy as np
from mujoco.batch import Batch

from mhc_core import digit

DAMPING_RANGE, ENCODER_OFFSET, SLOPE = (-0.5, 2.5), 0.05, 0.05


def vary(
    batch: Batch,
    ids: np.ndarray,
    strength: np.ndarray,
    payload: np.ndarray,
    rng: np.random.Generator,
    wider: bool = False,
    max_slope: float = SLOPE,
) -> np.ndarray:
    """Redraw robots `ids`, all but their joint damping, and return their ground slopes.

    `strength` (robots,) is 1 for the published ranges and 0 for the drawing. `payload` (robots, 2)
    is the mass in each hand. A slope is the quaternion from the floor's frame to the level.
    `wider` goes beyond the published ranges in friction and in the torso's centre of mass.
    """
    model = batch.model
    own = model.body_rootid == model.body("base").id  # a scene's bodies stay as they are

    def spread(share: float, *shape: int) -> np.ndarray:
        return (rng.uniform(-share, share, (*shape[::-1], len(ids))) * strength).T

    mass = model.body_mass * (1 + spread(0.25, model.nbody) * own)
    centre = model.body_ipos * (1 + spread(0.05, model.nbody, 3) * own[:, None])
    centre[:, model.body("base").id] += spread(0.015 * wider, 3)
    inertia = np.tile(model.body_inertia, (len(ids), 1, 1))
    for side, load in zip(digit.SIDES, payload.T, strict=True):
        hand = model.site(f"{side}_hand")
        forearm = hand.bodyid[0]
        lever, share = hand.pos - centre[:, forearm], load / (mass[:, forearm] + load)
        across = model.body_inertia[forearm] > model.body_inertia[forearm].min()
        inertia[:, forearm] += np.outer(mass[:, forearm] * share * (lever**2).sum(axis=1), across)
        centre[:, forearm] += lever * share[:, None]
        mass[:, forearm] += load
    batch.expand("body_mass")[ids] = mass
    batch.expand("body_ipos")[ids] = centre
    batch.expand("body_inertia")[ids] = inertia
    springs = spread(0.1, model.njnt) * own[model.jnt_bodyid]
    batch.expand("jnt_stiffness")[ids] = model.jnt_stiffness * (1 + springs)
    batch.expand("pair_friction")[ids] = model.pair_friction * (
        1 + spread(0.3 if wider else 0.2, 1, 1)
    )
    slope = spread(max_slope, 2)
    down = np.column_stack([slope, -np.sqrt(1 - (slope**2).sum(axis=1))])
    batch.expand("opt.gravity")[ids] = np.linalg.norm(model.opt.gravity) * down
    batch.set_const(ids)
    turns = np.column_stack([np.ones(len(ids)), slope[:, ::-1] * (-0.5, 0.5), np.zeros(len(ids))])
    return turns / np.linalg.norm(turns, axis=1, keepdims=True)
