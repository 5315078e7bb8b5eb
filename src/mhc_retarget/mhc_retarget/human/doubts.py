"""Signs that a motion was misread or badly captured, each with its likely cause."""

import numpy as np

from mhc_core.pose import DT
from mhc_retarget.human import Human
from mhc_retarget.human.travel import slip
from mhc_retarget.signals import length, planar, smooth, unit

_BONES = ("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle")


def _cadence(human: Human) -> np.ndarray:
    """Steps a second, counted as the feet pass each other."""
    gap = (planar(human.across("ankle")) * np.exp(-1j * human.heading)).real
    apart = np.flatnonzero(np.abs(gap) > 0.12)
    passes = apart[1:][np.diff(np.sign(gap[apart])) != 0]
    if len(passes) < 4:
        return np.zeros(len(gap))
    rate = 2 / (passes[2:] - passes[:-2]) / DT
    return np.interp(np.arange(len(gap)), passes[1:-1], rate, left=0, right=0)


def doubts(human: Human) -> dict[str, np.ndarray]:
    """The frames at which each is seen."""
    lying = unit(human.middle("shoulder") - human.middle("ankle"))[:, 2] < 0.5
    stretch = [length(human[a] - human[b]) / human.span(a, b) - 1 for a, b in _BONES]
    speed = length(np.gradient(human.points, DT, axis=0))
    pelvis = length(np.gradient(human.middle("hip"), DT, axis=0))
    twist = (unit(human.across("shoulder")) * unit(human.across("hip"))).sum(axis=1)
    hurried = _cadence(human) > 3.3
    return {
        "the actor hardly stands; if they should, name the axis with --up": (
            lying & (lying.mean() > 0.7)
        ),
        "steps as quick as a sprinter's; the frame rate may be wrong, so try --fps": (
            hurried & (hurried.mean() > 0.25)
        ),
        "the body leaps; probably a cut or a tracking fault, so keep one side with --start": (
            (speed.max(axis=1) > 20) | (pelvis > 10)
        ),
        "a limb changes its length; probably poor tracking, or a joint taken for another": (
            smooth(np.abs(stretch).max(axis=(0, 2)), 0.1) > 0.35
        ),
        "the shoulders face away from the hips; left and right are probably swapped": twist < -0.3,
        "a knee bends backwards; left and right are probably swapped, or the file is mirrored": (
            smooth(human.knee_bend.min(axis=1), 0.3) < -0.25
        ),
        "planted feet slide; the root's travel probably has another scale than the skeleton": (
            smooth(length(slip(human)), 0.5) > 0.5
        ),
    }
