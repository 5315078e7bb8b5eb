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
_FRICTION, _DAMPING = np.array([(link.joint.friction, link.joint.damping) for link in _LINKS]).T
_SLIDING_SPEED = 0.12  # rad/s, from which a joint's friction is known to oppose it
_TORQUE_DOUBT = 2.0  # N m


def _gauge(body: Body, tip: digit.Vector) -> np.ndarray:
    """(2, 3, 4): from the torques that are spare to the force."""
    moves = arm_ik.slopes(body.arms, arm_ik.tip_of(body.arms, tip))
    return np.linalg.solve(moves @ moves.swapaxes(1, 2) + _SHORTEST_LEVER**2 * np.eye(3), moves)


def forces(body: Body, tip: digit.Vector) -> np.ndarray:
    """(2, 3): what each hand exerts at `tip`, in the base frame."""
    links, up = body.arms, body.rotation[2] * MIRROR
    centres = np.einsum("slij,lj->sli", links[..., :3, :], _CENTRES)
    own = np.einsum("slij,si,lj->sj", arm_ik.slopes(links[:, None], centres), up, _WEIGHTS)
    speeds = as_left_arms(body.status.state.sensors["motor_velocity"])
    own += _FRICTION * np.tanh(speeds / _SLIDING_SPEED) + _DAMPING * speeds
    spare = as_left_arms(body.status.torque) - own
    return np.asarray((_gauge(body, tip) @ spare[..., None])[..., 0] * MIRROR)


def doubt(body: Body, tip: digit.Vector) -> float:
    """How wrong the upward force of both hands together may be, in N."""
    upwards = np.einsum("si,sij->sj", body.rotation[2] * MIRROR, _gauge(body, tip))
    return float(_TORQUE_DOUBT * np.linalg.norm(upwards, axis=1).sum())
