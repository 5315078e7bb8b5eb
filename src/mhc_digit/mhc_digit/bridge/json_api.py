"""The robot's JSON API: its operation mode, and the privilege to change that.

A request is a generator that the caller steps once a beat. It ends when the robot has done what
was asked, and raises `MhcError` with the cause otherwise.
"""

import json
import math
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

from mhc_core.errors import MhcError
from mhc_digit.bridge.websocket import Websocket

PRIVILEGE = "change-action-command"
DISABLED, DAMPING, LOCOMOTION, LOW_LEVEL = "disabled", "damping", "locomotion", "low-level-api"
DOWN = (DAMPING, DISABLED)  # the modes in which it does not hold itself up
SILENCE_SECONDS = 0.3
LOST = "the robot's websocket was lost"

_POLL_SECONDS, _SWITCH_SECONDS = 0.05, 1.0
_TAKEN = "another client took the privilege"

Steps = Iterator[None]


class JsonApi:
    def __init__(self, websocket: Websocket) -> None:
        self._websocket = websocket
        self._now = self._heard = self._polled = -math.inf
        self._mode = ""
        self._reference = self._awaited = self._action = 0
        self._answers: dict[str, dict[str, Any]] = {}  # to the awaited message, by type
        self._claimed = self._granted = False
        self.interruption = ""  # why our latest claim or action no longer stands
        self.notices: deque[str] = deque(maxlen=20)  # what the robot said unasked

    @property
    def mode(self) -> str:
        """The robot's operation mode; empty while it is unknown."""
        return self._mode if self._now - self._heard < SILENCE_SECONDS else ""

    @property
    def in_command(self) -> bool:
        """Whether the robot's current action is ours, and we may still change it."""
        return bool(self._granted and self._action and not self.interruption)

    def update(self, now: float) -> None:
        self._now = now
        for text in self._websocket.received():
            if text is None:
                self._mode, self._granted, self.interruption = "", False, LOST
                continue
            try:
                kind, fields, *reference = json.loads(text)
                self._hear(kind, dict(fields), reference[0] if reference else None)
            except (ValueError, TypeError, LookupError, RecursionError):
                self.notices.append(f"a message that makes no sense: {text[:200]!r}")
        if now - self._polled >= _POLL_SECONDS:
            self._polled = now
            self._send("get-robot-status")
            if self._granted:  # the robot need not say that it has been taken away
                self._send("get-privileges")

    def _hear(self, kind: str, fields: dict[str, Any], reference: object) -> None:
        ours, info = bool(reference) and reference == self._action, fields.get("info")
        match kind:
            case "robot-status":
                self._mode, self._heard = str(fields["operation-mode"]), self._now
            case "privileges":
                has = any(e["privilege"] == PRIVILEGE and e["has"] for e in fields["privileges"])
                if self._granted and not has:
                    self.interruption = _TAKEN
                self._granted = has and self._claimed
            case "action-status-changed" if ours and fields["status"] == "inactive":
                self.interruption = _TAKEN
            case "action-status-changed" | "error" if ours:
                if kind == "error" or fields["status"] == "failure":
                    self.interruption = f"the robot refused: {info}"
            case "warning" | "event":
                self.notices.append(f"{kind}: {info}")
            case "error" if reference is None:
                self.notices.append(f"{kind}: {info}")
        if reference == self._awaited:
            self._answers[kind] = fields

    def _send(self, kind: str, fields: dict[str, Any] | None = None) -> int:
        self._reference += 1
        self._websocket.send(json.dumps([kind, fields or {}, self._reference]))
        return self._reference

    def _ask(self, kind: str, answer: str, fields: dict[str, Any] | None = None) -> Steps:
        self._awaited, self._answers, asked = self._send(kind, fields), {}, self._now
        while answer not in self._answers:
            if "error" in self._answers:
                raise MhcError(f"the robot refused: {self._answers['error'].get('info')}")
            if self._now - asked > SILENCE_SECONDS:
                raise MhcError("the robot's websocket does not answer")
            yield

    def wait(self, seconds: float) -> Steps:
        end = self._now + seconds
        while self._now < end:
            yield

    def ask_mode(self) -> Generator[None, None, str]:
        """The mode now. `mode` may be a poll old, and an operator may have acted since."""
        yield from self._ask("get-robot-status", "robot-status")
        return self._mode

    def claim(self) -> Steps:
        """At the lowest priority, so that MHC never outranks an operator."""
        self._claimed = True
        wish = {"privilege": PRIVILEGE, "priority": 0}
        yield from self._ask("request-privilege", "privileges", wish)
        if not self._granted:
            raise MhcError("another client has the privilege")
        self.interruption = ""

    def switch(self, mode: str) -> Steps:
        """Only the robot's status confirms it. An action's `success` does not."""
        self._action, asked = self._send("action-set-operation-mode", {"mode": mode}), self._now
        while (yield from self.ask_mode()) != mode:
            if self.interruption:
                raise MhcError(self.interruption)
            if self._now - asked > _SWITCH_SECONDS:
                raise MhcError(f"the robot stays in {self._mode} mode")
            yield from self.wait(0.005)

    def let_go(self) -> None:
        """Leaves no action behind: even one that has failed may still succeed later."""
        if self._action:
            self._send("remove-action", {"reference-number": self._action})
        if self._claimed:
            self._send("drop-privilege", {"privilege": PRIVILEGE})
        self._action, self._claimed, self._granted = 0, False, False

    def close(self) -> None:
        self.let_go()
        self._websocket.close()
