"""The emulated robot: MuJoCo behind Digit's operation modes, packets and watchdog."""

from typing import Any

import numpy as np
from transforms3d.quaternions import mat2quat, qmult, quat2mat

from mhc_core import digit
from mhc_digit.bridge import llapi
from mhc_digit.bridge.json_api import DAMPING, LOCOMOTION, LOW_LEVEL
from mhc_sim.fallback import Fallback
from mhc_sim.models.robots import Robots
from mhc_sim.models.specs import FULL_HZ

PACKET_HZ = 1000
DISABLED = "disabled"
FAULTS = ("error", "nan", "silence", "topple")

_WATCHDOG_SECONDS, _SHUTDOWN_DELAY = 0.05, 1.0
_FALLBACKS = {1: DAMPING, 2: LOCOMOTION}
_NO_DAMPING = np.zeros(len(digit.MOTORS))

# Written out, and not taken from the bridge, so that a mistake there cannot cancel itself here.
_MOTOR_SLOTS = np.r_[0:6, 12:16, 6:12, 16:20]
_JOINT_SLOTS = np.array([0, 1, 4, 2, 3, 5, 6, 9, 7, 8])
_IMU_AXES = digit.rotation((0, -90, 0))
_IMU_TURN = mat2quat(_IMU_AXES)


class EmulatedRobot:
    def __init__(self) -> None:
        self._robots = Robots()
        self._fallback = Fallback(self._robots)
        self._observation, limits = np.zeros((), llapi.OBSERVATION), np.zeros((), llapi.LIMITS)
        limits["torque"][_MOTOR_SLOTS] = digit.MAX_TORQUE
        limits["damping"][_MOTOR_SLOTS] = digit.MAX_DAMPING
        limits["velocity"][_MOTOR_SLOTS] = digit.MAX_SPEED
        self._trailer = limits.tobytes() + np.float64(_SHUTDOWN_DELAY).tobytes()
        self._torque, self._damping = _NO_DAMPING, _NO_DAMPING
        self._on_timeout, self._commanded = DISABLED, -np.inf
        self._faults: dict[str, float] = {}  # and when each began
        self.mode, self.time, self.has_fallen = LOCOMOTION, 0.0, False
        self._changes: list[tuple[float, str, str]] = []
        self._longest_gap = 0.0

    def _enter(self, mode: str, cause: str, now: float) -> None:
        if mode == LOCOMOTION and self._robots.fallen()[0]:
            mode = DAMPING
        if mode != self.mode:
            self.mode = mode
            self._changes.append((now, mode, cause))

    def switch(self, mode: str, now: float) -> str:
        """Returns why not, if it cannot."""
        if mode not in (DISABLED, DAMPING, LOCOMOTION, LOW_LEVEL):
            return f"no operation mode {mode!r}"
        if mode == LOW_LEVEL and now - self._commanded > _WATCHDOG_SECONDS:
            return "no low-level commands are arriving"
        if mode == LOW_LEVEL and "error" in self._faults:
            return "the robot has an error"
        self._enter(mode, "request", now)
        return "" if self.mode == mode else "the robot is not standing"

    def inject(self, fault: str, now: float) -> None:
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

    def advance(self, now: float) -> None:
        """One packet's worth of physics."""
        if self.mode == LOW_LEVEL and now - self._commanded > _WATCHDOG_SECONDS:
            self._enter(self._on_timeout, "watchdog", now)
        if self.mode == LOW_LEVEL and now - self._faults.get("error", now) > _SHUTDOWN_DELAY:
            self._enter(self._on_timeout, "error", now)
        if self.mode != LOCOMOTION:
            self._fallback.release()
            self._robots.wrench[0, 0] = 1500 * (now - self._faults.get("topple", -np.inf) < 0.3)
        for _ in range(FULL_HZ // PACKET_HZ):
            if self.mode == LOCOMOTION:
                self._fallback.stand()
            elif self.mode == DAMPING:
                self._fallback.sink()
            elif self.mode == LOW_LEVEL:
                self._robots.drive(self._torque[None], self._damping)
            else:
                self._robots.drive(_NO_DAMPING[None], _NO_DAMPING)
        self.time += 1 / PACKET_HZ
        self.has_fallen |= self.mode in (LOW_LEVEL, LOCOMOTION) and bool(self._robots.fallen()[0])

    def packet(self) -> bytes | None:
        if "silence" in self._faults:
            return None
        robots, seen = self._robots, self._observation
        qpos, qvel = robots.qpos[0], robots.qvel[0]
        angles, speeds, turn = robots.joint_angles[0], robots.joint_speeds[0], quat2mat(qpos[3:7])
        seen["time"], seen["error"], seen["battery_charge"] = self.time, "error" in self._faults, 90
        seen["translation"], seen["orientation"] = qpos[:3], qpos[3:7]
        seen["linear_velocity"], seen["angular_velocity"] = qvel[:3] @ turn, qvel[3:6]
        seen["imu_orientation"] = qmult(qpos[3:7], _IMU_TURN)
        seen["gyro"] = qvel[3:6] @ _IMU_AXES * (np.nan if "nan" in self._faults else 1)
        seen["acceleration"] = robots.accelerometer[0] @ _IMU_AXES
        seen["motor_torque"][_MOTOR_SLOTS] = robots.torque[0]
        for kind, values in (("position", angles), ("velocity", speeds)):
            seen[f"motor_{kind}"][_MOTOR_SLOTS], seen[f"joint_{kind}"][_JOINT_SLOTS] = np.split(
                values, [20]
            )
        return seen.tobytes() + self._trailer
