"""Worlds around the robot: a plain floor, or a user's own MJCF scene."""
