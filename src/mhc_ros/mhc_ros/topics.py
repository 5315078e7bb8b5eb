"""Topic and service names. They are relative, so that a namespace can hold a whole stack."""

DIRECTIVE = "mhc/directive"
STATUS = "mhc/status"
STATE = "digit/state"
COMMAND = "digit/command"
VR = "vr/"  # followed by head, left_hand, right_hand or joy
PUSH = "sim/push"
SCENE = "sim/scene"
TRIGGERS = {
    "engage": "mhc/engage",
    "disengage": "mhc/disengage",
    "stop": "mhc/stop",
    "reset": "sim/reset",
}

# As REP 105 and REP 120 name them.
ODOM_FRAME, BASE_FRAME, FOOTPRINT_FRAME = "odom", "base_link", "base_footprint"
