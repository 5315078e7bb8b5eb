"""Serves the console: shows the robot to every page, and obeys the one that holds the handle."""

import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np
from websockets.sync.server import ServerConnection

from mhc_core import digit
from mhc_core.client import Client
from mhc_core.errors import MhcError
from mhc_core.robot import Mode, State, Status
from mhc_teleop.console import steering
from mhc_teleop.console.aim import Aim, Sight
from mhc_teleop.console.doings import Doings
from mhc_teleop.console.handle import Handle
from mhc_teleop.console.requests import Requests
from mhc_teleop.console.tour import tour
from mhc_teleop.web.library import Library, mask_of_parts
from mhc_teleop.web.server import PageServer, heard_within
from mhc_teleop.web.stage import Body, Stage, ground_under

_PUSH = 50.0  # N s
_PUSHES = {"Ahead": (_PUSH, 0), "Back": (-_PUSH, 0), "Left": (0, _PUSH), "Right": (0, -_PUSH)}
_FRAME_SECONDS, _STALE_SECONDS, _TOUR_DELAY = 0.04, 0.5, 1.0
_CAMERA_EASE = 0.15  # of the way to the robot, in each frame
_NO_CONTROLLER = "No word from the controller: the robot's state is unknown."

Message = dict[str, Any]


@dataclass(eq=False)
class _Page:
    notices: list[str] = field(default_factory=list)
    hover: Message | None = None
    emergency: float | None = None  # the page's own mark on its last emergency stop
    subject: np.ndarray | None = None


