from mhc_ros.one_robot import OneRobot


def test_a_recording_is_ignored_whether_of_this_run_or_of_another():
    robot = OneRobot()
    for step in range(100):
        assert robot.admits(5000 + step, step / 50)
        assert not any(robot.admits(start + step, step / 50) for start in (4990, 5000, 10**12))


def test_a_restarted_robot_is_followed_once_the_old_one_is_silent():
    robot = OneRobot()
    heard = [(5000, 0), (5003, 0.1), (7, 0.5), (8, 0.7), (5004, 0.8), (9, 0.9)]
    assert [robot.admits(*one) for one in heard] == [True, True, False, True, False, True]
