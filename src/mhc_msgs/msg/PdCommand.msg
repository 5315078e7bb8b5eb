# Each motor applies kp * (setpoint - angle) - kd * velocity.

uint64 answers   # the sequence number of the RobotState that this was computed from
string[] names   # all 20 motors, in any order
float32[] setpoint
float32[] kp
float32[] kd
