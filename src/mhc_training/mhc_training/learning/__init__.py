"""Recurrent PPO: collecting experience, learning from it, and doing so on every core."""
