"""Measures a policy, and reports the result."""
