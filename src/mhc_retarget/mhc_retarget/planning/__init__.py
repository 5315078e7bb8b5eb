"""From a human or keyframes to goals for Digit: footsteps, balance, and a path for each arm."""
