"""The emulated robot: MuJoCo behind Digit's operation modes, packets and watchdog."""

from typing import Any

import numpy as np

from mhc_core import digit, rotations
from mhc_digit.bridge import llapi
from mhc_digit.bridge.json_api import DAMPING, DISABLED, LOCOMOTION, LOW_LEVEL
from mhc_sim.fallback import Fallback
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import FULL_HZ, posed

PACKET_HZ = 1000
FAULTS = ("error", "nan", "silence", "freeze", "topple")

# How Agility's controller stands, as recorded in osudrl/roadrunner.
_LEFT_STAND = np.array([0.375, 0, 0.311, 0.344, -0.123, 0.123, -0.077, 1.145, 0.001, -0.043])
AGILITY_STAND = np.concatenate([_LEFT_STAND, -_LEFT_STAND])

_WATCHDOG_SECONDS, _SHUTDOWN_DELAY, _SETTLING_SECONDS = 0.05, 1.0, 0.7
_FALLBACKS = {1: DAMPING, 2: LOCOMOTION}
_NOTHING = np.zeros(len(digit.MOTORS))

# Written out, and not taken from the bridge, so that a mistake there cannot cancel itself here.
_MOTOR_SLOTS = np.r_[0:6, 12:16, 6:12, 16:20]
_JOINT_SLOTS = np.array([0, 1, 4, 2, 3, 5, 6, 9, 7, 8])
_IMU_AXES = rotations.euler_matrix((0, -90, 0))
_IMU_TURN = rotations.matrix_quaternion(_IMU_AXES)


class EmulatedRobot:
    def __init__(self) -> None:
        robots = self._robots = Robots()
        robots.qpos[:] = posed(robots.model, AGILITY_STAND[None])
        robots.refresh()
        self._fallback = Fallback(robots, AGILITY_STAND, float(robots.qpos[0, 2]))
        self._fallback.stand(round(_SETTLING_SECONDS * FULL_HZ))
        self._observation, limits = np.zeros((), llapi.OBSERVATION), np.zeros((), llapi.LIMITS)
        limits["torque"][_MOTOR_SLOTS] = digit.MAX_TORQUE
        limits["damping"][_MOTOR_SLOTS] = digit.MAX_DAMPING
        limits["velocity"][_MOTOR_SLOTS] = digit.MAX_SPEED
        self._trailer = limits.tobytes() + np.float64(_SHUTDOWN_DELAY).tobytes()
        self._torque, self._damping = _NOTHING, _NOTHING
        self._on_timeout, self._commanded = DISABLED, -np.inf
        self._faults: dict[str, float] = {}  # and when each began
        self.mode, self.time, self.has_fallen = LOCOMOTION, 0.0, False
        self._changes: list[tuple[float, str, str]] = []
        self._longest_gap = 0.0
        self._measure()

    def _enter(self, mode: str, cause: str, now: float) -> None:
        if mode == LOCOMOTION and self._robots.fallen()[0]:
            mode = DAMPING
        if mode != self.mode:
            self.mode = mode
            self._changes.append((now, mode, cause))

    def switch(self, mode: str, now: float, cause: str = "request") -> str:
        """Returns why not, if it cannot."""
        if mode not in (DISABLED, DAMPING, LOCOMOTION, LOW_LEVEL):
            return f"no operation mode {mode!r}"
        if mode == LOW_LEVEL and now - self._commanded > _WATCHDOG_SECONDS:
            return "no low-level commands are arriving"
        if mode == LOW_LEVEL and "error" in self._faults:
            return "the robot has an error"
        self._enter(mode, cause, now)
        return "" if self.mode == mode else "the robot is not standing"

    def inject(self, fault: str, on: bool, now: float) -> None:
        self._faults.pop(fault, None)
        if on:
            self._faults[fault] = now

    def log(self) -> dict[str, Any]:
        """Times are on the machine's steady clock."""
        return {
            "changes": self._changes,
            "longest_gap": self._longest_gap,
            "has_fallen": self.has_fallen,
            "position": self._robots.qpos[0, :3].tolist(),
        }

    def receive(self, packet: bytes, now: float) -> None:
        command = np.frombuffer(packet, llapi.COMMAND)[0]
        self._on_timeout = _FALLBACKS.get(int(command["fallback"]), DISABLED)
        if not command["apply"]:
            return
        torque, velocity, damping = command["motors"][_MOTOR_SLOTS].T
        if self.mode == LOW_LEVEL:
            self._longest_gap = max(self._longest_gap, now - self._commanded)
            if not np.isfinite(command["motors"]).all() or damping.min() < 0:
                self._enter(DISABLED, "bad command", now)
        damping = np.minimum(damping, digit.MAX_DAMPING)
        if (damping != self._damping).any():
            self._damping = damping
        pull = damping * velocity.clip(-digit.MAX_SPEED, digit.MAX_SPEED)
        self._torque, self._commanded = torque.clip(-digit.MAX_TORQUE, digit.MAX_TORQUE) + pull, now

    def watch(self, now: float) -> None:
        """What makes the robot leave low-level control by itself."""
        if self.mode == LOW_LEVEL and now - self._commanded > _WATCHDOG_SECONDS:
            self._enter(self._on_timeout, "watchdog", now)
        if self.mode == LOW_LEVEL and now - self._faults.get("error", now) > _SHUTDOWN_DELAY:
            self._enter(self._on_timeout, "error", now)
        self.time += 0 if "freeze" in self._faults else 1 / PACKET_HZ

    def move(self, now: float) -> None:
        """One packet's worth of physics."""
        robots, steps = self._robots, FULL_HZ // PACKET_HZ
        if self.mode == LOCOMOTION:
            self._fallback.stand(steps)
        elif self.mode == DAMPING:
            self._fallback.sink(steps)
        else:
            self._fallback.release()
            robots.wrench[0, 0] = 1500 * (now - self._faults.get("topple", -np.inf) < 0.3)
            limp = self.mode == DISABLED
            torque, damping = (_NOTHING, _NOTHING) if limp else (self._torque, self._damping)
            robots.drive(torque[None], damping, steps)
        self.has_fallen |= self.mode in (LOW_LEVEL, LOCOMOTION) and bool(robots.fallen()[0])
        if "freeze" not in self._faults:
            self._measure()

    def _measure(self) -> None:
        robots, seen = self._robots, self._observation
        qpos, qvel = robots.qpos[0], robots.qvel[0]
        angles, speeds, turn = (
            robots.joint_angles[0],
            robots.joint_speeds[0],
            rotations.quaternion_matrix(qpos[3:7]),
        )
        seen["translation"], seen["orientation"] = qpos[:3], qpos[3:7]
        seen["linear_velocity"], seen["angular_velocity"] = qvel[:3] @ turn, qvel[3:6]
        seen["imu_orientation"] = rotations.multiply(qpos[3:7], _IMU_TURN)
        seen["gyro"] = qvel[3:6] @ _IMU_AXES
        seen["acceleration"] = robots.accelerometer[0] @ _IMU_AXES
        seen["motor_torque"][_MOTOR_SLOTS] = robots.torque[0]
        for kind, values in (("position", angles), ("velocity", speeds)):
            seen[f"motor_{kind}"][_MOTOR_SLOTS], seen[f"joint_{kind}"][_JOINT_SLOTS] = np.split(
                values, [20]
            )

    def packet(self) -> bytes | None:
        seen = self._observation.copy()
        seen["time"], seen["error"], seen["battery_charge"] = self.time, "error" in self._faults, 90
        if "nan" in self._faults:
            seen["gyro"] = np.nan
        return None if "silence" in self._faults else seen.tobytes() + self._trailer
