"""The console in real Chromium. The robot's time is the console's clock, and the tests move it."""

import io
import json
import math
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import imageio.v3 as iio
import mujoco
import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_core.robot import Mode
from mhc_sim.local import LocalClient
from mhc_teleop.console.aim import Sight
from mhc_teleop.console.app import Console
from mhc_teleop.console.handle import SILENCE_SECONDS, Handle
from mhc_teleop.console.tour import tour
from mhc_teleop.web.stage import Stage

expect.set_options(timeout=20_000)

# Notes the last stamp that the page has answered.
LISTEN = """
    window.answered = -1;
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (text) {
        answered = JSON.parse(text).stamp ?? answered;
        send.call(this, text);
    };
"""
PROJECT = """async ([point, subject]) => {
    const { x, y, width, height } = document.getElementById("view").getBoundingClientRect();
    const canvas = { clientWidth: width, clientHeight: height, addEventListener() {} };
    const { matrix } = Object.assign(new (await import("./camera.js")).Camera(canvas), { subject });
    const seen = new DOMMatrix(matrix).transformPoint(new DOMPoint(...point));
    return [x + width * (1 + seen.x / seen.w) / 2, y + height * (1 - seen.y / seen.w) / 2];
}"""
UNDRAWN = "Worker = class { postMessage() {} }"  # drawing in software is slow


def room():
    return mujoco.MjSpec.from_string("""
    <mujoco><worldbody>
      <geom type="plane" size="0 0 1"/>
      <geom type="box" pos="1.45 0.9 0.35" size="0.8 0.6 0.35"/>
      <body name="parcel" pos="0.9 0.9 0.85" euler="0 0 90">
        <freejoint/><geom type="box" size="0.15 0.2 0.15" mass="2" rgba="0.9 0.1 0.1 1"/>
      </body>
    </worldbody></mujoco>""")


class Relay:
    """A network between the page and the server, which can stall in either direction."""

    def __init__(self, address):
        self.port, self.listener = urlsplit(address).port, socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.up, self.down = threading.Event(), threading.Event()
        self.flow()
        threading.Thread(target=self.accept, daemon=True).start()

    def flow(self):
        self.up.set()
        self.down.set()

    def accept(self):
        with suppress(OSError):
            while True:
                page, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", self.port))
                for way in ((page, server, self.up), (server, page, self.down)):
                    threading.Thread(target=self.carry, args=way, daemon=True).start()

    def carry(self, source, sink, flowing):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and flowing.wait():
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


class Desk:
    def __init__(self, page, scene=None, with_tour=False):
        self.page, self.client, self.now = page, LocalClient(scene=scene), 0.0
        self.world, self.faults = scene and scene.compile(), []
        self.console = Console(self.client, 0, with_tour, self.world, lambda: self.now)
        self.address = self.console.server.address
        page.on("pageerror", lambda error: self.faults.append(error))
        page.add_init_script(LISTEN)

    def open(self, address=None, drawn=False):
        if not drawn:
            self.page.add_init_script(UNDRAWN)
        self.step()
        self.page.goto(address or self.address)
        expect(self.page.locator("#mode")).to_contain_text("engaged")
        self.run(0.1)
        return self.page

    def step(self, seconds=pose.DT):
        """Without waiting for the page."""
        for _ in range(round(seconds / pose.DT)):
            self.now += pose.DT
            self.console.update(self.client.next_status(), self.client.simulator.scene_poses())

    def run(self, seconds):
        for _ in range(round(seconds / 0.1)):
            self.page.wait_for_function("now => answered >= now", arg=self.now, polling=5)
            self.step(0.1)

    def until(self, condition, seconds=2.0):
        for _ in range(round(seconds / 0.1)):
            self.run(0.1)
            if condition():
                return
        pytest.fail(f"not within {seconds} s: {self.page.locator('#notices').inner_text()}")

    def asked(self, field):
        return self.client.status.target[pose.INDEX[field]]

    @property
    def sources(self):
        return [source.split(" #")[0] for source in self.client.status.sources]

    def walk(self):
        self.page.keyboard.down("w")
        self.until(lambda: self.asked("vx") > 0.3)

    def pixel(self, point):
        """Where a point of the world is on the screen, from a camera like the page's own."""
        ground = self.client.status.state.position * (1, 1, 0)
        return self.page.evaluate(PROJECT, [list(map(float, point)), ground.tolist()])

    def box(self, label):
        return self.page.get_by_label(f"{label} value")


