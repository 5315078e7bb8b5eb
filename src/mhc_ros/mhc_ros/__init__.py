"""What every node needs from ROS 2: messages, the node base, a connection, and bags."""
