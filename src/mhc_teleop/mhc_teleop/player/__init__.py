"""Plays one clip in simulation."""
