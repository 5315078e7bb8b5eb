"""From goals to joint angles: inverse kinematics on Drake, frame by frame."""
