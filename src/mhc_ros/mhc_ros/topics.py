"""Topic and service names. They are relative, so that a namespace can hold a whole stack."""

DIRECTIVE = "mhc/directive"
STATUS = "mhc/status"
STATE = "digit/state"
COMMAND = "digit/command"
VR = "vr/"  # followed by head, left_hand, right_hand or joy
PUSH = "sim/push"
TRIGGERS = {
    "engage": "mhc/engage",
    "disengage": "mhc/disengage",
    "stop": "mhc/stop",
    "reset": "sim/reset",
}
