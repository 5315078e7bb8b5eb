"""Rotations, in the project's conventions.

A quaternion is w, x, y, z. An attitude is roll, pitch and yaw, as in Rz(yaw) Ry(pitch) Rx(roll).
Every function takes any number of leading batch axes. What a control or training step calls is
written out for whole arrays; the rest hands one rotation at a time to transforms3d.
"""

import numpy as np
from numpy.typing import ArrayLike
from transforms3d import euler, quaternions

X, Y, Z = range(3)

_euler_matrix = np.vectorize(lambda a: euler.euler2mat(*a, "rxyz"), signature="(3)->(3,3)")
_matrix_attitude = np.vectorize(lambda m: np.array(euler.mat2euler(m)), signature="(3,3)->(3)")
_matrix_quaternion = np.vectorize(quaternions.mat2quat, signature="(3,3)->(4)")


def _parts(values: ArrayLike) -> np.ndarray:
    return np.moveaxis(np.asarray(values), -1, 0)


def wrap(angle: ArrayLike) -> np.ndarray:
    """The same angle between -pi and pi."""
    return np.asarray((np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi)


def spin(axis: int, angle: np.ndarray | float) -> np.ndarray:
    """Matrices that turn about `X`, `Y` or `Z`."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., i, i] = matrix[..., j, j] = np.cos(angle)
    matrix[..., j, i] = np.sin(angle)
    matrix[..., i, j] = -matrix[..., j, i]
    return matrix


def euler_matrix(degrees: ArrayLike) -> np.ndarray:
    """About x, then the new y, then the new z, as the robot's description gives them."""
    return np.asarray(_euler_matrix(np.radians(degrees)))


def attitude_matrix(attitude: ArrayLike) -> np.ndarray:
    roll, pitch, yaw = _parts(attitude)
    return spin(Z, yaw) @ spin(Y, pitch) @ spin(X, roll)


def attitude_quaternion(attitude: ArrayLike) -> np.ndarray:
    roll, pitch, yaw = (
        vector_quaternion(angle[..., None] * axis)
        for angle, axis in zip(_parts(attitude), np.eye(3), strict=True)
    )
    return multiply(yaw, multiply(pitch, roll))


def matrix_attitude(matrix: ArrayLike) -> np.ndarray:
    return np.asarray(_matrix_attitude(matrix))


def matrix_quaternion(matrix: ArrayLike) -> np.ndarray:
    return np.asarray(_matrix_quaternion(matrix))


def quaternion_attitude(quaternion: ArrayLike) -> np.ndarray:
    """The quaternion must have unit length."""
    w, x, y, z = _parts(quaternion)
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - x * z), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.stack([roll, pitch, yaw], axis=-1)


def quaternion_matrix(quaternion: ArrayLike) -> np.ndarray:
    """The quaternion may have any length. One of all zeros, an unset message's, does not turn."""
    w, x, y, z = _parts(quaternion)
    scale = 2 / np.maximum(w * w + x * x + y * y + z * z, 1e-30)
    sx, sy, sz = x * scale, y * scale, z * scale
    rows = [
        [1 - (y * sy + z * sz), x * sy - w * sz, x * sz + w * sy],
        [x * sy + w * sz, 1 - (x * sx + z * sz), y * sz - w * sx],
        [x * sz - w * sy, y * sz + w * sx, 1 - (x * sx + y * sy)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def vector_quaternion(vector: ArrayLike) -> np.ndarray:
    """From a rotation vector: its axis times its angle."""
    half = np.linalg.norm(vector, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), np.sinc(half / np.pi) / 2 * vector], axis=-1)


def multiply(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The quaternion whose matrix is `first`'s times `second`'s."""
    return np.moveaxis(quaternions.qmult(_parts(first), _parts(second)), 0, -1)


def between(start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """The quaternion of the least turn from one direction to another."""
    start, end = (way / np.linalg.norm(way, axis=-1, keepdims=True) for way in (start, end))
    w = 1 + np.sum(np.multiply(start, end), axis=-1, keepdims=True)
    across = np.cross(start, np.eye(3)[np.abs(start).argmin(axis=-1)])  # for opposite directions
    turn = np.concatenate([w, np.where(w > 1e-12, np.cross(start, end), across)], axis=-1)
    return np.asarray(turn / np.linalg.norm(turn, axis=-1, keepdims=True))


def slerp(start: ArrayLike, end: ArrayLike, share: ArrayLike) -> np.ndarray:
    """The quaternion that is `share` of the way from one to another, the shorter way round."""
    start, end = (turn / np.linalg.norm(turn, axis=-1, keepdims=True) for turn in (start, end))
    cosine = np.sum(np.multiply(start, end), axis=-1, keepdims=True)
    angle, done = np.arccos(np.abs(cosine).clip(max=1)) / np.pi, np.asarray(share)[..., None]
    early, late = (part * np.sinc(part * angle) / np.sinc(angle) for part in (1 - done, done))
    return np.asarray(early * start + np.where(cosine < 0, -late, late) * end)


def tilt(quaternion: ArrayLike) -> np.ndarray:
    """The angle between the turned z axis and the vertical."""
    values = np.asarray(quaternion)
    return np.asarray(
        np.arccos(np.maximum(1 - 2 * (values[..., 1] ** 2 + values[..., 2] ** 2), -1))
    )
