"""The trials of `mhc eval`. Each is a set of named cases, and a case makes an episode's plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mhc_core import digit, pose
from mhc_core.clip import load_clip
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.robot.arm_ik import Arm
from mhc_core.tracking import FIGURES
from mhc_sim.evaluation import terrain
from mhc_sim.evaluation.flaws import Flaw
from mhc_sim.evaluation.plan import (
    Case,
    Draw,
    Plan,
    commanded,
    jostled,
    looped,
    playing,
    shoved,
    steered,
    steering,
)


@dataclass(frozen=True)
class Trial:
    about: str
    seconds: float
    cases: Mapping[str, Case]
    deciding: tuple[str, ...] = ("drift_m", "turn_rad")  # beside failures, in a comparison
    others: tuple[str, ...] = ()  # figures that are only reported
    tries: int = 1  # episodes of each case
    with_clips: bool = False  # each case is run for each clip

    @property
    def figures(self) -> tuple[str, ...]:
        given = self.deciding + self.others
        return (
            *(name for name in FIGURES if name in given),
            *(n for n in given if n not in FIGURES),
        )


def _arms(draw: Draw, walking: bool) -> Plan:
    plan = looped(draw)
    plan.target[:, pose.ROOT] = pose.REST[pose.ROOT]
    if walking:
        plan.target[:, pose.TRAVEL] = steering(draw)
    return replace(plan, mask=plan.mask & pose.ARMS | pose.ROOT_MASK, foreseen=pose.ARMS)


def _some_limbs(draw: Draw) -> Plan:
    plan, parts = looped(draw), np.array([*pose.LIMBS.values(), pose.ROOT_MASK])
    return replace(plan, mask=plan.mask & parts[draw.rng.random(len(parts)) < 0.5].any(axis=0))


def _some_fields(draw: Draw) -> Plan:
    plan = looped(draw)
    return replace(plan, mask=plan.mask & (draw.rng.random(pose.SIZE) < 0.5))


def _walking(draw: Draw, fields: dict[str, float]) -> Plan:
    return commanded(draw, **fields)


def _shoved_in_clip(draw: Draw, impulse: float) -> Plan:
    return jostled(looped(draw), draw, impulse)


def _shoved_while_steered(draw: Draw, impulse: float) -> Plan:
    return jostled(steered(draw), draw, impulse)


def _pushed(draw: Draw, impulse: float) -> Plan:
    plan = commanded(draw, vx=0.5 * (draw.index // 8 % 2))
    time = draw.steps * pose.DT * draw.rng.uniform(0.3, 0.45)  # at any phase of the gait
    return shoved(plan, [(time, impulse * draw.bearing(8))])


def _flawed(draw: Draw, flaw: Flaw) -> Plan:
    plan = steered(draw) if draw.index % 2 else commanded(draw)
    return replace(jostled(plan, draw, 30) if draw.index // 2 % 2 else plan, flaw=flaw)


def _crossing(draw: Draw, kind: str, size: float) -> Plan:
    begin, speed = terrain.BEGIN + draw.rng.uniform(0, 0.4), draw.rng.uniform(0.5, 0.75)
    if kind == "ramp":
        scene = terrain.ramp(size, begin)
    elif kind == "rubble":
        scene = terrain.rubble(size / 100, draw.rng)
    else:
        scene = terrain.stairs(size / 100, 5 if kind == "stairs" else 1, begin)
    finish = min(terrain.END + 0.3, 0.7 * speed * draw.steps * pose.DT)
    return replace(commanded(draw, vx=speed), scene=scene, finish=finish)


def _hauling(draw: Draw, force: np.ndarray, walking: bool) -> Plan:
    """With the hands held out. The force builds up over a second, and later stops at once."""
    arms = Arm("left").reach(np.array([0.4, 0.2, 0.1])) | Arm("right").reach(
        np.array([0.4, -0.2, 0.1])
    )
    share = (draw.times - 0.5).clip(0, 1) * (draw.times < 0.75 * draw.times[-1])
    return replace(commanded(draw, vx=0.4 * walking, **arms), on_hands=np.outer(share, force))


def _pulled(draw: Draw, force: float) -> Plan:
    return _hauling(draw, force * draw.bearing(4), bool(draw.index // 4 % 2))


def _carrying(draw: Draw, mass: float) -> Plan:
    return _hauling(draw, np.array([0, 0, -digit.GRAVITY * mass]), bool(draw.index % 2))


def _bending(draw: Draw, height: float, pitch: float) -> Plan:
    share = np.interp(draw.times / draw.times[-1], (0.05, 0.25, 0.65, 0.85), (0, 1, 1, 0))
    heights = digit.STAND_HEIGHT + share * (height - digit.STAND_HEIGHT)
    return commanded(draw, height=heights, pitch=share * pitch, roll=0)


def _on_one_foot(draw: Draw, side: str) -> Plan:
    """The shipped clip of a stand on the left foot, held in its middle for as long as there is."""
    clip = load_clip(SHIPPED_CLIPS / "authored" / "one-foot.npz")
    length, steps = len(clip.pose), np.arange(draw.steps)
    frames = np.maximum(np.minimum(steps, length // 2), steps - max(draw.steps - length, 0))
    return replace(playing(clip if side == "left" else clip.mirrored(), frames), frames=None)


def _creeping(draw: Draw, speed: float) -> Plan:
    vx, vy, _ = speed * draw.bearing(8)
    return commanded(draw, vx=vx, vy=vy)


_WALKS: dict[str, dict[str, float]] = {
    "standing": {},
    **{f"forward {vx} m/s": {"vx": vx} for vx in (0.25, 0.5, 1.0, 1.5)},
    "backward 0.5 m/s": {"vx": -0.5},
    "left 0.3 m/s": {"vy": 0.3},
    "right 0.3 m/s": {"vy": -0.3},
    "turning left on the spot": {"turn_rate": 0.6},
    "turning right on the spot": {"turn_rate": -0.6},
    "round a curve": {"vx": 0.8, "turn_rate": 0.5},
    "crouched": {"vx": 0.4, "height": 0.82},
    "bowed": {"vx": 0.4, "pitch": 0.4},
}
_FLAWS = {  # a mild and a bad level of each, in the units of `Flaw`
    "latency": (0.015, 0.035),
    "strength": (0.85, 0.65),
    "noise": (2, 4),
    "tilt_bias": (0.03, 0.06),
    "gyro_bias": (0.02, 0.08),
    "speed_lag": (0.015, 0.04),
    "encoder_offset": (0.03, 0.07),
    "dropouts": (0.1, 0.35),
    "grip": (0.5, 0.3),
    "backpack": (5, 12),
    "imbalance": (0.03, 0.07),
    "springs": (0.75, 0.5),
    "gear_friction": (3, 6),
}
_COURSES = {
    "ramp": ("degrees", (5, 10, 15, -5, -10, -15)),
    "step": ("cm", (4, 8, 12, -4, -8, -12)),
    "stairs": ("cm", (8, 16, -8, -16)),
    "rubble": ("cm", (3, 6)),
}
PUSH_STEP = 20  # N s between one case of `push` and the next
_FOLLOWING = ("mpjpe_m", "drift_m", "turn_rad", "unlift_%")

TRIALS = {
    "track": Trial(
        "The published protocol: each clip whole, and its arms while standing and while walking.",
        50,
        {
            "whole body": looped,
            "arms, standing": partial(_arms, walking=False),
            "arms, walking": partial(_arms, walking=True),
        },
        _FOLLOWING,
        FIGURES,
        with_clips=True,
    ),
    "masks": Trial(
        "Each clip under a random mask.",
        20,
        {"some limbs": _some_limbs, "some fields": _some_fields},
        _FOLLOWING,
        FIGURES,
        with_clips=True,
    ),
    "clip-shoves": Trial(
        "Each clip whole, with a shove from any side every 2 to 4 s.",
        20,
        {"35 N s": partial(_shoved_in_clip, impulse=35)},
        _FOLLOWING,
        with_clips=True,
    ),
    "walk": Trial(
        "Steady walking commands.",
        20,
        {name: partial(_walking, fields=fields) for name, fields in _WALKS.items()},
        others=("tilt_rad", "height_m", "jitter_nm"),
    ),
    "push": Trial(
        "One shove of 0.2 s from each of eight sides, standing and walking.",
        6,
        {f"{n} N s": partial(_pushed, impulse=n) for n in range(PUSH_STEP, 201, PUSH_STEP)},
        tries=16,
    ),
    "shoves": Trial(
        "Steered at random, with a shove from any side every 2 to 4 s.",
        20,
        {f"{n} N s": partial(_shoved_while_steered, impulse=n) for n in (20, 35, 50)},
        tries=16,
    ),
    "flaws": Trial(
        "One hardware flaw at a time: standing and steered, with and without 30 N s shoves.",
        10,
        {
            f"{name} {level}": partial(_flawed, flaw=Flaw(**{name: level}))
            for name, levels in _FLAWS.items()
            for level in levels
        },
        tries=4,
    ),
    "terrain": Trial(
        "Walking blind over ramps, steps, stairs and rubble at 0.5 to 0.75 m/s.",
        12,
        {
            f"{kind} {size:+} {unit}": partial(_crossing, kind=kind, size=size)
            for kind, (unit, sizes) in _COURSES.items()
            for size in sizes
        },
        tries=3,
    ),
    "pull": Trial(
        "A steady pull on the hands from four sides that ends at once, standing and walking.",
        12,
        {f"{n} N": partial(_pulled, force=n) for n in (25, 50, 100, 150)},
        others=("mpjpe_m",),
        tries=8,
    ),
    "carry": Trial(
        "A weight on the outstretched hands that the policy is not told of, standing and walking.",
        12,
        {f"{n} kg": partial(_carrying, mass=n) for n in (4, 8, 12)},
        ("mpjpe_m", "drift_m", "turn_rad"),
        tries=2,
    ),
    "posture": Trial(
        "Bending down on the spot, staying there, and coming up again.",
        10,
        {
            f"height {height}, pitch {pitch}": partial(_bending, height=height, pitch=pitch)
            for height in (0.9, 0.75, 0.6)
            for pitch in (-0.2, 0, 0.4, 0.8, 1.2)
        },
        ("drift_m", "tilt_rad", "height_m"),
    ),
    "one-foot": Trial(
        "Standing on one foot, with the other asked to be in the air for 10 s.",
        14,
        {f"on the {side}": partial(_on_one_foot, side=side) for side in digit.SIDES},
        ("lifted_s",),
        ("mpjpe_m", "unlift_%"),
        tries=2,
    ),
    "stand": Trial("Standing still.", 300, {"still": commanded}, ("steps", "moved_m")),
    "slow": Trial(
        "Walking very slowly in each of eight directions.",
        20,
        {"0.05 m/s": partial(_creeping, speed=0.05)},
        ("distance_%",),
        ("steps",),
        tries=8,
    ),
}
