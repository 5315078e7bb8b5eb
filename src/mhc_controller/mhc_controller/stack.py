"""Which nodes make up the stack. `mhc up` and the launch file both start what this says.

`ros2 launch` reads it with the system's Python, so it imports none of the nodes' libraries.
"""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mhc_core.errors import MhcError
from mhc_core.settings import setting
from mhc_ros import executable, topics
from mhc_ros.environment import environment

Parameters = dict[str, Any]
Robot = Literal["sim", "emulator", "digit"]

_SIMULATOR: Robot = "sim"
_SIMULATOR_ONLY = ("scene", "start", "tour", "use_sim_time")
_CONSOLE_ONLY = ("port", "tour")
_WITHOUT_ROS = {"policy", "scene", "start", "headless", "port", "tour", "seconds"}


@dataclass(frozen=True)
class Stack:
    robot: Robot = setting(
        _SIMULATOR, "The simulator; the bridge to an emulated Digit; or the bridge to a real one."
    )
    address: str = setting("", "The real robot's IPv4 address.")
    library: str = setting("", "Your build of Agility's low-level library, for the real robot.")
    policy: str = setting("", "A policy file, or the name of a shipped one.")
    scene: str = setting("", "An MJCF file with no robot in it, to simulate Digit in.")
    start: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Where the simulated Digit stands at first: x and y in m, and yaw in rad."
    )
    headless: bool = setting(False, "Leave out the browser console.")
    port: int = setting(8090, "The console's port on this host.")
    tour: bool = setting(False, "Open the console with a short tour. Only in the simulator.")
    gamepad: bool = setting(False, "Read this host's gamepad, in place of ROS's joy driver.")
    vr: bool = setting(False, "Serve the WebXR page, and follow the headset.")
    mocap: str = setting("", "Follow live motion capture, with this name map.")
    params: str = setting("", "A ROS parameter file for all the nodes.")
    namespace: str = setting("", "A ROS namespace for all the nodes.")
    remap: str = setting(
        "", "Topics and services to rename, as in 'joy:=/pad/joy cmd_vel:=/nav/cmd_vel'."
    )
    use_sim_time: bool = setting(False, "Stamp messages with the simulator's /clock.")
    network: bool = setting(False, "Let ROS reach other hosts.")
    seconds: float = setting(0.0, "Stop after this much of the robot's time; 0 runs until Ctrl-C.")

    @classmethod
    def from_texts(cls, texts: Mapping[str, str]) -> "Stack":
        """From launch arguments."""
        defaults = vars(cls()).items()
        return cls(**{name: _read(name, texts[name], default) for name, default in defaults})

    def _chosen(self) -> Parameters:
        defaults = vars(Stack())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    @property
    def needs_ros(self) -> bool:
        return not self._chosen().keys() <= _WITHOUT_ROS

    def check(self) -> None:
        if self.robot not in ("sim", "emulator", "digit"):
            raise MhcError(f"unknown robot {self.robot!r}; valid: sim, emulator, digit")
        if {bool(self.address), bool(self.library)} != {self.robot == "digit"}:
            raise MhcError(
                "robot 'digit' needs both an address and a library, and no other takes them"
            )
        for name in self._chosen():
            if name in _SIMULATOR_ONLY and self.robot != "sim":
                raise MhcError(f"{name} is for the simulator, and the robot is {self.robot!r}")
            if name in _CONSOLE_ONLY and self.headless:
                raise MhcError(f"{name} is for the console, which headless leaves out")
        self._check_values()
        if self.params:
            from mhc_controller.params_file import check_params_file

            check_params_file(Path(self.params), self.namespace, self.nodes())

    def _check_values(self) -> None:
        if not 0 <= self.seconds < math.inf:
            raise MhcError(f"seconds is {self.seconds}; valid: 0 or more")
        if not 0 < self.port < 2**16:
            raise MhcError(f"port is {self.port}; valid: 1 to 65535")
        if not all(map(math.isfinite, self.start)):
            raise MhcError(f"start is {self.start}; valid: three finite numbers")
        topics.check_namespace(self.namespace)
        for rule in self.remap.split():
            if not re.fullmatch(f"{topics.NAME}:={topics.NAME}", rule) or rule.startswith("__"):
                raise MhcError(f"remap has {rule!r}; valid: rules such as joy:=/pad/joy")

    def environment(self) -> dict[str, str]:
        """For the nodes that this process starts. They end when it does."""
        return environment(self.network) | {executable.LAUNCHER: str(os.getpid())}

    def remappings(self) -> list[tuple[str, str]]:
        return [(old, new) for old, new in (rule.split(":=") for rule in self.remap.split())]

    def nodes(self) -> dict[str, Parameters]:
        """Each node's name and parameters. The stack ends when any of them does."""
        chosen = self._chosen()

        def given(*names: str) -> Parameters:
            """Defaults are left out, so that they do not overrule the parameter file."""
            return {name: chosen[name] for name in (*names, "use_sim_time") if name in chosen}

        if self.robot == "sim":
            start = dict(
                zip(("start_x", "start_y", "start_yaw"), chosen.get("start", ()), strict=False)
            )
            nodes = {"simulator": given("seconds", "scene", "policy") | start}
        else:
            emulator = {"emulator": True} if self.robot == "emulator" else {}
            nodes = {"bridge": given("seconds", "address", "library") | emulator}
        nodes |= {"controller": given("policy"), "teleop": given(), "skills": given()}
        if not self.headless:
            nodes["console"] = given("port", "tour", "scene")
        if self.gamepad:
            nodes["gamepad"] = given()
        if self.vr:
            nodes |= {"headset": given(), "vr": given()}
        if self.mocap:
            nodes["mocap"] = given() | {"names": self.mocap}
        return nodes

    def commands(self) -> dict[str, list[str]]:
        """Each node's command line, for a launcher other than `ros2 launch`."""
        self.check()
        shared = ["--ros-args", *["--params-file", self.params] * bool(self.params)]
        for old, new in [("__ns", "/" + self.namespace.strip("/")), *self.remappings()]:
            shared += ["-r", f"{old}:={new}"]
        commands = {}
        for node, parameters in self.nodes().items():
            commands[node] = executable.command(node) + shared
            for name, value in parameters.items():
                commands[node] += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        return commands


def _read(name: str, text: str, default: object) -> Any:
    try:
        match default:
            case bool():
                return {"true": True, "false": False}[text.lower()]
            case tuple():
                x, y, yaw = map(float, re.findall(r"[^\s,()\[\]]+", text))
                return x, y, yaw
            case _:
                return type(default)(text)  # type: ignore[call-arg]
    except (KeyError, ValueError):
        raise MhcError(f"{name} is {text!r}; valid: a value such as {default}") from None
