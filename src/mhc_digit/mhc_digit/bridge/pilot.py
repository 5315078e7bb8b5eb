"""One beat of the bridge: read the robot, let the supervisor judge, and drive or let go."""

import math

import numpy as np

from mhc_core.control.safety import SetpointLimits, Supervisor
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, Report, State
from mhc_digit.bridge.json_api import DAMPING, LOCOMOTION, LOW_LEVEL, JsonApi
from mhc_digit.bridge.llapi import BASE_FROM_IMU, MOTOR_SLOTS, FallbackMode, LowLevelApi

_STREAM_FIRST = 0.02  # the robot refuses the switch unless commands are already arriving
# How long to keep sending while the robot is asked to take over, before leaving it to its watchdog:
# with good commands to follow, and with only damping to offer.
_HANDOVER_SECONDS, _BRAKING_SECONDS = 0.2, 0.02
_BRAKING_SHARE = 0.9  # of each motor's damping limit


class Pilot:
    def __init__(
        self,
        api: LowLevelApi,
        json_api: JsonApi,
        limits: dict[str, np.ndarray],
        setpoint_limits: SetpointLimits,
    ) -> None:
        self._api, self._json, self._max_torque = api, json_api, limits["torque"]
        self._braking = _BRAKING_SHARE * limits["damping"]
        self.supervisor = Supervisor(setpoint_limits, limits["damping"])
        self._sensors = api.sensors()
        self._mode, self._changed = Mode.IDLE, -math.inf
        self._switch_due = math.inf
        self.holding = False  # the robot may be obeying us

    def request(self, verb: str, now: float) -> None:
        mode = self._json.mode
        if verb == "engage" and not self.supervisor.mode.driven:
            if mode != LOCOMOTION or self.holding:
                raise MhcError(
                    f"the robot must be in {LOCOMOTION} mode, not {mode or 'unreachable'}"
                )
            if self._api.observation["error"]:
                raise MhcError("the robot reports an error")
        self.supervisor.request(verb, now)
        if verb == "stop":
            self._json.ask_for(DAMPING)
            if not (mode or self.holding):
                raise MhcError("the robot's websocket is down: use the hardware stop")

    def _watch_robot(self, now: float) -> None:
        supervisor, mode = self.supervisor, self._json.mode
        if self._api.observation["error"]:
            supervisor.hand_back("the robot reports an error", now)
        elif not mode:
            supervisor.hand_back("the robot's websocket was lost", now)
        elif self._json.refusal:
            supervisor.hand_back(self._json.refusal, now)
        elif mode == LOW_LEVEL:
            supervisor.confirm(now)
        elif supervisor.mode in (Mode.ENGAGED, Mode.DISENGAGING):
            self.holding = False
            leave = supervisor.hand_back if mode == LOCOMOTION else supervisor.fail
            leave(f"the robot went to {mode} mode by itself", now)

    def _follow_supervisor(self, now: float) -> None:
        mode = self.supervisor.mode
        if mode != self._mode:
            self._mode, self._changed = mode, now
            self._switch_due = now + _STREAM_FIRST if mode == Mode.ENGAGING else math.inf
            if mode == Mode.ENGAGING:
                self.holding, self._json.refusal = True, ""
            elif self.holding and not mode.driven:
                self._json.ask_for(LOCOMOTION if mode == Mode.IDLE else DAMPING)
        if now >= self._switch_due:
            self._switch_due = math.inf
            self._json.ask_for(LOW_LEVEL)
        released = (
            self._json.mode not in ("", LOW_LEVEL) and now - self._changed > _HANDOVER_SECONDS
        )
        if self.holding and released and not mode.driven:
            self.holding = False
            self._json.drop_privilege()

    def _send(self, now: float) -> None:
        supervisor, since = self.supervisor, now - self._changed
        standing = supervisor.catchable and supervisor.mode != Mode.STOPPED
        fallback = FallbackMode.LOCOMOTION if standing else FallbackMode.DAMPING
        handing_over = (
            supervisor.mode == Mode.IDLE and since < _HANDOVER_SECONDS and self._json.mode
        )
        command = supervisor.fresh_command(now)
        if not self.holding:
            if self._json.mode != LOW_LEVEL:  # else another program has it, or had
                self._api.send(fallback)
        elif command and (supervisor.mode.driven or handing_over):
            torque = command.kp * (command.setpoint - self._sensors["motor_position"])
            self._api.send(fallback, torque.clip(-self._max_torque, self._max_torque), command.kd)
        elif since < _BRAKING_SECONDS:
            self._api.send(fallback, 0.0, self._braking)

    def beat(self, now: float) -> None:
        if self._api.poll():
            self._sensors = self._api.sensors()
            self.supervisor.observe(self._sensors, now)
        self.supervisor.watch(now)
        self._watch_robot(now)
        self._follow_supervisor(now)
        self._send(now)

    def report(self, now: float) -> Report:
        observation, supervisor = self._api.observation, self.supervisor
        sequence = supervisor.issue(now)
        position = observation["translation"].copy()
        return Report(
            State(sequence, supervisor.mode, supervisor.reason, True, self._sensors, position),
            observation["linear_velocity"].copy(),
            BASE_FROM_IMU @ observation["acceleration"],
            observation["motor_torque"][MOTOR_SLOTS],
        )
