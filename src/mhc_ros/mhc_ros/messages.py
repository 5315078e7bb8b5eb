"""Between ROS messages and MHC's own types.

rclpy does not check what a field is given and sends garbage for a wrong type, so all of the
conversions are kept here.
"""

from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header

from mhc_core import digit
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Command, Report, State, Status
from mhc_msgs.msg import ControllerStatus, MotionDirective, PdCommand, RobotState

_MOTORS = list(digit.MOTORS)


def _floats(values: np.ndarray) -> "array[float]":
    return array("f", values.astype(np.float32).tobytes())


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def from_directive(directive: Directive) -> MotionDirective:
    return MotionDirective(
        names=list(directive.names),
        values=_floats(directive.values),
        mask=array("B", b"" if directive.mask.all() else directive.mask.tobytes()),
        frame_rate=directive.frame_rate,
        loop=directive.loop,
        source=directive.source,
        priority=directive.priority,
    )


def from_state(state: State, stamp: Time) -> RobotState:
    return RobotState(
        header=Header(stamp=stamp, frame_id="base"),
        sequence=state.sequence,
        mode=int(state.mode),
        reason=state.reason,
        hardware=state.hardware,
        position=state.position.astype(np.float32),
        **{name: values.astype(np.float32) for name, values in state.sensors.items()},
    )


def from_command(command: Command) -> PdCommand:
    setpoint, kp, kd = map(_floats, (command.setpoint, command.kp, command.kd))
    return PdCommand(answers=command.answers, names=_MOTORS, setpoint=setpoint, kp=kp, kd=kd)


def to_command(message: PdCommand) -> Command:
    names, columns = list(message.names), (message.setpoint, message.kp, message.kd)
    if sorted(names) != sorted(_MOTORS) or any(len(column) != len(names) for column in columns):
        raise MhcError(f"a command needs a setpoint, kp and kd for each of {', '.join(_MOTORS)}")
    order = [names.index(name) for name in _MOTORS]
    return Command(message.answers, *np.array(columns, float)[:, order])


def from_status(status: Status, state: RobotState) -> ControllerStatus:
    target, mask = status.target.astype(np.float32), status.mask.astype(np.uint8)
    return ControllerStatus(state=state, target=target, mask=mask, sources=status.sources)


def _vector(values: np.ndarray) -> Vector3:
    x, y, z = values.tolist()
    return Vector3(x=x, y=y, z=z)


def _quaternion(wxyz: np.ndarray) -> Quaternion:
    w, x, y, z = wxyz.tolist()
    return Quaternion(w=w, x=x, y=y, z=z)


def from_pose(position: np.ndarray, orientation: np.ndarray) -> Pose:
    x, y, z = position.tolist()
    return Pose(position=Point(x=x, y=y, z=z), orientation=_quaternion(orientation))


def to_pose(pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    point, turn = pose.position, pose.orientation
    return np.array([point.x, point.y, point.z]), np.array([turn.w, turn.x, turn.y, turn.z])


def joint_states(report: Report, stamp: Time) -> JointState:
    sensors = report.state.sensors
    return JointState(
        header=Header(stamp=stamp),
        name=[*digit.MOTORS, *digit.JOINTS],
        position=sensors["motor_position"].tolist() + sensors["joint_position"].tolist(),
        velocity=sensors["motor_velocity"].tolist() + sensors["joint_velocity"].tolist(),
        effort=report.torque.tolist() + [0.0] * len(digit.JOINTS),
    )


def imu(report: Report, stamp: Time) -> Imu:
    return Imu(
        header=Header(stamp=stamp, frame_id="base"),
        orientation=_quaternion(report.state.sensors["orientation"]),
        angular_velocity=_vector(report.state.sensors["angular_velocity"]),
        linear_acceleration=_vector(report.acceleration),
    )


def odometry(report: Report, stamp: Time) -> Odometry:
    message = Odometry(header=Header(stamp=stamp, frame_id="odom"), child_frame_id="base")
    message.pose.pose = from_pose(report.state.position, report.state.sensors["orientation"])
    twist = message.twist.twist
    twist.linear = _vector(report.velocity)
    twist.angular = _vector(report.state.sensors["angular_velocity"])
    return message


def base_transform(report: Report, stamp: Time) -> TransformStamped:
    message = TransformStamped(header=Header(stamp=stamp, frame_id="odom"), child_frame_id="base")
    message.transform.translation = _vector(report.state.position)
    message.transform.rotation = _quaternion(report.state.sensors["orientation"])
    return message
