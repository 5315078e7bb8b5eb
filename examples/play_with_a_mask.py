"""Waves with the arms of a clip while the legs walk. It simulates in this process, without ROS."""

from mhc_core import pose
from mhc_sim.local import LocalClient

with LocalClient() as digit:
    digit.hold(vx=0.3)
    digit.play("wave", only=pose.ARMS).wait()  # the rest of the clip is masked out
    print(f"It walked {digit.status.state.position[0]:.1f} m while it waved")
