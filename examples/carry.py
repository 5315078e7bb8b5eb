"""Carries a parcel from a table to a bench, in simulation."""

import math
from pathlib import Path

from mhc_sim.local import LocalClient

with LocalClient(scene=Path(__file__).with_name("tables.xml")) as digit:
    digit.pick(digit.body("parcel").position, size=(0.3, 0.3, 0.3), yaw=0).wait()
    digit.place((0, 1.5, 0.55), yaw=math.pi / 2).wait()
    print("The parcel is at", digit.body("parcel").position.round(2))
