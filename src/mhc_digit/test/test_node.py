"""The bridge node on the emulator, over real rclpy."""

import signal
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

pytest.importorskip("rclpy")
from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from ros_helpers import await_mode, engage, press


@pytest.fixture
def hardware(spawn, emulator, digit):
    """The real robot's nodes, each in our hands, on the emulator."""
    endpoint = emulator.endpoint
    commands = Stack("digit", endpoint.address, endpoint.library, headless=True).commands()
    for port in ("send_port", "listen_port", "json_port"):
        commands["bridge"] += ["-p", f"{port}:={getattr(endpoint, port)}"]
    # In a session of its own, a node gets its own share of a busy machine.
    nodes = {name: spawn("setsid", *commands[name]) for name in ("bridge", "controller", "teleop")}
    await_mode(digit, Mode.IDLE)
    digit.sleep(1)
    return nodes


def test_nodes_keep_off_shared_memory_and_listen_on_loopback(hardware, digit, eventually):
    for name, node in hardware.items():
        eventually(lambda name=name: name in digit.node.get_node_names())
        process = psutil.Process(node.pid)
        assert not [part.path for part in process.memory_maps() if "/shm/fastrtps" in part.path]
        # Higher ports are the system's, for sockets that only send.
        listening = {s.laddr.ip for s in process.net_connections("udp") if s.laddr.port < 32768}
        assert listening == {"127.0.0.1"}
        assert process.rlimit(psutil.RLIMIT_FSIZE) == psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
        assert "SHM" not in node.output()


def test_only_a_live_operator_engages_and_only_when_alone(
    hardware, emulator, digit, spawn, eventually
):
    replayed = partial(press, digit, (), (9,), (9, 6), age=60)
    eventually(lambda: "old stamp" in hardware["teleop"].output(), pause=replayed)
    assert emulator.modes() == []
    rival = spawn(*Stack().commands()["simulator"])
    eventually(lambda: digit.node.count_publishers("digit/state") == 2)
    time.sleep(1)
    with suppress(MhcError):  # both offer the service, and either may answer first
        digit.request("engage")
    eventually(lambda: "refused to engage: two robots" in hardware["bridge"].output())
    rival.terminate()
    rival.wait()
    digit.sleep(1)
    press(digit, (), (9,), (9, 6))
    await_mode(digit, Mode.ENGAGED)
    digit.play("wave").wait()
    press(digit, (), (1,))
    await_mode(digit, Mode.STOPPED)
    assert emulator.modes() == [("low-level-api", "request"), ("damping", "request")]


@pytest.mark.parametrize("victim", ["everything", "bridge", "controller", "loop"])
def test_the_robot_is_handed_back_however_the_stack_ends(
    hardware, emulator, digit, eventually, victim
):
    engage(digit)
    digit.hold(vx=0.3)
    digit.sleep(1)
    bridge = hardware["bridge"]
    processes = hardware | {"loop": (loop := psutil.Process(bridge.pid).children()[0])}
    if victim == "everything":  # as Ctrl-C under a launcher, or a service manager, does
        for process in processes.values():
            process.send_signal(signal.SIGINT)
    else:
        processes[victim].kill()
    eventually(lambda: len(emulator.modes()) == 2)
    time.sleep(0.5)
    assert emulator.modes()[1] == ("locomotion", "watchdog" if victim == "loop" else "request")
    assert not emulator.log()["has_fallen"]
    if victim != "controller":
        assert bridge.wait(10) == {"everything": 0, "bridge": -9, "loop": 1}[victim]
        eventually(lambda: not loop.is_running() or loop.status() == "zombie")
    said = {"everything": "leaving the robot idle: disengaged", "loop": "left to its watchdog"}
    assert said.get(victim, "") in bridge.output()


def test_a_refused_stop_reaches_the_caller_and_the_exit_status(hardware, emulator, digit):
    emulator.tell("request-privilege", privilege="change-action-command", priority=9)
    with pytest.raises(MhcError, match=r"NOT confirmed \(another client has the privilege"):
        digit.request("stop")
    digit.sleep(0.1)
    assert digit.status.state.mode == Mode.IDLE and "NOT confirmed" in digit.status.state.alarm
    hardware["bridge"].terminate()
    assert hardware["bridge"].wait(10) == 1 and emulator.modes() == []
    assert "mhc: the emergency stop is NOT confirmed" in hardware["bridge"].output()


def test_a_second_controller_ends_the_engagement(hardware, emulator, digit, spawn, eventually):
    engage(digit)
    spawn(*Stack().commands()["controller"])
    eventually(lambda: len(emulator.modes()) == 2)
    assert emulator.modes()[1] == ("locomotion", "request")
    eventually(lambda: digit.node.count_publishers("digit/command") == 2)
    time.sleep(1)
    with pytest.raises(MhcError, match="two controllers"):
        digit.request("engage")
