"""What passes between the controller and a robot, simulated or real."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from mhc_core import digit

Sensors = dict[str, np.ndarray]  # the policy's measured inputs, by name
SENSOR_SIZES = {
    "motor_position": len(digit.MOTORS),
    "motor_velocity": len(digit.MOTORS),
    "joint_position": len(digit.JOINTS),
    "joint_velocity": len(digit.JOINTS),
    "orientation": 4,
    "angular_velocity": 3,
}


class Mode(IntEnum):
    IDLE = 0  # the robot's own controller holds it up
    ENGAGING = 1  # commands are streaming, and the robot has been asked to obey them
    ENGAGED = 2
    DISENGAGING = 3  # coming to a stand, to be handed back
    STOPPED = 4  # every motor is damped, and the robot sinks down

    @property
    def driven(self) -> bool:
        """Whether the motors are sent the controller's commands."""
        return self in (Mode.ENGAGING, Mode.ENGAGED, Mode.DISENGAGING)


@dataclass(frozen=True)
class State:
    sequence: int
    mode: Mode
    reason: str  # why the robot is in this mode
    hardware: bool
    sensors: Sensors
    position: np.ndarray  # of the base in the world; an estimate, and not for the policy

    @classmethod
    def from_message(cls, message: Any) -> "State":
        """From a `RobotState`, as rclpy or a bag reader gives it."""
        sensors = {name: getattr(message, name) for name in SENSOR_SIZES}
        mode = Mode(min(message.mode, Mode.STOPPED))
        return cls(
            message.sequence, mode, message.reason, message.hardware, sensors, message.position
        )


@dataclass(frozen=True)
class Report:
    """A state, and the rest of what the standard ROS topics carry."""

    state: State
    velocity: np.ndarray  # in the base frame
    acceleration: np.ndarray  # in the base frame, as an accelerometer reads it
    torque: np.ndarray


@dataclass(frozen=True)
class Command:
    answers: int  # the state's sequence number
    setpoint: np.ndarray
    kp: np.ndarray
    kd: np.ndarray


@dataclass(frozen=True)
class Status:
    """What the controller made of a state."""

    state: State
    target: np.ndarray
    mask: np.ndarray
    sources: list[str]

    @classmethod
    def from_message(cls, message: Any) -> "Status":
        state, mask = State.from_message(message.state), message.mask.astype(bool)
        return cls(state, message.target, mask, list(message.sources))
