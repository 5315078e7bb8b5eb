"""The published controller: its network and its rewards."""
