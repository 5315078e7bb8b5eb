"""Tests what the bridge assumes about a robot that is standing still, without moving it."""

import time
from collections.abc import Iterator

import numpy as np

from mhc_core import digit, rotations
from mhc_core.control.policy import Policy
from mhc_core.robot import Sensors, kinematics
from mhc_digit.bridge.json_api import DOWN, LOCOMOTION, LOW_LEVEL
from mhc_digit.bridge.llapi import BASE_FROM_IMU, Endpoint
from mhc_digit.bridge.loop import connect

Finding = tuple[bool, str]

_LISTEN_SECONDS = 2.0
_KNEE_TORQUE = (25, 90)  # N m, of a robot that stands on its own feet


def _within(name: str, error: float, limit: float, unit: str) -> Finding:
    return bool(error <= limit), f"{name}: off by {error:.3f} {unit} (at most {limit:g})"


def check_posture(sensors: Sensors, acceleration: np.ndarray) -> Iterator[Finding]:
    """`acceleration` is in the base frame."""
    motors, turn = sensors["motor_position"], rotations.quaternion_matrix(sensors["orientation"])
    gravity = float(np.linalg.norm(turn @ acceleration - (0, 0, digit.GRAVITY)))
    yield _within("IMU frame: the accelerometer against the orientation", gravity, 1.0, "m/s²")
    outside = np.maximum(motors - digit.MOTOR_HIGH, digit.MOTOR_LOW - motors).clip(0).max()
    yield _within("motor order: angles within their ranges", outside, 0.05, "rad")
    mirrored = np.abs(motors.reshape(2, -1).sum(axis=0)).max()
    yield _within("motor signs: the right side mirrors the left", mirrored, 0.2, "rad")
    angles = kinematics.joint_angles(motors)
    linkage = np.abs(sensors["joint_position"] - [angles[name] for name in digit.JOINTS]).max()
    yield _within("joint order and signs: the linkage closes", linkage, 0.15, "rad")
    frames = kinematics.link_frames(angles, kinematics.Frame(np.zeros(3), turn))
    corners = kinematics.sole_corners(frames)
    yield _within("kinematics: both soles lie on one floor", np.ptp(corners[..., 2]), 0.04, "m")


def check_torque(torque: np.ndarray) -> Iterator[Finding]:
    """The hand-over starts from the measured torque, so its sign and scale must be the joints'."""
    left, right = (torque[digit.MOTORS.index(f"{side}_knee")] for side in digit.SIDES)
    carried, (low, high) = (left - right) / 2, _KNEE_TORQUE
    yield low <= carried <= high, f"torque: a knee carries {carried:.0f} N m ({low} to {high})"


def check_limits(limits: dict[str, np.ndarray], kd: np.ndarray) -> Iterator[Finding]:
    needs = {"torque": 0.95 * digit.MAX_TORQUE, "velocity": 0.95 * digit.MAX_SPEED, "damping": kd}
    for name, needed in needs.items():
        short = [
            motor for motor, ok in zip(digit.MOTORS, limits[name] >= needed, strict=True) if not ok
        ]
        yield (
            not short,
            f"{name} limits: " + (f"too low on {', '.join(short)}" if short else "enough"),
        )


def check_robot(endpoint: Endpoint, policy: Policy) -> list[Finding]:
    api, json_api, limits = connect(endpoint)
    arrivals, accelerations = [time.monotonic()], []
    while time.monotonic() - arrivals[0] < _LISTEN_SECONDS:
        json_api.update(time.monotonic())
        if json_api.mode not in ("", LOW_LEVEL):
            api.listen(standing=json_api.mode not in DOWN)
        time.sleep(5e-4)
        if api.poll():
            arrivals.append(time.monotonic())
            accelerations.append(BASE_FROM_IMU @ api.observation["acceleration"])
    rate, gap = len(accelerations) / _LISTEN_SECONDS, np.diff([*arrivals, time.monotonic()]).max()
    findings = [
        (json_api.mode == LOCOMOTION, f"operation mode: {json_api.mode or 'unknown'}"),
        (not api.observation["error"], f"error flag: {api.observation['error']}"),
        (rate > 500, f"observations: {rate:.0f} a second (over 500)"),
        (gap < 0.04, f"longest gap between them: {1e3 * gap:.0f} ms (under 40)"),
        *check_limits(limits, policy.kd),
        *check_torque(api.torque()),
        *check_posture(api.sensors(), np.mean(accelerations or [np.zeros(3)], axis=0)),
    ]
    json_api.close()
    api.close()
    return findings
