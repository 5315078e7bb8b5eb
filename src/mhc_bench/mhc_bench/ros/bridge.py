"""The stack through the emulator."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
import psutil
from websockets.sync.client import connect

from mhc_bench.measure import Rows, at_both_sizes, megabytes
from mhc_controller.processes import Processes, stop_all
from mhc_controller.ros.client import RosClient
from mhc_controller.stack import Stack
from mhc_core import pose
from mhc_core.clip import gather_clips
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.robot import Mode
from mhc_core.tracking import Trace
from mhc_digit.bridge.websocket import PROTOCOL
from mhc_digit.emulator.process import emulated_endpoint


@contextmanager
def _engaged(
    robot: Literal["sim", "emulator"], *flags: str
) -> Iterator[tuple[RosClient, Processes, Callable[..., Any]]]:
    """A client, the stack's processes, and a call that reads the emulator's log or injects."""
    commands = Stack(robot, headless=True).commands()
    commands["controller"] += ["--log-level", "error", *flags]  # clamping is meant here
    port = emulated_endpoint().json_port
    if robot == "emulator":
        commands["bridge"] += ["-p", f"json_port:={port}"]
    processes = {name: subprocess.Popen(command) for name, command in commands.items()}

    def emulator(kind: str = "get-log", **fields: str) -> Any:
        address = f"ws://127.0.0.1:{port}"
        with connect(address, subprotocols=[PROTOCOL], proxy=None) as socket:
            socket.send(json.dumps([f"emulator-{kind}", fields]))
            return time.monotonic() if fields else json.loads(socket.recv())[1]

    try:
        with RosClient(timeout=60) as digit:
            digit.sleep(2)
            digit.request("engage")
            digit.sleep(2)  # the arms creep from Agility's stand to ours
            yield digit, processes, emulator
    finally:
        stop_all(processes)


def bridge_loop() -> Rows:
    def measure(seconds: int) -> str:
        with _engaged("emulator") as (digit, _, log):
            digit.hold(seconds, vx=0.4).wait()
            return f"{1e3 * log()['longest_gap']:.1f} ms"

    yield at_both_sizes("longest gap in the bridge's loop, 6 s", measure, 6)


def _follow(digit: RosClient) -> dict[str, float]:
    """A minute of walking and clips."""
    statuses = []
    for _ in range(2):
        for start in (
            lambda: digit.hold(6, vx=0.4, turn_rate=0.3),
            lambda: digit.play("wave"),
            lambda: digit.play("26_02_referee-signals"),
            lambda: digit.play("69_16_turn-in-place"),
            lambda: digit.hold(4, vx=-0.3, height=0.85),
        ):
            motion = start()
            while not motion.done:
                statuses.append(digit.next_status())
            motion.wait()
    return Trace.of(statuses).figures()


def compare() -> Rows:
    with _engaged("sim") as (digit, _, _):
        simulated = _follow(digit)
    # The gentle limits would cut the clips' turns short, and so compare different motions.
    with _engaged("emulator", "-p", "max_turn_rate:=6", "-p", "max_lean:=1.2") as (digit, _, log):
        emulated = _follow(digit)
        digit.request("disengage")
        yield "the emulator's modes", ", ".join(mode for _, mode, _ in log()["changes"]), ""
    for name, figure in simulated.items():
        yield f"{name}, simulator and emulator", f"{figure:.4f}, {emulated[name]:.4f}", ""


def faults() -> Rows:
    for fault in ("silence", "nan", "error", "websocket", "stop", "controller", "bridge", "loop"):
        with _engaged("emulator") as (digit, processes, emulator):
            children = psutil.Process(processes["bridge"].pid).children()
            loop = next(child for child in children if "bridge.loop" in " ".join(child.cmdline()))
            victims = processes | {"loop": loop}
            start = time.monotonic()
            if fault in victims:
                victims[fault].kill()
            elif fault == "stop":
                digit.request("stop")
            else:
                start = emulator("inject", fault=fault)
            # Promptly: once its bridge has gone, the emulator stays for only a moment.
            while len(changes := emulator()["changes"]) < 2 and time.monotonic() < start + 2:
                time.sleep(0.02)
            if len(changes) < 2:
                raise MhcError(f"the robot is still driven 2 s after the fault {fault!r}")
            when, mode, cause = changes[1]
            yield f"fault: {fault}", f"{mode} by {cause} after {1e3 * (when - start):.0f} ms", ""


def visitors(count: int = 100) -> Rows:
    """Ordinary ROS nodes come and go, beside three that idle, while the robot walks."""
    imports = "from mhc_controller.ros.client import RosClient"
    with _engaged("emulator") as (digit, _, log), ExitStack() as bystanders:
        for _ in range(3):
            bystanders.enter_context(RosClient())
        digit.hold(vx=0.3)
        for _ in range(count):
            subprocess.run([sys.executable, "-c", f"{imports}; RosClient().close()"], check=True)
        modes = ", ".join(mode for _, mode, _ in log()["changes"])
        yield f"the emulator's modes, through {count} visits", modes, ""


def soak(minutes: float = 10) -> Rows:
    """Sources switch at random, and now and then flood the controller."""
    rng = np.random.default_rng(0)
    clips = list(gather_clips([SHIPPED_CLIPS / "setA"]).values())
    masks = [True, pose.ARMS, pose.ARMS, pose.LIMBS["left_arm"], pose.ROOT_MASK]
    with _engaged("emulator") as (digit, processes, log):
        start, sent, memory = time.monotonic(), 0, []
        while time.monotonic() - start < 60 * minutes and digit.status.state.mode == Mode.ENGAGED:
            clip = digit.play(clips[rng.integers(len(clips))], masks[rng.integers(len(masks))])
            travel = dict(zip(pose.FIELDS[pose.TRAVEL], rng.uniform(-1, 1, 3), strict=True))
            steering = [(JOYSTICK, TOP_PRIORITY), ("cmd_vel", 100), None, None][rng.integers(4)]
            flood = 10 * (rng.random() < 0.2)
            for step in range(rng.integers(100, 400)):
                digit.next_status()
                if steering and step % 5 == 0:
                    digit.send(Directive.holding(travel, *steering))
                for source in range(flood):
                    digit.send(Directive.holding({"left_elbow": rng.uniform(-1, 1)}, str(source)))
                sent += flood
            clip.cancel()
            memory.append(megabytes(psutil.Process(node.pid) for node in processes.values()))
        ending = f"{time.monotonic() - start:.0f} s, {digit.status.state.mode.name.lower()}"
        yield f"soak, with {sent} flood messages", ending, ""
        yield (
            "MB after a tenth, and at the end",
            f"{memory[len(memory) // 10]:.0f}, {memory[-1]:.0f}",
            "",
        )
        yield "mode changes", ", ".join(f"{mode} by {why}" for _, mode, why in log()["changes"]), ""
        yield "longest gap in the bridge's loop", f"{1e3 * log()['longest_gap']:.1f} ms", ""
