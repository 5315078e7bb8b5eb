"""A run on disk: its checkpoint, its curves and the policy file that it leaves."""
