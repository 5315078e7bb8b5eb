"""A short show of what the controller does."""

from collections.abc import Generator

from mhc_core import pose
from mhc_core.client import Client
from mhc_core.motion import Motion

Tour = Generator[tuple[str, Motion], None, None]


def tour(client: Client) -> Tour:
    """Each caption, with the motion to wait for. Closing the generator ends the show."""
    yield "Standing", client.hold(1.5, vx=0)
    yield "Boxing, from motion capture", client.play("144_21_right-punches")
    waving = client.play("wave", only=pose.ARMS, loop=True)
    try:
        yield "Walking while waving", client.hold(7, vx=0.6, turn_rate=-0.3)
    finally:
        waving.cancel()
    yield "Standing", client.hold(2, vx=0)
    client.push(60, 20)
    yield "A push", client.hold(3, vx=0)
