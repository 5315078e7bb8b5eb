"""Drives the robot of a running stack. Start `mhc up` first."""

from mhc_controller.ros.client import RosClient

with RosClient() as digit:
    walking = digit.hold(vx=0.4, turn_rate=0.2)  # until it is cancelled
    digit.reach(left=(0.4, 0.25, 0.3), seconds=2).wait()  # while it walks
    walking.cancel()
    digit.hold(1, height=0.85).wait()
    print("The base is at", digit.status.state.position)
