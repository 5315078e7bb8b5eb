"""Where Digit's links are, from motor angles alone: leaf springs at rest, rods closing the legs.

Every function takes any number of leading batch axes.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from mhc_core import digit
from mhc_core.digit import LINKS, RODS, SIDES, SITES, Vector
from mhc_core.rotations import Z, spin

KEYPOINTS = tuple(f"{side}_{part}" for part in ("hand", "elbow", "knee", "foot") for side in SIDES)


class Frame(NamedTuple):
    position: np.ndarray  # (..., 3)
    rotation: np.ndarray  # (..., 3, 3)

    def point(self, local: Vector | np.ndarray) -> np.ndarray:
        return self.position + self.rotation @ np.asarray(local)


ORIGIN = Frame(np.zeros(3), np.eye(3))


def child_frame(parent: Frame, name: str, angle: np.ndarray | float) -> Frame:
    link = LINKS[name]
    turned = parent.rotation @ link.rotation @ spin(Z, link.joint.axis * angle)
    return Frame(parent.point(link.position), turned)


def link_frames(angles: Mapping[str, np.ndarray], base: Frame = ORIGIN) -> dict[str, Frame]:
    """The frame of every link. A joint that `angles` leaves out is at 0."""
    frames = {"base": base}
    for name, link in LINKS.items():
        if link.parent:
            frames[name] = child_frame(frames[link.parent], name, angles.get(name, 0.0))
    return frames


def site_frame(frames: Mapping[str, Frame], name: str) -> Frame:
    site = SITES[name]
    link = frames[site.link]
    return Frame(link.point(site.position), link.rotation @ site.rotation)


def rod_span(frames: Mapping[str, Frame], name: str) -> np.ndarray:
    """From a rod's near end to its far end."""
    rod = RODS[name]
    return frames[rod.far].point(rod.far_point) - frames[rod.near].point(rod.near_point)


@cache
def rod_length(name: str) -> float:
    return float(np.linalg.norm(rod_span(link_frames({}), name)))


def _rod_gaps(side: str, angles: dict[str, np.ndarray], free: list[str]) -> tuple[np.ndarray, ...]:
    """How far each rod's ends are from fitting it, and the slopes against the `free` joints."""
    frames = {f"{side}_hip_pitch": ORIGIN}
    for part in (
        "knee",
        "shin",
        "tarsus",
        "heel_spring",
        "toe_a",
        "toe_b",
        "toe_pitch",
        "toe_roll",
    ):
        name = f"{side}_{part}"
        frames[name] = child_frame(frames[LINKS[name].parent], name, angles.get(name, 0.0))
    gaps, slopes = [], []
    for rod in (rod for name, rod in RODS.items() if name.startswith(side)):
        span, end = rod_span(frames, rod.name), frames[rod.far].point(rod.far_point)
        length = np.linalg.norm(span, axis=-1)
        moves = [np.cross(frames[j].rotation[..., 2], end - frames[j].position) for j in free]
        gaps.append(length - rod_length(rod.name))
        slopes.append(np.stack([(move * span).sum(-1) / length for move in moves], axis=-1))
    # The tarsus carries both ends of the toe rods, and the toe neither end of the Achilles rod.
    acts = np.array([[1, 0, 0], [0, 1, 1], [0, 1, 1]])
    return np.stack(gaps, axis=-1), np.stack(slopes, axis=-2) * acts


def joint_angles(motors: np.ndarray, steps: int = 6) -> dict[str, np.ndarray]:
    """All 30 joint angles by name, after at most `steps` of Newton's method on the rods.

    No steps at all are good enough to draw. Impossible toe motor angles give a bounded guess.
    """
    angles = dict(zip(digit.MOTORS, np.moveaxis(motors, -1, 0), strict=True))
    for side in SIDES:
        free = [f"{side}_{part}" for part in ("tarsus", "toe_pitch", "toe_roll")]
        toes = np.stack([angles[f"{side}_toe_a"], angles[f"{side}_toe_b"]], axis=-1)
        guess = np.concatenate(
            [-angles[f"{side}_knee"][..., None], toes @ digit.TOE_FROM_MOTORS.T], axis=-1
        )
        bound = np.array([np.pi, 1.2, 1.0])
        angles |= zip(free, np.moveaxis(guess, -1, 0), strict=True)
        for _ in range(steps):
            gaps, slopes = _rod_gaps(side, angles, free)
            step = np.linalg.solve(slopes, gaps[..., None])[..., 0]
            guess = (guess - step.clip(-0.3, 0.3)).clip(-bound, bound)
            angles |= zip(free, np.moveaxis(guess, -1, 0), strict=True)
            if np.abs(step).max(initial=0) < 1e-7:
                break
    return {name: np.zeros(motors.shape[:-1]) for name in digit.JOINTS} | angles


def keypoints(frames: Mapping[str, Frame]) -> np.ndarray:
    """(..., 8, 3) hands, elbows, knees and feet, in the order of `KEYPOINTS`."""
    points = [site_frame(frames, name) if name in SITES else frames[name] for name in KEYPOINTS]
    return np.stack([point.position for point in points], axis=-2)


def sole_corners(frames: Mapping[str, Frame]) -> np.ndarray:
    """(..., 2, 4, 3): the corners of the left and the right sole."""
    x, y = digit.SOLE_HALF_SIZE
    corners = [(x, y, 0), (x, -y, 0), (-x, -y, 0), (-x, y, 0)]
    soles = [site_frame(frames, f"{side}_sole") for side in SIDES]
    return np.stack([np.stack([s.point(c) for c in corners], axis=-2) for s in soles], axis=-3)


def centre_of_mass(frames: Mapping[str, Frame]) -> np.ndarray:
    moment = np.zeros(3)
    for name, link in LINKS.items():
        moment = moment + link.mass * frames[name].point(link.centre)
    for name, rod in RODS.items():
        middle = frames[rod.near].point(rod.near_point) + rod_span(frames, name) / 2
        moment = moment + rod.mass * middle
    return moment / digit.MASS
