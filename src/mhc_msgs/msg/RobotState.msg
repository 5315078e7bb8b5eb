# What the robot measures, 50 times a second.

uint8 IDLE=0         # the robot's own controller holds it up
uint8 ENGAGING=1
uint8 ENGAGED=2
uint8 DISENGAGING=3  # coming to a stand, to be handed back
uint8 STOPPED=4      # every motor is damped

std_msgs/Header header
uint64 sequence  # counts up from a random start
uint8 mode
string reason    # why it is in that mode
bool hardware    # true from the bridge

# Left then right: hip_roll, hip_yaw, hip_pitch, knee, toe_a, toe_b,
# shoulder_roll, shoulder_pitch, shoulder_yaw, elbow.
float32[20] motor_position
float32[20] motor_velocity
# Left then right: shin, tarsus, heel_spring, toe_pitch, toe_roll.
float32[10] joint_position
float32[10] joint_velocity
float32[4] orientation       # base to world: w, x, y, z
float32[3] angular_velocity  # in the base frame
float32[3] position          # of the base in the world; an estimate that the policy does not see

string alarm  # empty, or what a person must act on now, such as a stop that was not confirmed
