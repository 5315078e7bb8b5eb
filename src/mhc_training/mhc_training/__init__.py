"""Trains the whole-body policy with recurrent PPO."""
