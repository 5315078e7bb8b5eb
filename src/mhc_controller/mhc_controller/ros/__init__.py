"""The Python API over ROS."""
