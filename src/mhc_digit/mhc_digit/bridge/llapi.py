"""Agility's low-level API, loaded from the user's own build of it.

The library keeps global state, takes no locks and crashes when misused, so one thread of one
process owns it, and everything is checked before a call.
"""

import ctypes
import ipaddress
import socket
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from mhc_core import digit
from mhc_core.errors import MhcError
from mhc_core.files import require_file
from mhc_core.robot import Sensors
from mhc_core.settings import check_settings, setting

API_MOTORS = tuple(
    f"{side}_{name}" for limb in (digit.LEG, digit.ARM) for side in digit.SIDES for name in limb
)
API_JOINTS = tuple(
    f"{side}_{name}"
    for side in digit.SIDES
    for name in ("shin", "tarsus", "toe_pitch", "toe_roll", "heel_spring")
)
MOTOR_SLOTS = np.array([API_MOTORS.index(name) for name in digit.MOTORS])
JOINT_SLOTS = np.array([API_JOINTS.index(name) for name in digit.JOINTS])
BASE_FROM_IMU = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])


def _doubles(**sizes: int) -> list[tuple[str, type, int]]:
    return [(name, np.float64, size) for name, size in sizes.items()]


OBSERVATION = np.dtype(
    [
        ("time", np.float64),
        ("error", np.bool_),
        *_doubles(translation=3, orientation=4, linear_velocity=3, angular_velocity=3),
        *_doubles(imu_orientation=4, gyro=3, acceleration=3, magnetic_field=3),
        *_doubles(motor_position=20, motor_velocity=20, motor_torque=20),
        *_doubles(joint_position=10, joint_velocity=10),
        ("battery_charge", np.int16),
    ],
    align=True,
)
COMMAND = np.dtype(
    [("motors", np.float64, (20, 3)), ("fallback", np.int32), ("apply", np.bool_)]
)  # each motor: torque, velocity, damping
LIMITS = np.dtype(_doubles(torque=20, damping=20, velocity=20))


class FallbackMode(IntEnum):
    """What the robot does by itself when commands stop."""

    DISABLED = 0  # limp: never to be sent
    DAMPING = 1
    LOCOMOTION = 2


@dataclass(frozen=True)
class Endpoint:
    address: str = setting("", "The robot's numeric IPv4 address")
    library: str = setting("", "The path of your build of Agility's low-level library")
    send_port: int = setting(25500, "The robot's UDP port for commands", (1, 65535))
    listen_port: int = setting(25501, "This host's UDP port for observations", (1, 65535))
    json_port: int = setting(8080, "The port of the robot's websocket", (1, 65535))

    def check(self) -> None:
        try:
            address = ipaddress.IPv4Address(self.address)
        except ValueError:
            raise MhcError(
                f"address {self.address!r}: give the robot's numeric IPv4 address"
            ) from None
        if address.is_multicast or address.is_unspecified or address.packed[-1] == 255:
            raise MhcError(f"address {address} is not that of one robot")
        check_settings(self)
        if not self.library:
            raise MhcError("library: give the path of your build of Agility's low-level library")
        require_file(Path(self.library))


class LowLevelApi:
    """Motors and joints are in MHC's order on this side of it."""

    def __init__(self, endpoint: Endpoint) -> None:
        endpoint.check()
        try:
            library = self._library = ctypes.CDLL(str(Path(endpoint.library).resolve()))
            library.llapi_get_limits.restype = ctypes.c_void_p
            for name in ("init_custom", "get_observation", "send_command", "free"):
                getattr(library, f"llapi_{name}")
        except (OSError, AttributeError) as error:
            raise MhcError(f"{endpoint.library} is not the low-level library: {error}") from None
        # The library would share the port with a second bridge, or crash on it.
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", endpoint.listen_port))
            except OSError:
                raise MhcError(
                    f"port {endpoint.listen_port} is taken: is a bridge running?"
                ) from None
        self.observation, self._command = np.zeros((), OBSERVATION), np.zeros((), COMMAND)
        self._pointers = [ctypes.c_void_p(a.ctypes.data) for a in (self.observation, self._command)]
        library.llapi_init_custom(
            endpoint.address.encode(), endpoint.listen_port, endpoint.send_port
        )

    def poll(self) -> bool:
        """Whether `observation` is new. One whose clock has not moved on is a repeat."""
        before = float(self.observation["time"])
        arrived = self._library.llapi_get_observation(self._pointers[0]) == 1
        return bool(arrived and self.observation["time"] != before)

    def limits(self) -> dict[str, np.ndarray] | None:
        """None until the robot has reported all of them."""
        if not (pointer := self._library.llapi_get_limits()):
            return None
        stored = np.frombuffer(ctypes.string_at(pointer, LIMITS.itemsize), LIMITS)[0]
        limits = {name: stored[name][MOTOR_SLOTS] for name in ("torque", "damping", "velocity")}
        return limits if all((values > 0).all() for values in limits.values()) else None

    def angles(self) -> np.ndarray:
        return np.asarray(self.observation["motor_position"][MOTOR_SLOTS])

    def torque(self) -> np.ndarray:
        return np.asarray(self.observation["motor_torque"][MOTOR_SLOTS])

    def sensors(self) -> Sensors:
        observation = self.observation
        return {
            "motor_position": self.angles(),
            "motor_velocity": observation["motor_velocity"][MOTOR_SLOTS],
            "joint_position": observation["joint_position"][JOINT_SLOTS],
            "joint_velocity": observation["joint_velocity"][JOINT_SLOTS],
            "orientation": observation["orientation"].copy(),
            "angular_velocity": BASE_FROM_IMU @ observation["gyro"],
        }

    def send(
        self,
        fallback: FallbackMode,
        torque: np.ndarray | float,
        damping: np.ndarray | float,
        apply: bool = True,
    ) -> None:
        command = self._command
        command["motors"][MOTOR_SLOTS, 0], command["motors"][MOTOR_SLOTS, 2] = torque, damping
        command["fallback"], command["apply"] = fallback, apply
        self._library.llapi_send_command(self._pointers[1])

    def listen(self, standing: bool) -> None:
        """Asks only for observations. Even this packet's fallback must not stand a robot up."""
        self.send(FallbackMode.LOCOMOTION if standing else FallbackMode.DAMPING, 0, 0, apply=False)

    def close(self) -> None:
        self._library.llapi_free()
        del self._library
