"""What passes between the controller and a robot, simulated or real."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from mhc_core import digit, pose, rotations
from mhc_core.robot import kinematics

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
    alarm: str = ""  # what a person must act on now

    @classmethod
    def from_message(cls, message: Any) -> "State":
        """From a `RobotState`, as rclpy or a bag reader gives it."""
        sensors = {name: getattr(message, name) for name in SENSOR_SIZES}
        mode = Mode(min(message.mode, Mode.STOPPED))
        facts = message.sequence, mode, message.reason, message.hardware
        return cls(*facts, sensors, message.position, message.alarm)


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
    # The fields that a limit or the self-collision guard is changing.
    limited: np.ndarray = field(default_factory=lambda: np.zeros(pose.SIZE, bool))
    refused: dict[str, str] = field(default_factory=dict)  # sources of late, each with the reason
    # What the command asks of each motor at this state, in N m.
    torque: np.ndarray = field(default_factory=lambda: np.zeros(len(digit.MOTORS)))
    # The lowest and the highest roll, pitch and height that the controller lets through.
    posture_range: np.ndarray = field(default_factory=lambda: np.zeros((2, 3)))
    # The base's, with the IMU's noise filtered out. A client fills it in.
    steady_orientation: np.ndarray | None = None

    @property
    def hands(self) -> np.ndarray:
        """(2, 3): the left and the right hand in the world."""
        sensors, steady = self.state.sensors, self.steady_orientation
        angles = dict(zip(digit.MOTORS, sensors["motor_position"], strict=True))
        frames = kinematics.link_frames(angles)
        hands = [kinematics.site_frame(frames, f"{side}_hand").position for side in digit.SIDES]
        turn = rotations.quaternion_matrix(sensors["orientation"] if steady is None else steady)
        return np.asarray(self.state.position + hands @ turn.T)

    @classmethod
    def from_message(cls, message: Any) -> "Status":
        state, mask = State.from_message(message.state), message.mask.astype(bool)
        return cls(
            state,
            message.target,
            mask,
            list(message.sources),
            limited=message.limited.astype(bool),
            refused=dict(zip(message.refused, message.reasons, strict=False)),
            torque=message.torque,
            posture_range=message.posture_range.reshape(2, 3),
        )
