import copy
import json
from collections import deque

import numpy as np
import pytest
from websockets.sync.client import connect

from mhc_core.control.controller import Controller
from mhc_core.control.policy import Policy
from mhc_core.control.safety import SetpointLimits
from mhc_core.directive import Directive
from mhc_core.robot import Command, Mode
from mhc_digit.bridge.json_api import PRIVILEGE, JsonApi
from mhc_digit.bridge.llapi import LowLevelApi
from mhc_digit.bridge.pilot import Pilot
from mhc_digit.bridge.websocket import PROTOCOL
from mhc_digit.emulator.json_rules import JsonRules
from mhc_digit.emulator.process import Emulator, emulated_endpoint
from mhc_digit.emulator.robot import AGILITY_STAND, EmulatedRobot
from mhc_digit.emulator.server import PacketPort


class Client:
    """A websocket to the emulator's rules, without the network. Each way takes a beat."""

    def __init__(self, rig):
        self.rig, self.outbox, self.inbox, self.sent = rig, deque(), deque(), []

    def __call__(self, text):
        self.inbox.append(text)

    def send(self, text):
        self.outbox.append(text)
        self.sent.append(json.loads(text)[0])

    def received(self):
        while self.inbox:
            yield self.inbox.popleft()

    def ask(self, kind, **fields):
        """At once. Returns the replies so far."""
        self.rig.rules.receive(self, json.dumps([kind, fields]), self.rig.now)
        return [json.loads(text) for text in self.received() if text.startswith('["')]

    def take(self, mode=None, priority=0):
        self.ask("request-privilege", privilege=PRIVILEGE, priority=priority)
        if mode:
            self.ask("action-set-operation-mode", mode=mode)


class Rig:
    """The bridge and the emulator in step, on a clock of their own, over the real UDP library.

    With no `policy` there is no physics either: the robot keeps still, and only changes modes.
    """

    def __init__(self, robot, policy=None):
        self.robot, self.rules, self.beats = robot, JsonRules(robot), 0
        self.controller = policy and Controller(policy)
        endpoint = emulated_endpoint()
        self.port, self.api = PacketPort(robot, endpoint.send_port), LowLevelApi(endpoint)
        self.websocket, self.operator = Client(self), Client(self)
        self.api.listen(standing=True)
        self.port.receive(0)
        self.port.send()
        self.json_api = JsonApi(self.websocket)
        self.pilot = Pilot(self.api, self.json_api, self.api.limits(), SetpointLimits(), 0.0)
        self.spoil, self.fields, self.states = (lambda command: command), {}, []
        self.run(0.06)

    @property
    def now(self):
        return self.beats / 1000

    @property
    def state(self):
        return self.states[-1]

    def _answer(self, state):
        if not self.controller:
            return Command(state.sequence, AGILITY_STAND, np.full(20, 99.0), np.full(20, 5.0))
        if self.fields:
            self.controller.offer(Directive.holding(self.fields))
        return self.controller.step(state)[0]

    def run(self, seconds):
        """Returns the states of that time."""
        first = len(self.states)
        for _ in range(round(1000 * seconds)):
            self.beats += 1
            self.port.receive(now := self.now)
            while self.websocket.outbox:
                self.rules.receive(self.websocket, self.websocket.outbox.popleft(), now)
            self.rules.advance(now)
            self.robot.watch(now)
            if self.controller:
                self.robot.move(now)
            self.port.send()
            self.pilot.beat(now)
            if self.beats % 20 == 0:
                self.states.append(self.pilot.report(now).state)
                if command := self.spoil(self._answer(self.state)):
                    self.pilot.supervisor.accept(command, now)
        return self.states[first:]

    def begin(self, verb):
        """Returns a list that the outcome will be put in."""
        self.pilot.request(verb, self.now, (outcome := []).append)
        return outcome

    def request(self, verb):
        outcome, deadline = self.begin(verb), self.now + 6
        while not outcome:
            assert self.now < deadline, f"no outcome of {verb}"
            self.run(0.001)
        self.run(0.02)
        return outcome[0]

    def engage(self):
        assert self.request("engage") == "" and self.state.mode == Mode.ENGAGED

    def inject(self, fault, on=True):
        message = json.dumps(["emulator-inject", {"fault": fault, "on": on}])
        self.rules.receive(self.operator, message, self.now)

    def modes(self):
        return [(mode, cause) for _, mode, cause in self.robot.log()["changes"]]

    def close(self):
        self.api.close()
        self.port.socket.close()


class RunningEmulator(Emulator):
    """In real time, with a websocket of our own to it."""

    def __init__(self):
        super().__init__()
        address = f"ws://127.0.0.1:{self.endpoint.json_port}"
        self.socket = connect(address, subprotocols=[PROTOCOL], proxy=None, legacy=True)

    def tell(self, kind, **fields):
        self.socket.send(json.dumps([kind, fields]))

    def log(self):
        self.tell("emulator-get-log")
        while (reply := json.loads(self.socket.recv(5)))[0] != "emulator-log":
            pass
        return reply[1]

    def modes(self):
        return [(mode, cause) for _, mode, cause in self.log()["changes"]]


@pytest.fixture
def emulator():
    yield (emulator := RunningEmulator())
    emulator.socket.close()
    emulator.process.kill()
    emulator.process.communicate()


@pytest.fixture(scope="session")
def still_robot():
    return EmulatedRobot()


@pytest.fixture
def rig(still_robot):
    robot = copy.copy(still_robot)  # its physics never runs, so that can be shared
    robot._faults, robot._changes = {}, []
    yield (rig := Rig(robot))
    rig.close()


@pytest.fixture
def moving_rig():
    rigs = []

    def make(policy=None):
        rigs.append(Rig(EmulatedRobot(), policy or Policy()))
        return rigs[0]

    yield make
    rigs.pop().close()
