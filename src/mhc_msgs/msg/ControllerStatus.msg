# What the controller made of one state.

RobotState state
float32[46] target  # as the policy got it: merged, clamped and blended, in pose order
uint8[46] mask
string[] sources
uint8[46] limited   # 1 where a limit or the self-collision guard is changing what was asked for
string[] refused    # sources whose directive was refused in the last second
string[] reasons    # why, one for each of them
float32[20] torque  # what the command asks of each motor, N m
float32[6] posture_range  # the lowest roll, pitch and height that are let through, then the highest
