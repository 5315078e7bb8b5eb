"""One beat of the bridge: read the robot, let the supervisor judge, and drive or let go.

Only a person's `engage` or `stop` asks for the privilege. All else that the bridge does to the
robot's mode needs the privilege still in hand, and the robot still in the mode that we put it in.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mhc_core.control.safety import SetpointLimits, Supervisor
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, Report, State
from mhc_digit.bridge.drives import Drives
from mhc_digit.bridge.json_api import DAMPING, DOWN, LOCOMOTION, LOST, LOW_LEVEL, JsonApi, Steps
from mhc_digit.bridge.llapi import BASE_FROM_IMU, FallbackMode, LowLevelApi

Answer = Callable[[str], object]  # is given the cause of a failure, or "" for a success

_STREAM_FIRST = 0.02  # the robot refuses the switch unless commands are already arriving
_HANDOVER_SECONDS = 0.2  # the longest that we go on balancing while the robot takes over
_CONFIRM_SECONDS, _RETRY_SECONDS = 0.5, 0.25  # until an alarm; between two tries of a stop
_LINK_SECONDS = 1.0  # until a silent link is an alarm
_ADVICE = "use the hardware stop"


class _Call(NamedTuple):
    verb: str
    was_driven: bool
    answer: Answer


class Pilot:
    def __init__(
        self,
        api: LowLevelApi,
        json_api: JsonApi,
        limits: dict[str, np.ndarray],
        setpoint_limits: SetpointLimits,
        now: float,
    ) -> None:
        self._api, self._json, self._limits = api, json_api, limits
        self.supervisor = Supervisor(setpoint_limits, limits["damping"])
        self._sensors, self._sensed, self._linked = api.sensors(), now, now
        self._now = now
        self._drives: Drives | None = None  # while the robot may be obeying us
        self._driving = False
        # The change of mode that is under way: what it is, since when, and what holds it up.
        self._errand: Steps | None = None
        self._purpose, self._begun, self._hindrance = "", now, ""
        self._balance_until = -math.inf
        self._calls: list[_Call] = []

    @property
    def busy(self) -> bool:
        """Whether we drive the robot, or still wait for it to confirm a change of mode."""
        return self._driving or bool(self._errand)

    def request(self, verb: str, now: float, answer: Answer) -> None:
        """A person's word. `answer` is called once, when the robot has done it or will not."""
        call = _Call(verb, self.supervisor.mode.driven, answer)
        try:
            if verb == "engage" and not call.was_driven:
                self._check_ready(now)
            self.supervisor.request(verb, now)
        except MhcError as error:
            answer(str(error))
            return
        if verb == "engage" and not call.was_driven:
            self._driving = True
            self._begin("engagement", self._take(), now)
        elif verb == "stop" and self._purpose != "emergency stop":
            self._driving, self._balance_until = False, -math.inf
            self._begin("emergency stop", self._damp(), now)
        self._calls.append(call)

    def _check_ready(self, now: float) -> None:
        if self.busy:
            raise MhcError(f"the robot has not confirmed the {self._purpose} yet")
        if (mode := self._json.mode) != LOCOMOTION:
            raise MhcError(f"the robot must be in {LOCOMOTION} mode, not {mode or 'unreachable'}")
        if self._api.observation["error"]:
            raise MhcError("the robot reports an error")
        if self.supervisor.is_stepping(now):
            raise MhcError("the robot is not standing still")

    def _begin(self, purpose: str, errand: Steps | None, now: float) -> None:
        self._purpose, self._errand, self._begun, self._hindrance = purpose, errand, now, ""

    def _take(self) -> Steps:
        try:
            yield from self._json.claim()
            if not (command := self.supervisor.fresh_command(self._now)):
                raise MhcError("no controller is answering")
            self._drives = Drives(self._api, self._limits, command, self._now)
            yield from self._json.wait(_STREAM_FIRST)
            if (mode := (yield from self._json.ask_mode())) != LOCOMOTION:
                raise MhcError(f"the robot went to {mode} mode")
            yield from self._json.switch(LOW_LEVEL)
            self.supervisor.confirm(self._now)
        except MhcError as error:
            self.supervisor.hand_back(str(error), self._now)

    def _give_back(self, mode: str) -> Steps:
        """Where we may not ask for `mode`, or asking fails, the robot's watchdog enters it."""
        json_api = self._json
        try:
            ours = json_api.in_command and (yield from json_api.ask_mode()) == LOW_LEVEL
            if ours and json_api.in_command:
                yield from json_api.switch(mode)
        except MhcError as error:
            self._hindrance = str(error)
        self._balance_until = -math.inf
        json_api.let_go()
        while self._drives:
            with suppress(MhcError):
                if (yield from json_api.ask_mode()) != LOW_LEVEL:
                    self._drives = None
                    return
            yield from json_api.wait(0.02)

    def _damp(self) -> Steps:
        """A robot that an operator has disabled is stopped already, and stays disabled."""
        json_api = self._json
        while True:
            try:
                if (yield from json_api.ask_mode()) not in DOWN:
                    yield from json_api.claim()
                    yield from json_api.switch(DAMPING)
                break
            except MhcError as error:
                self._hindrance = str(error)
            retry = self._now + _RETRY_SECONDS
            while self._now < retry and json_api.mode not in DOWN:
                yield
            yield
        json_api.let_go()
        self._drives = None

    def _watch_robot(self, now: float) -> None:
        supervisor, mode = self.supervisor, self._json.mode
        switching = supervisor.mode == Mode.ENGAGING
        if not mode:
            supervisor.hand_back(LOST, now)
        elif mode != LOW_LEVEL and not (switching and mode == LOCOMOTION):
            self._follow_robot(f"the robot went to {mode} mode", now)
        elif self._api.observation["error"]:
            supervisor.hand_back("the robot reports an error", now)
        elif self._json.interruption and not switching:
            supervisor.hand_back(self._json.interruption, now)

    def _robots_mode(self) -> Mode:
        """Ours, unless the robot says that it is not under low-level control."""
        if self._json.mode in ("", LOW_LEVEL):
            return self.supervisor.mode
        return Mode.STOPPED if self._json.mode in DOWN else Mode.IDLE

    def _follow_robot(self, reason: str, now: float) -> None:
        self.supervisor.rest(self._robots_mode(), reason, now)

    def _change_modes(self, now: float) -> None:
        mode = self.supervisor.mode
        if self._driving and not mode.driven:
            self._driving = False
            self._balance_until = now + _HANDOVER_SECONDS * (mode == Mode.IDLE)
            errand = self._give_back(LOCOMOTION if mode == Mode.IDLE else DAMPING)
            self._begin("hand-back", errand, now)
        if self._errand and next(self._errand, "done"):
            self._begin("", None, now)
        if not self.busy and self._robots_mode() != self.supervisor.mode:
            self._follow_robot(f"the robot is in {self._json.mode} mode", now)

    def _send(self, now: float) -> None:
        supervisor, mode = self.supervisor, self._json.mode
        if self._drives:
            standing = supervisor.catchable and supervisor.mode != Mode.STOPPED
            fallback = FallbackMode.LOCOMOTION if standing else FallbackMode.DAMPING
            balancing = supervisor.mode.driven or self._driving or now < self._balance_until
            command = supervisor.fresh_command(now) if balancing else None
            in_control = supervisor.mode in (Mode.ENGAGED, Mode.DISENGAGING)
            self._drives.send(fallback, command, in_control, now)
        elif mode not in ("", LOW_LEVEL):  # else another program may be driving
            self._api.listen(standing=mode not in DOWN)

    def _unconfirmed(self, now: float) -> str:
        if self._driving or not self._errand or now - self._begun < _CONFIRM_SECONDS:
            return ""
        cause = self._hindrance or ("no answer yet" if self._json.mode else LOST)
        return f"the {self._purpose} is NOT confirmed ({cause}): {_ADVICE}"

    def _alarm(self, now: float) -> str:
        if unconfirmed := self._unconfirmed(now):
            return unconfirmed
        if now - self._linked > _LINK_SECONDS:
            return f"{LOST}, so no stop can reach the robot: {_ADVICE}"
        if now - self._sensed > _LINK_SECONDS:
            return "the robot sends no observations: the pose that is shown is old"
        return ""

    def _outcome(self, call: _Call, now: float) -> str | None:
        """None while it is still open."""
        mode, reason = self.supervisor.mode, self.supervisor.reason
        if call.verb == "engage" and mode == Mode.ENGAGED:
            return ""
        if self.busy:
            return self._unconfirmed(now) or None
        if call.verb == "engage":
            return reason
        if call.verb == "disengage" and call.was_driven and mode != Mode.IDLE:
            return f"the robot was not handed back standing: {reason}"
        return ""

    def beat(self, now: float) -> None:
        self._now = now
        self._json.update(now)
        if self._json.mode:
            self._linked = now
        if self._api.poll():
            self._sensors, self._sensed = self._api.sensors(), now
            self.supervisor.observe(self._sensors, now)
        self.supervisor.watch(now)
        if self.supervisor.mode.driven:
            self._watch_robot(now)
        self._change_modes(now)
        self._send(now)
        for call in self._calls[:]:
            if (outcome := self._outcome(call, now)) is not None:
                self._calls.remove(call)
                call.answer(outcome)

    def report(self, now: float) -> Report:
        observation, supervisor = self._api.observation, self.supervisor
        mode, reason = supervisor.mode, supervisor.reason
        if self._purpose == "emergency stop":
            mode, reason = self._robots_mode(), "the emergency stop is not confirmed yet"
        position, alarm = observation["translation"].copy(), self._alarm(now)
        return Report(
            State(supervisor.issue(now), mode, reason, True, self._sensors, position, alarm),
            observation["linear_velocity"].copy(),
            BASE_FROM_IMU @ observation["acceleration"],
            self._api.torque(),
        )
