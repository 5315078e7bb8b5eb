"""The left leg's kinematics and statics, as sums of sines.

A leg's *posture* is hip roll, hip yaw, hip pitch and knee, then the base's roll and pitch. The
ankle's position is exactly a short Fourier series in those six angles, so one sine between two
matrix products gives it. Ankles are relative to the base, in the heading frame.
"""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from mhc_core import digit, rotations
from mhc_core.robot import kinematics
from mhc_training.agents.prior.sides import other
from mhc_training.agents.tensors import constant, join

_ZERO = kinematics.link_frames({})
_SOLE = kinematics.site_frame(_ZERO, "left_sole")
ANKLE_HEIGHT = float((_ZERO["left_toe_roll"].position - _SOLE.position) @ _SOLE.rotation[:, 2])
_LEVER = _ZERO["left_toe_roll"].rotation[:, 2] @ _SOLE.rotation[:, 0]  # sole roll for toe roll
MIRROR = constant([1, -1, 1])


def _exact_ankle(postures: np.ndarray) -> np.ndarray:
    names = [f"left_{name}" for name in digit.LEG[:4]]
    angles = dict(zip(names, postures.T, strict=False)) | {"left_tarsus": -postures[:, 3]}
    tilt = rotations.attitude_matrix(np.pad(postures[:, 4:], ((0, 0), (0, 1))))
    frames = kinematics.link_frames(angles, kinematics.Frame(np.zeros(3), tilt))
    return frames["left_toe_roll"].position


