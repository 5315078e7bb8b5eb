"""`mhc up`, and the verbs that talk to a running stack, a bag or a robot."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import tyro

from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY

Storage = Literal["mcap", "sqlite3"]

_DEFAULT = Stack()


def _has_ros() -> bool:
    return bool(find_spec("rclpy") and find_spec("mhc_msgs"))


def _use_ros(network: bool) -> None:
    if not _has_ros():
        raise MhcError("this needs ROS 2 and mhc_msgs, and they are not installed or not sourced")
    os.environ.update(Stack(network=network).environment())


def up(stack: Annotated[Stack, tyro.conf.arg(name="")] = _DEFAULT) -> int:
    """Start the stack: in simulation, unless you name a robot."""
    stack.check()
    if _has_ros() or stack.robot != "sim" or stack.vr or stack.mocap or stack.params:
        from mhc_controller.processes import run_stack

        _use_ros(stack.network)
        return run_stack(stack)
    # By name, because the simulator's package depends on this one.
    return int(import_module("mhc_sim.standalone").run(stack))


def call(verb: Literal["engage", "disengage", "stop", "reset"], /, network: bool = False) -> None:
    """Engage, disengage, stop or reset the robot of a running stack.

    Args:
        verb: The service to call.
        network: Let ROS reach other hosts.
    """
    _use_ros(network)
    from mhc_controller.ros.client import RosClient
    from mhc_controller.ros.transport import udp_only

    with udp_only():
        client = RosClient(await_controller=False)
    with client:
        client.request(verb)


def check(
    address: str,
    library: str,
    policy: Path | None = None,
    ports: tuple[int, int, int] = (25500, 25501, 8080),
) -> int:
    """Test the bridge's assumptions on a standing robot. Nothing moves.

    Args:
        address: The robot's IPv4 address.
        library: Your build of Agility's low-level library.
        policy: The policy whose gains to check; the shipped one by default.
        ports: The port to send to, the port to listen on, and the websocket's.
    """
    from mhc_controller.bridge.check import check_robot
    from mhc_controller.bridge.llapi import Endpoint
    from mhc_core.policy import Policy

    findings = check_robot(Endpoint(address, library, *ports), Policy(policy or SHIPPED_POLICY))
    for passed, text in findings:
        print("ok  " if passed else "FAIL", text)
    return int(not all(passed for passed, _ in findings))


def bag(clip: str, /, out: Path, storage: Storage = "mcap") -> None:
    """Write a clip as a rosbag2 of directives.

    Args:
        clip: A clip file, or the name of a shipped clip.
        out: A new folder for the bag.
        storage: The bag's file format.
    """
    from mhc_controller.bags import write_clip
    from mhc_core.clip import find_clip, load_clip

    write_clip(load_clip(find_clip(clip)), out, storage)


def replay(bag: Path, /, loop: bool = False, network: bool = False) -> None:
    """Play a bag's input topics into a running stack.

    Args:
        bag: A rosbag2 folder.
        loop: Start again at the end, until Ctrl-C.
        network: Let ROS reach other hosts.
    """
    _use_ros(network)
    from mhc_controller.ros.node import serve
    from mhc_controller.ros.recording import Replayer

    serve(lambda: Replayer(bag, loop))


def record(out: Path, seconds: float = 0, storage: Storage = "mcap", network: bool = False) -> None:
    """Record the directives and the tracking of a running stack.

    Args:
        out: A new folder for the bag.
        seconds: How long; 0 records until Ctrl-C.
        storage: The bag's file format.
        network: Let ROS reach other hosts.
    """
    _use_ros(network)
    from mhc_controller.ros.node import serve
    from mhc_controller.ros.recording import Recorder

    serve(lambda: Recorder(out, storage, seconds))


def plot(bag: Path, /, out: Path) -> None:
    """Plot how well a recorded run was followed.

    Args:
        bag: A rosbag2 folder that holds mhc/status.
        out: The .png, .svg or .pdf file to write.
    """
    from mhc_controller.bags import read_statuses
    from mhc_controller.plot import plot_tracking
    from mhc_core.tracking import Trace

    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise MhcError(f"{out}: a plot's name ends in .png, .svg or .pdf")
    if len(statuses := read_statuses(bag)) < 3:
        raise MhcError(f"{bag} holds no run: was the stack up while it was recorded?")
    trace = Trace.of(statuses)
    plot_tracking(trace, out)
    print(trace.summary())
