# What the controller made of one state.

RobotState state
float32[46] target  # as the policy got it: merged, clamped and blended, in pose order
uint8[46] mask
string[] sources