def _series() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frequencies, phases and amplitudes. No angle appears more than once in a term."""
    grid = np.array(list(product((0, 1, -1), repeat=6)))
    spectrum = np.exp(-2j * np.pi / 3 * grid @ grid.T) @ _exact_ankle(2 * np.pi / 3 * grid)
    order = grid @ 3 ** np.arange(6)  # its sign tells a frequency from its opposite
    spectrum *= np.where(order == 0, 1, 2)[:, None] / len(grid)
    kept = (order >= 0) & (np.abs(spectrum).max(axis=1) > 3e-4)
    phases = np.repeat([np.pi / 2, 0], kept.sum())
    return np.tile(grid[kept].T, 2), phases, np.vstack([spectrum[kept].real, -spectrum[kept].imag])


def _levelling() -> tuple[np.ndarray, np.ndarray]:
    """The linear map from a posture to the toe motor angles that keep the sole level."""
    splay = np.radians(digit.LINKS["left_hip_roll"].euler[0])
    pitch_and_roll = np.array([[0, 0, 1, 0, 0, 1], [1, 0, 0, 0, -1, 0] / _LEVER])
    to_motors = np.linalg.inv(digit.TOE_FROM_MOTORS)
    return to_motors @ pitch_and_roll, to_motors @ [
        np.arcsin(_SOLE.rotation[0, 2]),
        -splay / _LEVER,
    ]


_FREQUENCIES, _PHASES, _AMPLITUDES = _series()
_TOES, _TOES_AT_ZERO = _levelling()
_WAVES, _SHIFTS, _ANKLE = constant(_FREQUENCIES), constant(_PHASES), constant(_AMPLITUDES)
_LEVEL, _LEVEL_AT_ZERO = constant(_TOES.T), constant(_TOES_AT_ZERO)

# The centre of mass is close to a fixed point of the torso plus a share of each ankle.
_ANKLE_SHARE = 0.07
_STAND = kinematics.link_frames(kinematics.joint_angles(digit.STAND))
_ANKLES = _STAND["left_toe_roll"].position + _STAND["right_toe_roll"].position
_MASS_X, _, _MASS_Z = kinematics.centre_of_mass(_STAND) - _ANKLE_SHARE * _ANKLES
_MASS_LEAN = np.array([[0, -_MASS_Z, 0], [_MASS_Z, 0, -_MASS_X]])
_MASS_POINT = constant([_MASS_X, 0, _MASS_Z])
_TO_MASS = constant(
    np.vstack([_ANKLE_SHARE * np.eye(3), _ANKLE_SHARE * np.diag([1, -1, 1]), _MASS_LEAN])
)
_TO_AIM = torch.vstack([_TO_MASS - torch.eye(8, 3), torch.eye(2, 3), -torch.eye(2, 3)])
_BALANCE_SHIFT = constant(np.vstack([_MASS_LEAN[:, :2], np.eye(2)]) / (1 - 2 * _ANKLE_SHARE))
_BALANCE = _MASS_POINT[:2] / (1 - 2 * _ANKLE_SHARE)
_WEIGHT = digit.MASS * digit.GRAVITY
HANGING = 0.06  # the share of the weight that hangs from a knee


def waves(posture: Tensor) -> Tensor:
    return (posture @ _WAVES + _SHIFTS).sin()


def ankle(waves: Tensor) -> Tensor:
    return waves @ _ANKLE


def level_toes(posture: Tensor) -> Tensor:
    return posture @ _LEVEL + _LEVEL_AT_ZERO


def mass_centre(ankles: Tensor, tilt: Tensor) -> Tensor:
    """To first order in the tilt. How far the true one is from it in x and y is the payload."""
    return join(ankles, other(ankles), tilt) @ _TO_MASS + _MASS_POINT


def balance_point(tilt: Tensor, payload: Tensor) -> Tensor:
    """The x and y of the centre of mass when the feet are under it."""
    return join(tilt, payload) @ _BALANCE_SHIFT + _BALANCE


def aim_at_mass(ankles: Tensor, tilt: Tensor, payload: Tensor, pressure: Tensor) -> Tensor:
    """The ground force, in body weights, with which this leg alone would hold the robot up.

    It points from the centre of `pressure` at the centre of mass, so as not to tip the torso.
    """
    aim = join(ankles, other(ankles), tilt, payload, pressure) @ _TO_AIM + _MASS_POINT
    return aim / aim[..., 2:].clamp(min=0.3)


class Servo:
    """Turns what a leg should do into changes of its six setpoints.

    The demands are changes of the foot's x, y, hip yaw and lift, and of the base's roll, pitch and
    height, and then a ground force with its moments. The matrix for that varies with the posture,
    and is fitted to the same waves. A servo closes its error whatever its gain, so a fit is enough.
    """

    def __init__(self, kp: np.ndarray) -> None:
        low, high = np.array([-0.2, -0.6, -0.9, -1.1, -0.4, -0.4]), [0.8, 0.6, 1.1, 0.7, 0.4, 1.1]
        postures = np.random.RandomState(0).uniform(low, high, (1500, 6))
        bearings = postures @ _FREQUENCIES + _PHASES
        slopes = np.einsum("nw,aw,wx->nxa", np.cos(bearings), _FREQUENCIES, _AMPLITUDES)
        changes = np.zeros((len(postures), 6, 7))  # of the posture, for each kinematic demand
        changes[:, [1, 4, 5], [2, 4, 5]] = 1
        travel = np.zeros((3, 7))  # of the ankle, likewise
        travel[[0, 1, 2, 2], [0, 1, 3, 6]] = 1, 1, 1, -1
        moving = slopes[..., [0, 2, 3]]
        damped = moving.swapaxes(1, 2) @ moving + 1e-3 * np.eye(3)
        changes[:, [0, 2, 3]] = np.linalg.solve(
            damped, moving.swapaxes(1, 2) @ (travel - slopes @ changes)
        )
        matrix = np.zeros((len(postures), 6, 12))
        matrix[:, :4, :7], matrix[:, 4:, :7] = changes[:, :4], _TOES @ changes
        matrix[:, :4, 7:10] = -slopes[..., :4].swapaxes(1, 2)
        matrix[:, 2, 10], matrix[:, 4:, 10] = 1, -digit.TOE_FROM_MOTORS[0]  # they pitch the sole
        matrix[:, 0, 11], matrix[:, 4:, 11] = 1, -_LEVER * digit.TOE_FROM_MOTORS[1]  # and roll it
        matrix[..., 7:] *= _WEIGHT / kp[:6, None]
        basis = np.sin(bearings)
        gram = basis.T @ basis + 1e-3 * np.eye(basis.shape[1])
        self._fit = constant(np.linalg.solve(gram, basis.T @ matrix.reshape(len(basis), -1)))

    def __call__(self, waves: Tensor, demands: Tensor) -> Tensor:
        return ((waves @ self._fit).reshape(-1, 2, 6, 12) * demands[:, :, None]).sum(-1)
