"""Digit in MuJoCo: the models, the simulator node and the browser console."""
