"""Driving with a gamepad or `cmd_vel`."""
