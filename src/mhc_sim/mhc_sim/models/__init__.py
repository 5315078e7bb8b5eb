"""Digit as MuJoCo models, with its drives and their variation."""
