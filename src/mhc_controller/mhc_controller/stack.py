"""Which nodes make up the stack. `mhc up` and the launch file both start what this says."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from mhc_core.errors import MhcError
from mhc_ros.environment import environment


@dataclass(frozen=True)
class Stack:
    robot: Literal["sim", "emulator", "digit"] = "sim"
    """The simulator; the bridge to an emulated Digit; or the bridge to a real one."""
    address: str = ""
    """The real robot's IPv4 address."""
    library: str = ""
    """Your build of Agility's low-level library, for the real robot."""
    policy: str = ""
    """A policy file; the shipped one by default."""
    headless: bool = False
    """Leave out the browser console."""
    port: int = 8090
    """The console's port on this host."""
    tour: bool = False
    """Open the console with a short tour. Only in the simulator."""
    vr: bool = False
    """Serve the WebXR page, and follow the headset."""
    mocap: str = ""
    """Follow live motion capture, with this name map."""
    params: str = ""
    """A ROS parameter file for all the nodes."""
    network: bool = False
    """Let ROS reach other hosts."""
    seconds: float = 0.0
    """Stop after this much of the robot's time; 0 runs until Ctrl-C."""

    @classmethod
    def from_texts(cls, texts: Mapping[str, str]) -> "Stack":
        """From launch arguments."""
        values: dict[str, Any] = {}
        for name, default in vars(cls()).items():
            text, kind = texts[name], type(default)
            try:
                values[name] = text if kind is str else kind(json.loads(text.lower()))
            except ValueError:
                raise MhcError(f"{name} is {text!r}; valid: a {kind.__name__}") from None
        return cls(**values)

    def environment(self) -> dict[str, str]:
        return environment(self.network)

    def check(self) -> None:
        if self.robot not in ("sim", "emulator", "digit"):
            raise MhcError(f"unknown robot {self.robot!r}; valid: sim, emulator, digit")
        if not self.seconds >= 0:
            raise MhcError(f"seconds is {self.seconds}; valid: 0 or more")
        if {bool(self.address), bool(self.library)} != {self.robot == "digit"}:
            raise MhcError(
                "robot 'digit' needs both an address and a library, and no other takes them"
            )
        for path in filter(None, (self.policy, self.params, self.mocap)):
            if not Path(path).is_file():
                raise MhcError(f"{path}: no such file")

    def _robot(self) -> dict[str, list[str]]:
        if self.robot == "sim":
            return {"simulator": self._node("mhc_sim.node", seconds=self.seconds)}
        bridge = partial(self._node, "mhc_digit.bridge.node", seconds=self.seconds)
        if self.robot == "digit":
            return {"bridge": bridge(address=self.address, library=self.library)}
        from mhc_digit.emulator.endpoint import emulated_endpoint, emulator_command

        endpoint = emulated_endpoint()
        return {"emulator": emulator_command(endpoint), "bridge": bridge(**vars(endpoint))}

    def _node(self, module: str, **parameters: object) -> list[str]:
        command = [sys.executable, "-m", module, "--ros-args"]
        for name, value in parameters.items():
            if value:
                command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        return command + ["--params-file", self.params] * bool(self.params)

    def commands(self) -> dict[str, list[str]]:
        """Each process by name. The stack ends when any of them does."""
        self.check()
        commands = self._robot() | {
            "controller": self._node("mhc_controller.node", policy=self.policy),
            "teleop": self._node("mhc_teleop.gamepad.node"),
        }
        if not self.headless:
            commands["console"] = self._node(
                "mhc_teleop.console.node", port=self.port, tour=self.tour
            )
        if self.vr:
            commands["headset"] = self._node("mhc_teleop.vr.headset_node")
            commands["vr"] = self._node("mhc_teleop.vr.node")
        if self.mocap:
            commands["mocap"] = self._node("mhc_retarget.mocap.node", names=self.mocap)
        return commands
