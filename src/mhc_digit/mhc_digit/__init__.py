"""Agility's API from both ends: the bridge to a real Digit, and an emulator of one."""
