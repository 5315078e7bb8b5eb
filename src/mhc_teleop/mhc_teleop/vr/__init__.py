"""Teleoperation from a VR headset."""
