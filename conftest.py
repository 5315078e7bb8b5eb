"""Fixtures for every package's tests."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)  # away from any stack that is running
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # the cores are taken
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children ignore it
gc.set_threshold(50_000)  # as the `mhc` command does

REAL_TIME = "real_time"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Running stacks need the cores on time, so one process takes them all, before anything else.

    The other tests are shared out by file, since a file's tests may share a fixture.
    """
    for item in items:
        if {"digit", "emulator"} & set(item.fixturenames):
            item.add_marker(REAL_TIME)
        group = REAL_TIME if item.get_closest_marker(REAL_TIME) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    # Training's tests are the longest, and would end the run alone.
    items.sort(
        key=lambda item: (not item.get_closest_marker(REAL_TIME), "train" not in item.nodeid)
    )


def pytest_runtest_setup(item):
    if hasattr(item.config, "workerinput") and not item.get_closest_marker(REAL_TIME):
        os.nice(max(10 - os.nice(0), 0))


@pytest.fixture(scope="session")
def shared():
    """Reference data that is not ours to ship, if it lies beside the checkout."""
    folder = Path(__file__).parent.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return folder


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def browser_page(chromium):
    """A page in real Chromium."""
    page = chromium.new_page(viewport={"width": 800, "height": 600})
    yield page
    page.close()


@pytest.fixture
def eventually():
    """Waits until a condition holds, and returns its value."""

    def wait(condition, seconds=20.0, pause=lambda: time.sleep(0.01)):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still false after {seconds} s"
            pause()
        return value

    return wait


@pytest.fixture
def spawn():
    """Starts processes that do not outlive the test. `process.output()` is what one has printed."""
    processes = []

    def start(*command):
        command = (
            [sys.executable, "-m", "mhc_core", *command[1:]] if command[0] == "mhc" else command
        )
        log = tempfile.TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        process.output = lambda: os.pread(log.fileno(), 1 << 20, 0).decode()
        processes.append((process, log))
        return process

    yield start
    for process, _ in processes:
        process.terminate()
    for process, log in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
        print(process.output())
        log.close()


@pytest.fixture
def digit():
    """A client of whichever stack the test starts."""
    pytest.importorskip("rclpy")
    from mhc_controller.ros.client import RosClient

    with RosClient(timeout=30, await_controller=False) as client:
        yield client
