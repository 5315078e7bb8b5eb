import io
import threading

import imageio.v3 as iio
import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mhc_core import pose
from mhc_core.robot import Mode
from mhc_sim.local import LocalClient
from mhc_teleop.console.app import Console
from mhc_teleop.console.tour import tour


@pytest.fixture
def console():
    client, stopping = LocalClient(real_time=True), threading.Event()
    console = Console(client, 18090)

    def run():
        while not stopping.is_set():
            console.update(client.next_status())

    (thread := threading.Thread(target=run)).start()
    yield console.address, client
    stopping.set()
    thread.join()
    console.close()


def test_another_site_cannot_connect(console):
    address, _ = console
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace("http", "ws"), origin="http://example.org", proxy=None)


def test_a_browser_sees_and_drives_the_robot(console, browser_page, eventually):
    (address, client), page = console, browser_page

    def shown(condition):
        eventually(condition, 60, lambda: page.wait_for_timeout(100))

    def target(field):
        return client.status.target[pose.INDEX[field]]

    def teal_pixels():
        image = iio.imread(io.BytesIO(page.screenshot(timeout=60_000)))[:, :700].astype(int)
        return (image[..., 1] - image[..., 0] > 40).sum()

    page.goto(address)
    shown(lambda: teal_pixels() > 2000)
    page.keyboard.press("i")
    shown(lambda: target("vx") == 0.25 and client.status.state.position[0] > 0.2)
    page.keyboard.press("h")
    shown(lambda: target("height") == pytest.approx(0.93))
    page.keyboard.press("x")
    shown(lambda: target("vx") == 0)
    page.get_by_role("button", name="Play").dispatch_event("click")
    shown(lambda: np.any(client.status.mask & pose.ARMS))
    page.get_by_role("button", name="Emergency stop").dispatch_event("click")
    shown(lambda: client.status.state.mode == Mode.STOPPED)
    page.get_by_role("button", name="Reset", exact=True).dispatch_event("click")
    shown(lambda: client.status.state.mode == Mode.ENGAGED)
    page.keyboard.press("i")
    shown(lambda: target("vx") == 0.25)
    page.close()
    eventually(lambda: not client.status.sources)


def test_the_robot_gets_through_the_tour():
    client, captions = LocalClient(), []
    for caption, motion in tour(client):
        motion.wait()
        captions.append(caption)
    assert "A push" in captions and client.status.state.mode == Mode.ENGAGED
