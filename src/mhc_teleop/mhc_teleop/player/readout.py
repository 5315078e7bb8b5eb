"""What the player's page shows of a take: the timeline's series, its marks and its figures."""

from pathlib import Path
from typing import Any

import numpy as np

from mhc_core import pose
from mhc_core.control.policy import shipped_policies
from mhc_core.robot.kinematics import KEYPOINTS
from mhc_teleop.player.take import Take

Message = dict[str, Any]

# Each figure's words, and its factor and unit.
_FIGURES = {
    "mpjpe_m": ("Hands, elbows, knees, feet", 100, "cm"),
    "angle_rad": ("Motor angles", 1, "rad"),
    "drift_m": ("Drift in a second", 100, "cm"),
    "turn_rad": ("Turn in a second", 1, "rad"),
    "tilt_rad": ("Tilt", 1, "rad"),
    "height_m": ("Height", 100, "cm"),
    "unlift_%": ("Foot down when asked up", 1, "%"),
    "stray_%": ("Foot up when asked down", 1, "%"),
}


def _warnings(take: Take) -> list[Message]:
    """Each wherever its frames are played: an episode goes round its clip many times."""
    marks: list[Message] = []
    for text, start, end in take.clip.origin.warnings if take.clip and take.clip.origin else ():
        spans: Any = [(None, None)]
        if start is not None:
            first, last = (round(time * pose.RATE_HZ) for time in (start, end or start))
            within = np.pad((first <= take.frames) & (take.frames <= last), 1)
            spans = (np.flatnonzero(np.diff(within)).reshape(-1, 2) - (0, 1)).tolist()
        marks += [{"kind": "warning", "start": a, "end": b, "text": text} for a, b in spans]
    return marks


def _marks(take: Take) -> list[Message]:
    falls = [take.fall] if take.fall else []
    marks = [{"kind": "fall", "start": step, "end": step, "text": text} for step, text in falls]
    return marks + sorted(_warnings(take), key=lambda mark: mark["start"] or 0)


def heading(take: Take, policy: Path) -> Message:
    shipped = {file: name for name, file in shipped_policies().items()}
    source = take.clip.origin.source if take.clip and take.clip.origin else ""
    return {
        "name": take.name,
        "about": f"policy {shipped.get(policy, policy)}"
        + f"; from {Path(source).name}" * bool(source),
        "steps": take.steps,
        "rate": pose.RATE_HZ,
        "keypoints": [name.replace("_", " ") for name in KEYPOINTS],
        "human": bool(take.clip and take.clip.skeleton),
        "marks": _marks(take),
    }


def _figures(take: Take) -> str:
    figures = take.part(0, take.upright).figures() if take.upright else {}
    return "\n".join(
        f"{words}: {figures[name] * factor:.{3 if unit == 'rad' else 1}f} {unit}"
        for name, (words, factor, unit) in _FIGURES.items()
        if np.isfinite(figures.get(name, np.nan))
    )


def progress(take: Take, start: int, end: int) -> Message:
    """The series for those steps. An error is None after a fall, or where no limb is asked for."""
    trace = take.part(start, end)
    fallen = np.arange(start, end) > (take.fall.step if take.fall else end)
    errors = np.ma.masked_invalid(np.where(fallen[:, None], np.nan, trace.keypoint_errors()))
    asked_up, is_up = trace.feet()
    legs = (trace.mask | ~pose.LEGS)[:, pose.ANGLES].all(axis=1, keepdims=True)
    message = {
        "mean": errors.mean(axis=1).round(4).tolist(),
        "worst": errors.max(axis=1).round(4).tolist(),
        "where": errors.argmax(axis=1).tolist(),
        "asked": (~asked_up & legs).tolist(),
        "made": (~is_up & ~fallen[:, None]).tolist(),
    }
    if end == take.steps:
        message |= {"done": True, "figures": _figures(take), "marks": _marks(take)}
    return message
