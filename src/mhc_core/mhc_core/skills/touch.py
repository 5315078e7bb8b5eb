"""The force on the hands, from the torque that the controller asks of the arms."""

import numpy as np

from mhc_core import digit
from mhc_core.robot import arm_ik
from mhc_core.skills.body import MIRROR, Body, as_left_arms

_LINKS = [digit.LINKS[f"left_{name}"] for name in digit.ARM]
_CENTRES = np.array([(*link.centre, 1) for link in _LINKS])
# For each link, its weight at each of the joints that carry it.
_WEIGHTS = digit.GRAVITY * np.array([[link.mass] for link in _LINKS]) * np.tri(len(_LINKS))
_SHORTEST_LEVER = 0.05  # m; along a straight arm the motors feel nothing


def forces(body: Body, tip: digit.Vector) -> np.ndarray:
    """(2, 3): what each hand exerts at `tip`, in the base frame. Friction hides about 5 N."""
    links, up = body.arms, body.rotation[2] * MIRROR
    centres = np.einsum("slij,lj->sli", links[..., :3, :], _CENTRES)
    own = np.einsum("slij,si,lj->sj", arm_ik.slopes(links[:, None], centres), up, _WEIGHTS)
    moves = arm_ik.slopes(links, arm_ik.tip_of(links, tip))
    gram = moves @ moves.swapaxes(1, 2) + _SHORTEST_LEVER**2 * np.eye(3)
    spare = as_left_arms(body.status.torque) - own
    return np.asarray(np.linalg.solve(gram, moves @ spare[..., None])[..., 0] * MIRROR)
