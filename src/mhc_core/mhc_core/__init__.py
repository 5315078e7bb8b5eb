"""What every MHC package shares and what needs no ROS."""
