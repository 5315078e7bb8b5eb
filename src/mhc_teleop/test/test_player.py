"""The player in real Chromium, and what it is given to show."""

import json
from dataclasses import replace

import imageio
import numpy as np
import pytest
from playwright.sync_api import expect

from mhc_core import pose
from mhc_core.clip import Clip, Origin, Remark, Skeleton, find_clip, load_clip
from mhc_core.files import SHIPPED_POLICY
from mhc_sim.local import LocalClient
from mhc_teleop.player import readout
from mhc_teleop.player.app import Player
from mhc_teleop.player.programme import Programme
from mhc_teleop.player.take import Take, perform

expect.set_options(timeout=30_000)

FRAMES = 60


@pytest.fixture
def clip_file(tmp_path):
    """Waving, with a warning, and a human of one bone that rises with time."""
    wave = load_clip(find_clip("wave"))
    points = np.array([[(0, 0, 0), (0, 0, 0.5 + frame / 50)] for frame in range(FRAMES)])
    clip = replace(
        Clip.of(wave.pose[40 : 40 + FRAMES]),
        origin=Origin("hello.bvh", warnings=(Remark("<i>a hand</i> is off", 0.4, 0.6),)),
        skeleton=Skeleton(points, [(0, 1)]),
    )
    clip.save(file := tmp_path / "hello.npz")
    return file


def test_a_take_can_be_paused_stepped_scrubbed_and_saved_as_it_is_seen(clip_file, browser_page):
    player, page, faults = Player(Programme.of_clip(clip_file, SHIPPED_POLICY), 0), browser_page, []
    received = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda m: received.append(m)))
    page.set_viewport_size({"width": 640, "height": 480})
    page.goto(player.server.address)
    expect(page).to_have_title("MHC: hello")
    page.keyboard.press("Space")
    expect(page.locator("#figures")).to_contain_text("Hands, elbows")
    clock = page.locator("#clock")

    page.get_by_role("button", name="0.40 s: <i>a hand</i> is off").click()
    expect(clock).to_have_text("0.40 s of 1.20 s, frame 20")
    page.keyboard.press("ArrowRight")
    expect(clock).to_contain_text("frame 21")
    expect(page.locator("#error")).to_contain_text("cm; worst")
    page.locator("#timeline").click(position={"x": 610, "y": 20})
    expect(clock).to_contain_text(f"frame {FRAMES - 1}")

    def latest(key):
        messages = (json.loads(text) for text in reversed(received) if isinstance(text, str))
        return next(message[key] for message in messages if key in message)

    assert np.all(latest("progress")["asked"])
    page.get_by_label("left leg").uncheck()
    expect(page.locator("#figures")).not_to_contain_text("asked down")
    expect(page.locator("#figures")).to_contain_text("Hands, elbows")
    assert not np.any(latest("progress")["asked"]), "the robot is simulated again"

    page.get_by_label("Speed").select_option("4")
    page.get_by_label("Clip (blue)").uncheck()
    with page.expect_download(timeout=60_000) as saved:
        page.get_by_role("button", name="Save video").click()
    assert saved.value.suggested_filename == "hello.mp4"
    saved.value.save_as(video := clip_file.with_suffix(".mp4"))
    view = np.array(imageio.mimread(video), int)[:, 20:200]
    red, green, blue = np.moveaxis(view, -1, 0)
    human = (red - blue > 100).sum(axis=(1, 2))
    assert len(view) == 8 and human[-1] > 1.5 * human[0] > 0, "the human is in step"
    assert (green - red > 60).sum() > 500 and (blue - green > 35).sum() < 50, "and no ghost"
    player.server.close()
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    assert not faults


def test_a_fall_is_marked_and_the_clip_goes_on_without_the_robot():
    client = LocalClient()
    take = Take.planned(client, Clip.of(np.tile(pose.REST, (200, 1))))
    for step, _ in enumerate(perform(take, client)):
        if step == 10:
            client.push(500, 0)
    series = readout.progress(take, 0, take.ready)
    (mark,) = series["marks"]
    assert mark["kind"] == "fall" and 10 < mark["start"] < 150 and take.ready == 200
    assert series["mean"][mark["start"]] > 0 and series["mean"][-1] is None
    assert np.all(series["made"][:10]) and not np.any(series["made"][-1])
    json.dumps(series, allow_nan=False)


def test_an_episode_shows_the_human_and_the_warnings_of_the_frames_that_it_plays(clip_file):
    take, _ = Programme.of_episode("track:whole body:3s:seed1.0", clip_file, SHIPPED_POLICY).begin()
    assert take.trace.target == pytest.approx(load_clip(clip_file).pose[take.frames])
    assert take.bones()[:, 0, 1, 2] == pytest.approx(0.5 + take.frames / 50, abs=1e-3)
    marks = readout.heading(take, SHIPPED_POLICY)["marks"]
    marked = [step for mark in marks for step in range(mark["start"], mark["end"] + 1)]
    assert len(marks) > 1 and set(take.frames[marked]) == set(range(20, 31))