@pytest.fixture
def make_desk(browser_page):
    desks = []
    yield lambda **options: desks.append(Desk(browser_page, **options)) or desks[-1]
    for desk in desks:
        desk.console.close()
        assert not desk.faults


@pytest.fixture
def desk(make_desk):
    return make_desk()


def test_the_robot_stands_when_the_page_goes_silent_loses_the_focus_or_closes(desk):
    relay = Relay(desk.address)
    page = desk.open(relay.address)
    for way in (relay.up, relay.down):
        desk.walk()
        way.clear()
        desk.step(0.5)
        assert not desk.sources and desk.asked("vx") == 0
        relay.flow()
        expect(page.locator("#notices")).to_contain_text("the page went silent")
        page.keyboard.down("w")  # it repeats
        desk.run(0.3)
        assert not desk.sources, "neither what was queued nor a key that is still down counts"
        page.keyboard.up("w")

    desk.walk()
    tools = page.context.new_cdp_session(page)  # Playwright feigns the focus for every page
    tools.send("Emulation.setFocusEmulationEnabled", {"enabled": False})
    context = tools.send("Target.getTargetInfo")["targetInfo"]["browserContextId"]
    tools.send("Target.createTarget", {"url": "about:blank", "browserContextId": context})
    expect(page.locator("#notices")).to_contain_text("lost the focus")
    desk.step(0.1)
    assert not desk.sources
    page.bring_to_front()
    tools.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
    desk.run(0.1)

    page.get_by_label("Loop").check()
    page.get_by_role("button", name="Play").click()
    desk.until(lambda: desk.sources)
    page.close()
    desk.step(0.5)
    assert not desk.sources
    relay.listener.close()


def test_keys_act_while_they_are_down_wherever_the_focus_is(desk):
    page = desk.open()
    desk.box("Height").click()
    desk.walk()
    for _ in range(10):
        page.keyboard.down("w")
    desk.run(0.3)
    assert desk.asked("vx") == pytest.approx(0.5)
    page.keyboard.up("w")
    desk.run(0.3)
    assert not desk.sources
    page.locator("#clip").click()
    page.keyboard.down("a")
    desk.until(lambda: desk.asked("turn_rate") > 0.3)
    page.keyboard.press("x")
    desk.run(0.2)
    assert not desk.sources


def test_numbers_are_sent_whole_and_sliders_run_the_way_the_robot_goes(desk):
    page = desk.open()
    desk.box("Height").fill("")
    for letter in "0.85":
        page.keyboard.type(letter)
        desk.run(0.1)
        assert not desk.sources
    page.keyboard.press("Enter")
    desk.until(lambda: desk.asked("height") == pytest.approx(0.85))
    desk.box("Forward").fill("15")
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("valid: -0.75 to 1.5")

    for label, field, sign in (
        ("Turn", "turn_rate", 1),
        ("Sideways", "vy", 1),
        ("Lean", "roll", -1),
    ):
        page.get_by_label(label, exact=True).click(position={"x": 25, "y": 5})  # on the left
        desk.until(lambda field=field, sign=sign: sign * desk.asked(field) > 0.05)
    assert desk.asked("vx") == 0
    page.get_by_role("button", name="Reset").click()
    expect(desk.box("Height")).to_have_value("0.98")
    expect(desk.box("Turn")).to_have_value("0")
    desk.run(0.3)
    assert not desk.sources


