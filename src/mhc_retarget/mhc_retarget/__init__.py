"""Turns human motion into clips that Digit can follow."""
