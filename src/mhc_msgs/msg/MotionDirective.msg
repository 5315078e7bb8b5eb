# The parts of a motion that one source cares about. Send it reliably.
# It replaces the source's last message. With no names it withdraws the source.

string[] names      # pose fields, in any order; the rest are left to the robot
float32[] values    # frames x names, row by row
uint8[] mask        # empty, or one for each value: 0 leaves that value to the robot
float32 frame_rate  # Hz; 0 means 50
bool loop           # runs while the message is repeated at least once a second
string source
uint8 priority      # where sources give the same field, the higher wins
