"""`mhc up` and `mhc call`."""

from pathlib import Path
from typing import Annotated, Literal

import tyro

from mhc_controller.stack import Stack
from mhc_core.files import SHIPPED_POLICY, require_file
from mhc_ros.environment import has_ros, use_ros

_DEFAULT = Stack()


def up(stack: Annotated[Stack, tyro.conf.arg(name="")] = _DEFAULT) -> int:
    """Start the stack: in simulation, unless you name a robot."""
    for path in filter(None, (stack.library, stack.scene, stack.params, stack.mocap)):
        require_file(Path(path))
    stack.check()
    if stack.policy:  # before a bridge connects to its robot
        from mhc_core.control.policy import Policy

        Policy(stack.policy)
    if has_ros() or stack.needs_ros:
        from mhc_controller.processes import run_stack

        use_ros(stack.network)
        return run_stack(stack)
    from mhc_teleop.console.standalone import run

    port = None if stack.headless else stack.port
    policy, scene = Path(stack.policy or SHIPPED_POLICY), Path(stack.scene) if stack.scene else None
    return run(policy, port, stack.tour, stack.seconds, scene=scene, start=stack.start)


def call(
    verb: Literal["engage", "disengage", "stop", "reset"],
    /,
    namespace: str = "",
    network: bool = False,
) -> None:
    """Engage, disengage, stop or reset the robot of a running stack.

    Args:
        verb: The service to call.
        namespace: The stack's ROS namespace.
        network: Let ROS reach other hosts.
    """
    use_ros(network)
    from mhc_controller.ros.client import RosClient
    from mhc_ros.transport import udp_only

    with udp_only():
        client = RosClient(namespace, await_controller=False, network=network)
    with client:
        client.request(verb)
