"""How well a clip came out, and when its source asks for what Digit cannot do."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from mhc_core import pose
from mhc_core.clip import Remark
from mhc_core.digit import GRAVITY, SIDES, SOLE_HALF_SIZE
from mhc_core.pose import DT
from mhc_core.robot import kinematics
from mhc_core.robot.kinematics import Frame, site_frame
from mhc_core.rotations import attitude_matrix
from mhc_retarget.human import Human
from mhc_retarget.human.doubts import doubts
from mhc_retarget.ik.configuration import ATTITUDE, JOINTS, POSITION, coordinates
from mhc_retarget.planning.feet import Feet
from mhc_retarget.planning.goals import Goals
from mhc_retarget.planning.imitate import MAX_TRAVEL, excess_turn
from mhc_retarget.signals import length, planar, remarks_on, smooth, spans

_MOST_TIMES = 6


@dataclass(frozen=True)
class Report:
    seconds: float
    steps: int
    hand_error: float  # m from their goals, on average
    imbalance: float  # m that the zero-moment point is outside the soles, on average
    dropped: int  # frames
    remarks: tuple[Remark, ...]

    @property
    def warnings(self) -> list[str]:
        """A line for each kind of remark, with its times."""
        lines = []
        for text, remarks in groupby(self.remarks, attrgetter("text")):
            times = [f"{r.start:.2f}-{r.end:.2f} s" for r in remarks if r.start is not None]
            if len(times) > _MOST_TIMES:
                times[_MOST_TIMES:] = [f"and {len(times) - _MOST_TIMES} more"]
            lines.append(f"{text}: {', '.join(times)}" if times else text)
        return lines

    def __str__(self) -> str:
        summary = (
            f"{self.seconds:.1f} s, steps {self.steps}, hands {100 * self.hand_error:.1f} cm off, "
            f"balance {100 * self.imbalance:.1f} cm off, frames dropped {self.dropped}"
        )
        return "\n  warning: ".join([summary, *self.warnings])


def source_remarks(human: Human) -> tuple[Remark, ...]:
    ground = human.foot_lift.min(axis=1)
    hips, knees = human.middle("hip")[:, 2] - ground, human["knee"][..., 2].min(axis=1) - ground
    speed = np.abs(np.gradient(smooth(planar(human.middle("hip")), 0.15), DT))
    events = {
        "a jump or a climb, which Digit does on the ground": smooth(ground, 0.03) > 0.07,
        "floor work, for which Digit only crouches": (hips < 0.35) | (knees < 0.12),
        f"travel over {MAX_TRAVEL} m/s, which is slowed": speed > MAX_TRAVEL,
        "a spin that is too quick to step round": np.abs(excess_turn(human)) > 0.3,
        "legs not seen, and masked out": ~human.mask[:, pose.LEGS].all(axis=1),
        "an arm not seen, and masked out": ~human.mask[:, pose.ARMS].all(axis=1),
    }
    return human.remarks + remarks_on(doubts(human) | events)


def _outside_soles(centre: np.ndarray, feet: Feet) -> np.ndarray:
    """How far the zero-moment point is from a sole slid from one planted foot to the other."""
    centre = smooth(centre, 0.04)
    push = np.gradient(np.gradient(centre, DT, axis=0), DT, axis=0)
    point = planar(centre) - planar(push) * centre[:, 2] / (GRAVITY + push[:, 2]).clip(1)
    share = np.linspace(1.0 - feet.stance[:, 1], 1.0 * feet.stance[:, 0], 21)
    place, yaw = (share * x[:, 0] + (1 - share) * x[:, 1] for x in (feet.place, feet.yaw))
    local = (point - place) * np.exp(-1j * yaw)
    beyond = np.abs(np.stack([local.real, local.imag], axis=-1)) - SOLE_HALF_SIZE
    distance = length(beyond.clip(0)).min(axis=0)
    distance[:6] = distance[-6:] = 0  # the acceleration is unknown this near the ends
    return distance


def assess(
    goals: Goals, path: np.ndarray, solved: np.ndarray, remarks: tuple[Remark, ...]
) -> Report:
    angles = dict(zip(JOINTS, path[:, coordinates(JOINTS)].T, strict=True))
    links = kinematics.link_frames(
        angles, Frame(path[:, POSITION], attitude_matrix(path[:, ATTITUDE]))
    )
    hands = [
        site_frame(links, f"{side}_hand").position - site_frame(links, f"{side}_shoulder").position
        for side in SIDES
    ]
    hand_error = length(np.stack(hands, axis=1) - goals.hands)
    imbalance = _outside_soles(kinematics.centre_of_mass(links), goals.feet)
    events = {
        "no feasible posture, so interpolated": ~solved,
        "a hand is too slow or out of reach": smooth(hand_error.max(axis=1), 0.15) > 0.2,
        "out of balance": smooth(imbalance, 0.1) > 0.05,
    }
    return Report(
        len(path) * DT,
        sum(len(spans(~planted)) for planted in goals.feet.stance.T),
        hand_error.mean(),
        imbalance.mean(),
        int((~solved).sum()),
        remarks + remarks_on(events),
    )
