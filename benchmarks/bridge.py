"""Measures the stack through the emulator. Run it on an idle machine.

`python benchmarks/bridge.py NAME`, where NAME is one of:

compare   tracking against the simulator node's, and the longest gap in the bridge's loop
faults    how long each fault takes to put the robot in its safe mode
soak      ten minutes of sources switching at random, with a flood of directives
"""

import json
import os
import sys
import time
from contextlib import contextmanager

import numpy as np
import psutil
from websockets.sync.client import connect

from mhc_controller.bridge.json_api import PROTOCOL
from mhc_controller.ros.client import RosClient
from mhc_controller.stack import Stack
from mhc_core import pose
from mhc_core.clip import clip_files, gather_clips
from mhc_core.directive import JOYSTICK, TOP_PRIORITY, Directive
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.robot import Mode
from mhc_core.tracking import Trace


@contextmanager
def engaged(robot):
    """A client, the stack's processes, and a call that reads the emulator's log or injects."""
    commands = Stack(robot, headless=True).commands()
    processes = {name: psutil.Popen(command) for name, command in commands.items()}

    def emulator(kind="get-log", **fields):
        address = f"ws://127.0.0.1:{commands['emulator'][-1]}"
        with connect(address, subprotocols=[PROTOCOL], proxy=None) as socket:
            socket.send(json.dumps([f"emulator-{kind}", fields]))
            return time.monotonic() if fields else json.loads(socket.recv())[1]

    try:
        with RosClient(timeout=60) as digit:
            digit.sleep(2)
            digit.request("engage")
            digit.sleep(1)
            yield digit, processes, emulator
    finally:
        for process in reversed(processes.values()):
            if process.poll() is None:
                process.terminate()
                process.wait()


def follow(digit):
    """A minute of walking and clips, within the limits that hardware starts with."""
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


def compare():
    figures = {}
    for robot in ("sim", "emulator"):
        with engaged(robot) as (digit, _, log):
            figures[robot] = follow(digit)
            digit.request("disengage")
            digit.sleep(4.5)
            if robot == "emulator":
                print("modes:", [change[1:] for change in log()["changes"]])
                print(f"longest gap between commands: {1e3 * log()['longest_gap']:.1f} ms")
    for name, simulated in figures["sim"].items():
        emulated = figures["emulator"][name]
        print(f"{name}: {simulated:.4f} simulated, {emulated:.4f} emulated")


def faults():
    for fault in ("silence", "nan", "error", "websocket", "stop", "controller", "bridge", "loop"):
        with engaged("emulator") as (digit, processes, emulator):
            victims = processes | {"loop": processes["bridge"].children()[0]}
            start = time.monotonic()
            if fault in victims:
                victims[fault].kill()
            elif fault == "stop":
                digit.request("stop")
            else:
                start = emulator("inject", fault=fault)
            time.sleep(1)
            when, mode, cause = emulator()["changes"][1]
            print(f"{fault}: {mode} by {cause} after {1e3 * (when - start):.0f} ms")


def megabytes(processes):
    family = [one for process in processes.values() for one in (process, *process.children())]
    return sum(one.memory_info().rss for one in family) / 1e6


def soak(minutes=10):
    rng = np.random.default_rng(0)
    clips = list(gather_clips(clip_files(SHIPPED_CLIPS / "setA")).values())
    masks = [True, pose.ARMS, pose.ARMS, pose.LIMBS["left_arm"], pose.ROOT_MASK]
    with engaged("emulator") as (digit, processes, log):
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
            memory.append(megabytes(processes))
        print(
            f"{time.monotonic() - start:.0f} s, {sent} flood messages: {digit.status.state.reason}"
        )
        print(
            f"MB after a tenth, and at the end: {memory[len(memory) // 10]:.0f}, {memory[-1]:.0f}"
        )
        print(log())


if __name__ == "__main__":
    os.environ.update(Stack().environment())
    {"compare": compare, "faults": faults, "soak": soak}[sys.argv[1]]()