def test_one_stop_ends_the_tour_a_clip_and_the_sliders(make_desk):
    desk = make_desk(with_tour=True)
    page = desk.open()
    desk.until(lambda: desk.sources)
    page.keyboard.press("x")
    desk.run(0.3)
    assert not desk.sources

    page.locator("#clip").select_option(label="wave")
    page.get_by_role("button", name="Play").click()
    desk.box("Bow").fill("0,2")
    page.keyboard.press("Enter")
    desk.until(lambda: sorted(desk.sources) == ["clip wave", "console"])
    expect(page.locator("#doing")).to_contain_text("clip wave")
    assert "#" not in page.locator("#doing").inner_text()
    page.get_by_label("left leg").uncheck()
    desk.until(lambda: not (desk.client.status.mask & pose.LIMBS["left_leg"]).any(), 0.5)
    assert (desk.client.status.mask & pose.ARMS).any()
    page.get_by_role("button", name="Play").focus()
    page.keyboard.press("Space")
    desk.run(0.3)
    assert not desk.sources and desk.client.status.state.mode == Mode.ENGAGED

    page.set_viewport_size({"width": 420, "height": 320})
    page.get_by_role("button", name="Record video").scroll_into_view_if_needed()
    for button in ("#stop", "#emergency"):
        expect(page.locator(button)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Shift+Space")
    desk.until(lambda: desk.client.status.state.mode == Mode.STOPPED)
    page.get_by_role("button", name="Engage", exact=True).click()
    expect(page.locator("#notices")).to_contain_text("Could not engage: the robot is down")


def test_an_unconfirmed_emergency_stop_is_an_alarm_and_is_tried_again(desk):
    page, obey, refusing = desk.open(), desk.client.request, True

    def request(verb):
        if refusing:
            raise MhcError("<b>no answer</b>")
        obey(verb)

    desk.client.request = request
    page.locator("#emergency").click()
    expect(page.get_by_role("alert")).to_contain_text("NOT confirmed: <b>no answer</b>")
    refusing = False
    expect(page.get_by_role("alert")).to_be_hidden()
    desk.until(lambda: desk.client.status.state.mode == Mode.STOPPED)


def test_the_page_says_when_the_controller_or_the_server_is_gone_and_comes_back(desk):
    page = desk.open()
    desk.walk()
    desk.now += 1
    expect(page.get_by_role("alert")).to_contain_text("No word from the controller")
    expect(page.locator("#mode")).to_have_text("Unknown")
    desk.console.close()
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    expect(desk.box("Forward")).to_be_disabled()
    desk.console = Console(desk.client, urlsplit(desk.address).port, clock=lambda: desk.now)
    desk.step()
    expect(page.locator("#mode")).to_contain_text("engaged")
    desk.run(0.2)
    assert not desk.sources
    page.keyboard.up("w")
    desk.walk()


def test_the_robot_and_its_scene_are_drawn(make_desk, eventually):
    page = make_desk(scene=room()).open(drawn=True)

    def drawn():
        image = iio.imread(io.BytesIO(page.locator("#view").screenshot())).astype(int)
        red, green = image[..., 0], image[..., 1]
        return (green - red > 60).sum() > 500 and (red - green > 90).sum() > 500

    eventually(drawn)
    assert page.title() == "MHC"


def test_pointing_into_the_scene_starts_skills_under_the_same_rules(make_desk):
    desk = make_desk(scene=room())
    page, mouse = desk.open(), desk.page.mouse
    page.wait_for_timeout(450)  # a click that comes with the focus does not count
    hand = desk.client.status.hands[0]
    target = np.add(hand, (0.05, 0.1, 0.25))
    mouse.move(*desk.pixel(hand))
    mouse.down()
    mouse.move(*desk.pixel(target), steps=3)
    mouse.up()
    desk.until(lambda: math.dist(desk.pixel(desk.client.status.hands[0]), desk.pixel(target)) < 12)

    mouse.move(*desk.pixel((0.8, -0.5, 0)))
    expect(page.locator("#hint")).to_have_text("Go here")
    mouse.click(*desk.pixel((0.8, -0.5, 0)))
    expect(page.locator("#doing")).to_contain_text("Go here")
    desk.until(lambda: desk.asked("vx") or desk.asked("vy") or desk.asked("turn_rate"))
    page.keyboard.press("x")
    desk.until(lambda: not desk.sources, 3)

    mouse.click(*desk.pixel((0.9, 0.9, 0.9)))
    expect(page.locator("#doing")).to_contain_text("Pick up parcel")
    desk.run(0.3)
    assert desk.sources
    page.close()
    desk.step(0.5)
    assert not desk.client.status.target[pose.TRAVEL].any()


def test_a_click_on_a_box_or_a_surface_names_the_pose_and_the_open_side():
    model, calls = room().compile(), []
    sight = Sight(model, Stage(model).still, np.array([3.0, 1, 0]))  # behind the table
    client = SimpleNamespace(pick=lambda *a: calls.append(a), place=lambda *a: calls.append(a))

    def click(x, y, carried=None, down=False):
        sight.aim(np.array([x, y, 3.0]), np.array([0, 0, -1.0]), carried, down).start(client)
        return np.hstack(calls[-1])

    assert click(0.95, 0.95) == pytest.approx([0.9, 0.9, 0.85, 0.4, 0.3, 0.3, 0])
    size = np.array([0.3, 0.3, 0.2])
    assert click(1.5, 1.3, size) == pytest.approx([1.5, 1.3, 0.8, -np.pi / 2])
    assert click(0.95, 0.95, size)[:3] == pytest.approx([0.9, 0.9, 1.1]), "on top, and in line"
    assert click(3, 2, size, down=True) == pytest.approx([3, 2, 0.1, np.pi / 2])
    with pytest.raises(MhcError, match="neither the floor nor a loose box"):
        click(1.5, 1.3)


def test_only_the_consoles_own_page_may_connect_and_a_second_may_only_stop(desk):
    page, address = desk.open(), desk.address.replace("http", "ws")
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://example.org", proxy=None)
    desk.walk()
    with connect(address, origin=desk.address.rstrip("/"), proxy=None, max_size=None) as second:
        second.recv()
        state = json.loads(second.recv())["state"]
        second.send(json.dumps({"do": "reset", "stamp": state["stamp"], "grip": state["grip"]}))
        notices = next(filter(None, (json.loads(text)["notices"] for text in second)))
        assert notices == ["Not done: another page is driving"]
        second.send(json.dumps({"do": "stop"}))
        expect(page.get_by_label("Forward value")).to_have_value("0")


def test_however_messages_are_delayed_the_handle_is_never_held_on_old_news():
    rng, handle, queue, newest = np.random.default_rng(0), Handle(), [], -1.0
    holds = lapses = 0
    for now in np.arange(0, 100, 0.02):
        delay = rng.choice([0.01, 0.2, 2.0], p=[0.9, 0.09, 0.01])
        arrival = max([now + delay] + [last[0] for last in queue[-1:]])
        queue.append((arrival, handle.grip, now))
        if handle.lapsed(now):
            handle.let_go()
            lapses += 1
        while queue and queue[0][0] <= now:
            _, grip, newest = queue.pop(0)
            if not handle.squeeze("page", grip, newest, now):
                assert grip == handle.grip and now - newest <= SILENCE_SECONDS
                holds += 1
        assert handle.holder is None or now - newest <= SILENCE_SECONDS
    assert holds > 500 and lapses > 10


def test_the_robot_gets_through_the_tour():
    client, captions = LocalClient(), []
    for caption, motion in tour(client):
        motion.wait()
        captions.append(caption)
    assert "A push" in captions and client.status.state.mode == Mode.ENGAGED
