"""A source of your own: a plain ROS node that swings an elbow. Start `mhc up` first.

When a source goes silent, the controller drops it after half a second.
"""

import math
import time

import rclpy

from mhc_msgs.msg import MotionDirective

rclpy.init()
node = rclpy.create_node("swing")
directives = node.create_publisher(MotionDirective, "mhc/directive", 10)
while not directives.get_subscription_count():
    time.sleep(0.1)

for step in range(100):
    angle = 0.6 * math.sin(step / 10)
    directives.publish(MotionDirective(names=["left_elbow"], values=[angle], source="swing"))
    time.sleep(0.02)
rclpy.shutdown()
