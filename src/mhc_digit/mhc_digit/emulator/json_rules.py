"""The emulator's JSON API: the privilege and the current action, as Agility's SDK describes them.

It has two messages of its own. `emulator-inject` takes a `fault`, which lasts until it is sent
again with `"on": false`, and `emulator-get-log` tells what the robot went through.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mhc_digit.bridge.json_api import DAMPING, DISABLED, LOCOMOTION, PRIVILEGE
from mhc_digit.emulator.robot import FAULTS, EmulatedRobot

Client = Callable[[str], object]  # sends a text to it

_OWN_FAULTS = ("websocket", "refuse", "ignore", "chatter")
_OPERATORS_MODES = (DISABLED, DAMPING, LOCOMOTION)  # as from the robot's own remote control
_SWITCH_SECONDS = 0.01
_CHATTER = ('["warning", {"info": "low battery"}]', '["privileges", {}]', '["news"]', "42", "{")


@dataclass
class _Action:
    client: Client
    reference: list[Any]
    mode: str
    due: float
    status: str = ""


def _tell(client: Client, reference: list[Any], kind: str, **fields: Any) -> None:
    client(json.dumps([kind, fields, *reference]))


class JsonRules:
    def __init__(self, robot: EmulatedRobot) -> None:
        self._robot = robot
        self._holder: Client | None = None
        self._priority = 0
        self._action: _Action | None = None
        self._faults: set[str] = set()

    def receive(self, client: Client, text: str | bytes, now: float) -> None:
        reference: list[Any] = []
        try:
            kind, fields, *reference = json.loads(text)
            if "websocket" in self._faults and not kind.startswith("emulator-"):
                return
            if "chatter" in self._faults and kind != "emulator-get-log":
                _tell(client, reference, "warning", info="a warning before the reply")
                for nonsense in _CHATTER:
                    client(nonsense)
            self._obey(client, reference, kind, fields, now)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            _tell(client, reference, "error", info=str(error))

    def leave(self, client: Client) -> None:
        if self._holder == client:
            self._holder = None

    def advance(self, now: float) -> None:
        """An action that fails is tried on and on, until it succeeds or is removed."""
        action = self._action
        if action and action.status != "success" and now >= action.due:
            refusal = "" if "ignore" in self._faults else self._robot.switch(action.mode, now)
            self._report(action, "failure" if refusal else "success", refusal)

    def _report(self, action: _Action, status: str, info: str = "") -> None:
        if status != action.status:
            action.status = status
            fields = {"status": status, "info": info}
            _tell(action.client, action.reference, "action-status-changed", **fields)

    def _end_action(self) -> None:
        if self._action:
            self._report(self._action, "inactive")
        self._action = None

    def _obey(
        self, client: Client, reference: list[Any], kind: str, fields: dict[str, Any], now: float
    ) -> None:
        match kind:
            case "get-robot-status":
                _tell(client, reference, "robot-status", **{"operation-mode": self._robot.mode})
            case "request-privilege" | "get-privileges":
                if kind == "request-privilege":
                    self._contest(client, int(fields.get("priority", 0)))
                privilege = {"privilege": PRIVILEGE, "has": self._holder == client}
                _tell(client, reference, "privileges", privileges=[privilege])
            case "drop-privilege":
                self.leave(client)
            case "action-set-operation-mode" | "remove-action" if self._holder != client:
                raise ValueError(f"the privilege {PRIVILEGE} is needed")
            case "action-set-operation-mode" if "refuse" in self._faults:
                raise ValueError("the operation mode cannot be changed now")
            case "action-set-operation-mode":
                action = _Action(client, reference, fields["mode"], now + _SWITCH_SECONDS)
                self._end_action()
                self._report(action, "running")
                self._action = action
            case "remove-action":
                if self._action and self._action.reference == [fields["reference-number"]]:
                    self._end_action()
            case "emulator-inject":
                self._inject(fields["fault"], fields.get("on", True), now)
            case "emulator-get-log":
                _tell(client, reference, "emulator-log", **self._robot.log())
            case _:
                raise ValueError(f"cannot do {kind} with {fields}")

    def _contest(self, client: Client, priority: int) -> None:
        """The loser is told only that its action is inactive: no more is promised."""
        if self._holder is None or priority >= self._priority or self._holder == client:
            if self._holder != client:
                self._end_action()
            self._holder, self._priority = client, priority

    def _inject(self, fault: str, on: bool, now: float) -> None:
        if fault in _OPERATORS_MODES:
            self._robot.switch(fault, now, "operator")
        elif fault in _OWN_FAULTS:
            self._faults = self._faults | {fault} if on else self._faults - {fault}
        elif fault in FAULTS:
            self._robot.inject(fault, on, now)
        else:
            valid = ", ".join(FAULTS + _OWN_FAULTS + _OPERATORS_MODES)
            raise ValueError(f"no fault {fault!r}; valid: {valid}")