class Console:
    """`scene` is the simulated world without the robot."""

    def __init__(
        self,
        client: Client,
        port: int,
        with_tour: bool = False,
        scene: mujoco.MjModel | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client, self._tour_due, self._clock = client, with_tour, clock
        self._stage, self._library, self._handle = Stage(scene), Library(), Handle()
        self._doings, self._requests = Doings(client, self._notify), Requests(client, self._notify)
        self._pages: list[_Page] = []
        self._status: Status | None = None
        self._heard, self._scenery = -math.inf, self._stage.still
        self._lock = threading.Lock()
        self.server = PageServer("console.html", self._session, port)

    def update(self, status: Status, scenery: np.ndarray | None = None) -> None:
        """Call this with each new status, and with the poses of the scene's bodies."""
        with self._lock:
            self._doings.watch(status)
            self._requests.watch(status.state)
            last, now = self._fresh(), self._clock()
            if not last or last.state.mode != status.state.mode:
                self._let_go()  # so that nothing springs back when the robot is engaged again
            self._status, self._heard = status, now
            if scenery is not None and scenery.shape == self._scenery.shape:
                self._scenery = scenery
            self._check_handle()
            settled = self._handle.holder and now - self._handle.since > _TOUR_DELAY
            if self._tour_due and settled and status.state.mode == Mode.ENGAGED:
                self._tour_due = False
                if not (status.state.hardware or self._doings.busy):
                    self._doings.begin_tour(tour(self._client))

    def close(self) -> None:
        self.server.close()
        with self._lock:
            self._let_go()
            self._status = None

    def _fresh(self) -> Status | None:
        return self._status if self._clock() - self._heard < _STALE_SECONDS else None

    def _notify(self, text: str) -> None:
        for page in list(self._pages):
            page.notices.append(text)

    def _let_go(self, why: str = "") -> None:
        if why and self._doings.busy:
            self._notify(f"Stopped: {why}.")
        self._doings.end_all()
        self._handle.let_go()

    def _check_handle(self) -> None:
        if self._handle.lapsed(self._clock()):
            self._let_go("the page went silent")
        elif self._handle.holder and not self._fresh():
            self._let_go("the controller went silent")

    def _session(self, connection: ServerConnection) -> None:
        offer = self._library.offer() | steering.offer() | {"pushes": list(_PUSHES)}
        connection.send(json.dumps({"stage": self._stage.furniture | offer}))
        self._pages.append(page := _Page())
        try:
            while True:
                notices = [page.notices.pop(0) for _ in range(len(page.notices))]
                connection.send(json.dumps({"notices": notices, "state": self._state(page)}))
                for message in heard_within(connection, _FRAME_SECONDS):
                    self._hear(page, message)
        finally:
            self._pages.remove(page)
            with self._lock:
                if self._handle.holder is page:
                    self._let_go("the page closed")

    def _hear(self, page: _Page, message: Message) -> None:
        if message["do"] == "emergency" and page.emergency != message["at"]:
            page.emergency = message["at"]
            self._requests.request("stop")  # before the lock, so that it waits for nothing
        try:
            with self._lock:
                self._obey(page, message)
        except MhcError as error:
            page.notices.append(f"Not done: {error}")

    def _obey(self, page: _Page, message: Message) -> None:
        """Whatever ends motion is obeyed from any page, however late."""
        self._check_handle()
        match verb := message["do"]:
            case "release":
                if self._handle.holder is page:
                    self._let_go("the page lost the focus")
            case "stop" | "emergency":
                self._tour_due = False
                self._let_go()
            case "disengage":
                self._let_go()
                self._requests.request(verb)
            case "end":
                self._doings.end("clip", "tour")
            case _:
                objection = self._objection(page, message)
                if not objection:
                    self._start(page, message)
                elif verb != "hold":
                    raise MhcError(objection)

    def _objection(self, page: _Page, message: Message) -> str:
        if not (status := self._fresh()):
            return "no word from the controller"
        objection = self._handle.squeeze(page, message["grip"], message["stamp"], self._clock())
        if status.state.mode != Mode.ENGAGED and message["do"] not in ("engage", "reset"):
            return objection or "the robot is not engaged"
        return objection

    def _start(self, page: _Page, message: Message) -> None:
        doings = self._doings
        match verb := message["do"]:
            case "hold":
                page.hover = message if message["ray"] else None
                try:
                    doings.steer(steering.directive(message["fields"], message["arms"]))
                    doings.reach(message["targets"])
                except MhcError:
                    self._let_go()  # so that the page does not go on showing what was refused
                    raise
            case "play":
                clip = self._library.load(message["clip"])
                doings.play(clip, mask_of_parts(message["parts"]), message["loop"])
            case "follow":
                if not message["parts"]:
                    doings.end("clip")
                else:
                    doings.follow(mask_of_parts(message["parts"]))
            case "click":
                doings.run_errand(self._aim(message))
                self._handle.grip += 1  # the sliders would fight the errand
            case "push":
                impulse = _PUSHES[message["side"]]
                self._requests.call(verb, lambda: self._client.push(*impulse))
            case "engage" | "reset":
                self._let_go()
                self._requests.request(verb)

    def _aim(self, pointing: Message) -> Aim:
        ground = ground_under(Body.of(self._client.status.state).frames())
        ray = pointing["ray"]
        origin, direction = (np.array(ray[name], float) for name in ("origin", "direction"))
        sight = Sight(self._stage.scene, self._scenery, ground)
        return sight.aim(origin, direction, self._client.carrying, pointing["down"])

    def _state(self, page: _Page) -> Message:
        with self._lock:
            self._check_handle()
            status, handle, errand = self._fresh(), self._handle, self._doings.errand
            state = {
                "stamp": self._clock(),
                "grip": handle.grip,
                "yours": handle.holder is page,
                "taken": handle.holder not in (None, page),
                "emergency": page.emergency,
                "goal": errand and errand.point.tolist(),
                "doing": self._doings.describe(status) if status else "",
            }
        if not status:
            alarm = f"{self._requests.alarm} {_NO_CONTROLLER}".strip()
            return state | {"mode": "Unknown", "alarm": alarm, "engaged": False}
        return state | self._describe(status.state) | self._view(page, status)

    def _describe(self, state: State) -> Message:
        robot = "Robot" if state.hardware else "Simulator"
        return {
            "mode": f"{robot}, {state.mode.name.lower()}: {state.reason}",
            "alarm": state.alarm or self._requests.alarm,
            "engaged": state.mode == Mode.ENGAGED,
            "simulated": not state.hardware,
        }

    def _view(self, page: _Page, status: Status) -> Message:
        body = Body.of(status.state)
        if not np.isfinite(np.hstack(body)).all():
            return {}
        frames = body.frames()
        ground = ground_under(frames)
        last = ground if page.subject is None else page.subject
        page.subject = last + _CAMERA_EASE * (ground - last)
        picture = self._stage.picture(
            frames, page.subject, self._scenery, (status.target, status.mask)
        )
        view: Message = {"picture": picture, "carrying": self._client.carrying is not None}
        if status.state.mode == Mode.ENGAGED and not view["carrying"]:
            view["hands"] = dict(zip(digit.SIDES, status.hands.tolist(), strict=True))
        if page.hover and self._handle.holder is page:
            with suppress(MhcError):  # a click there would say why not
                aim = self._aim(page.hover)
                view["aim"] = {"words": aim.words, "point": aim.point.tolist()}
        return view
