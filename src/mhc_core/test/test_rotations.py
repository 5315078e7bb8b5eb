import numpy as np
import pytest
from transforms3d import euler, quaternions

from mhc_core import rotations

ATTITUDES = np.random.default_rng(0).uniform((-3, -1.5, -3), (3, 1.5, 3), (4, 5, 3))
MATRICES = np.apply_along_axis(lambda angles: euler.euler2mat(*angles), -1, ATTITUDES)
QUATERNIONS = np.apply_along_axis(lambda angles: euler.euler2quat(*angles), -1, ATTITUDES)


@pytest.mark.parametrize("batch", [(0, 0), 1, slice(None)])
def test_every_conversion_agrees_with_transforms3d_in_any_batch(batch):
    attitude, matrix, quaternion = ATTITUDES[batch], MATRICES[batch], QUATERNIONS[batch]
    assert rotations.attitude_matrix(attitude) == pytest.approx(matrix)
    assert rotations.attitude_quaternion(attitude) == pytest.approx(quaternion)
    assert rotations.matrix_attitude(matrix) == pytest.approx(attitude)
    assert abs((rotations.matrix_quaternion(matrix) * quaternion).sum(-1)) == pytest.approx(1)
    assert rotations.quaternion_attitude(quaternion) == pytest.approx(attitude)
    assert rotations.quaternion_matrix(-3 * quaternion) == pytest.approx(matrix)
    assert np.cos(rotations.tilt(quaternion)) == pytest.approx(matrix[..., 2, 2])


def test_a_product_of_quaternions_is_the_product_of_their_matrices():
    product = rotations.multiply(QUATERNIONS, QUATERNIONS[0, 0])
    assert rotations.quaternion_matrix(product) == pytest.approx(MATRICES @ MATRICES[0, 0])


def test_a_rotation_vector_turns_about_itself_by_its_length():
    turns = rotations.vector_quaternion([(0, 0, 0), (0.6, 0, 0.8)])
    assert turns == pytest.approx(np.array([(1, 0, 0, 0), quaternions.axangle2quat((3, 0, 4), 1)]))


@pytest.mark.parametrize("end", [(0, 2, 0), (1, 2, 2), (-1, -2, -2)])
def test_the_least_turn_takes_one_direction_to_another(end):
    start = np.array([1.0, 2, 2])
    turned = rotations.quaternion_matrix(rotations.between(start, end)) @ start
    assert turned / 3 == pytest.approx(end / np.linalg.norm(end))


def test_slerp_turns_evenly_the_shorter_way_round():
    start, end = rotations.attitude_quaternion([(0, 0, 3), (0, 0, -3)])
    yaws = rotations.quaternion_attitude(rotations.slerp(start, 2 * end, [0, 0.25, 1]))[:, 2]
    assert yaws == pytest.approx([3, 3 + (np.pi - 3) / 2, -3])


def test_angles_wrap_to_half_a_turn_either_way():
    assert rotations.wrap([0.1, 7, -4]) == pytest.approx([0.1, 7 - 2 * np.pi, 2 * np.pi - 4])
