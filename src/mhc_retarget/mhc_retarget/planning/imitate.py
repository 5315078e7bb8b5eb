"""Goals from a human. Digit has no waist and its legs bend backwards, so no angle is copied."""

from dataclasses import replace
from math import copysign, remainder

import numpy as np

from mhc_core import digit
from mhc_core.pose import DT, MAX_PITCH, MAX_ROLL
from mhc_core.rotations import spin
from mhc_retarget.human import ANKLE_HEIGHT, LEG_LENGTH, Human
from mhc_retarget.planning.feet import plan_feet
from mhc_retarget.planning.goals import (
    ARM_LENGTH,
    MAX_HEIGHT,
    MIN_HEIGHT,
    UPPER_ARM_LENGTH,
    Goals,
    plan_goals,
)
from mhc_retarget.signals import planar, smooth, unit

MAX_TRAVEL = 1.6  # m/s
_MAX_WAIST = 0.5  # rad of yaw between the torso and a foot: the hips do a waist's work
_MAX_TURN = 2.4  # rad/s that the quickest steps can keep up
_TWIST = 0.9  # rad that the pelvis may be ahead of such steps


def excess_turn(human: Human) -> np.ndarray:
    """How far the actor has spun beyond what Digit can follow. It catches up the shorter way."""
    heading, lag = human.heading, [0.0]
    for turn in np.diff(heading).tolist():
        behind = remainder(lag[-1] + turn, 2 * np.pi)
        lag.append(copysign(max(abs(behind) - _MAX_TURN * DT, 0), behind))
    return lag - np.interp(lag, (-np.pi, -_TWIST, _TWIST, np.pi), (0, -_TWIST, _TWIST, 0))


def _slowed(human: Human) -> Human:
    """A runner covers less ground in the same time, and a pirouette turns less far."""
    pelvis = planar(human.middle("hip"))
    moves = np.diff(pelvis, prepend=pelvis[0])
    slowed = pelvis[0] + np.cumsum(moves / (np.abs(moves) / MAX_TRAVEL / DT).clip(1))
    around = (planar(human.points) - pelvis[:, None]) * np.exp(-1j * excess_turn(human))[:, None]
    places = slowed[:, None] + around
    return replace(human, points=np.stack([places.real, places.imag, human.points[..., 2]], -1))


def _facing(human: Human) -> np.ndarray:
    """Between the shoulders' heading and the hips'."""
    facing = planar(human.across("shoulder") + human.across("hip")) / 1j
    return human.heading + np.angle(facing / np.exp(1j * human.heading))


def _attitude(spine: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    forward, left, up = (spine[:, None] @ spin(2, yaw))[:, 0].T
    roll = np.arctan2(-left, np.hypot(forward, up)).clip(-MAX_ROLL, MAX_ROLL)
    pitch = np.arctan2(forward, up.clip(0)).clip(-MAX_PITCH, MAX_PITCH)
    return np.column_stack([smooth(roll, 0.03), smooth(pitch, 0.03), yaw])


def _height(human: Human) -> np.ndarray:
    """The base drops as far below an easy stand as the pelvis does below straight legs."""
    ground = human.foot_lift.min(axis=1)
    ground -= ground.clip(-0.03, 0.03)  # jumps and stairs are flattened
    drop = LEG_LENGTH + ANKLE_HEIGHT + ground - human.middle("hip")[:, 2]
    return smooth((digit.STAND_HEIGHT - drop).clip(MIN_HEIGHT, MAX_HEIGHT), 0.06)


def imitate(human: Human) -> Goals:
    human = _slowed(human)
    feet, facing = plan_feet(human), _facing(human)
    yaw = facing.clip(feet.yaw.max(axis=1) - _MAX_WAIST, feet.yaw.min(axis=1) + _MAX_WAIST)
    spine = smooth(unit(human.middle("shoulder") - human.middle("hip")), 0.04)
    scale = ARM_LENGTH / human.span("shoulder", "elbow", "wrist")
    hands = smooth(human["wrist"] - human["shoulder"], 0.02) * scale
    elbows = smooth(unit(human["elbow"] - human["shoulder"]), 0.02) * UPPER_ARM_LENGTH
    # Where the footprints had to move, the mass moves with them.
    moved = (feet.place - planar(human["ankle"] + human["toe"]) / 2).mean(axis=1)
    centre = planar(human.centre) + smooth(moved, 0.3)
    attitude = _attitude(spine, smooth(yaw, 0.06))
    return plan_goals(feet, centre, _height(human), attitude, hands, elbows)
