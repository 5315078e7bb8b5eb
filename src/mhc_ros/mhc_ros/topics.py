"""Topic and service names. They are relative, so that a namespace can hold a whole stack."""

import re

from mhc_core.errors import MhcError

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

_WORD = "[A-Za-z_][A-Za-z0-9_]*"
NAME = f"/?{_WORD}(/{_WORD})*"


def check_namespace(namespace: str) -> None:
    if not re.fullmatch(f"/?|{NAME}", namespace):
        raise MhcError(f"namespace is {namespace!r}; valid: a ROS name, such as digit1")
