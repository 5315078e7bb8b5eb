"""Between ROS messages and MHC's own types.

rclpy does not check what a field is given and sends garbage for a wrong type, so all of the
conversions are kept here.
"""

from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from numpy.typing import ArrayLike
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState
from std_msgs.msg import Header

from mhc_core import digit
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Command, Report, State, Status
from mhc_msgs.msg import ControllerStatus, MotionDirective, PdCommand, RobotState
from mhc_ros.topics import BASE_FRAME, ODOM_FRAME

_MOTORS = list(digit.MOTORS)

# Nominal standard deviations, for filters that weigh their inputs. No robot was measured for them.
_POSITION, _VELOCITY, _ACCELERATION = 0.02, 0.05, 0.2  # m, m/s, m/s²
_ANGLE, _ANGULAR_VELOCITY = 0.01, 0.05  # rad, rad/s


def _covariance(*deviations: float) -> np.ndarray:
    """Of three axes for each deviation."""
    return np.diag(np.repeat(deviations, 3) ** 2).ravel()


def _floats(values: np.ndarray) -> "array[float]":
    return array("f", values.astype(np.float32).tobytes())


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def to_time(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e6) * 1000, 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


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
        header=Header(stamp=stamp, frame_id=BASE_FRAME),
        sequence=state.sequence,
        mode=int(state.mode),
        reason=state.reason,
        hardware=state.hardware,
        alarm=state.alarm,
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
    return ControllerStatus(
        state=state,
        target=status.target.astype(np.float32),
        mask=status.mask.astype(np.uint8),
        sources=status.sources,
        limited=status.limited.astype(np.uint8),
        refused=list(status.refused),
        reasons=list(status.refused.values()),
        torque=status.torque.astype(np.float32),
        posture_range=status.posture_range.astype(np.float32).ravel(),
    )


def _vector(values: ArrayLike) -> Vector3:
    x, y, z = np.asarray(values, float).tolist()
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
        header=Header(stamp=stamp, frame_id=BASE_FRAME),
        orientation=_quaternion(report.state.sensors["orientation"]),
        angular_velocity=_vector(report.state.sensors["angular_velocity"]),
        linear_acceleration=_vector(report.acceleration),
        orientation_covariance=_covariance(_ANGLE),
        angular_velocity_covariance=_covariance(_ANGULAR_VELOCITY),
        linear_acceleration_covariance=_covariance(_ACCELERATION),
    )


def odometry(report: Report, stamp: Time) -> Odometry:
    message = Odometry(header=Header(stamp=stamp, frame_id=ODOM_FRAME), child_frame_id=BASE_FRAME)
    message.pose.pose = from_pose(report.state.position, report.state.sensors["orientation"])
    message.pose.covariance = _covariance(_POSITION, _ANGLE)
    message.twist.covariance = _covariance(_VELOCITY, _ANGULAR_VELOCITY)
    twist = message.twist.twist
    twist.linear = _vector(report.velocity)
    twist.angular = _vector(report.state.sensors["angular_velocity"])
    return message


def transform(
    parent: str, child: str, position: ArrayLike, orientation: np.ndarray
) -> TransformStamped:
    message = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
    message.transform.translation = _vector(position)
    message.transform.rotation = _quaternion(orientation)
    return message


def image(pixels: np.ndarray, header: Header) -> Image:
    """From (height, width, 3) bytes of colour, or (height, width) metres of depth."""
    encoding, kind = ("rgb8", "u1") if pixels.ndim == 3 else ("32FC1", "<f4")
    data, (height, width) = array("B", pixels.astype(kind).tobytes()), pixels.shape[:2]
    step = len(data) // height
    return Image(header=header, height=height, width=width, encoding=encoding, step=step, data=data)


def camera_info(pinhole: np.ndarray, size: tuple[int, int], header: Header) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=size[0],
        height=size[1],
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=pinhole.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(pinhole, ((0, 0), (0, 1))).ravel(),
    )
