"""The benchmarks that need ROS."""
