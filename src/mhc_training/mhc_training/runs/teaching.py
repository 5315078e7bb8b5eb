"""Fine-tunes a policy on new clips, and measures whether that helped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mhc_core import cli
from mhc_core.clip import clip_files, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY
from mhc_sim.evaluation.comparison import compare
from mhc_sim.evaluation.protocol import Protocol
from mhc_training.config import Curriculum, Recipe, Stage
from mhc_training.runs import folder
from mhc_training.runs.checkpoint import SHIPPED, load_checkpoint

# Mostly whole-body clips, with enough of everything else that it is not forgotten.
_CURRICULUM = Curriculum(
    (Stage(1, (0.1, 0.1, 0.75, 0.05), push_chance=0.01),), flawed=0.3, rough=0.08, pulled=0.05
)
_RECIPE = Recipe("teach", curriculum=_CURRICULUM)
_LIBRARY, _NEW_EPISODES = Protocol(seconds=15), 24  # the latter over all the new clips


def _is_clip(path: Path) -> bool:
    try:
        return bool(load_clip(path))
    except MhcError:
        return False


def _as_clips(inputs: Sequence[Path], out: Path) -> Iterator[Path]:
    """Clips as they are, and anything else retargeted into `out`."""
    motions = []
    for path in inputs:
        files = clip_files(path) if path.is_dir() else [path]
        if files and all(map(_is_clip, files)):
            yield path
        else:
            motions.append(str(path))
    if motions:
        if cli.main(["retarget", *motions, "--out", str(out)]):
            raise MhcError("nothing was taught, as not all of the motion could be retargeted")
        yield out


def teach(inputs: Sequence[Path], run: Path, minutes: float, workers: int | None) -> str:
    """Returns the comparisons with the shipped policy, and what to do about them."""
    clips = tuple(str(path.resolve()) for path in _as_clips(inputs, run / "clips"))
    recipe = replace(_RECIPE, clips=clips, start=str(SHIPPED))
    if not folder.train(run, folder.continued(recipe, load_checkpoint(SHIPPED)), minutes, workers):
        raise KeyboardInterrupt
    policy, new = run / folder.POLICY_NAME, replace(_LIBRARY, clips=clips, only="whole body")
    new = replace(new, episodes=-(-_NEW_EPISODES // len(new.clip_files())))
    learned, kept = (
        compare(policy, SHIPPED_POLICY, protocol, workers) for protocol in (new, _LIBRARY)
    )
    keep = learned.verdict == "better" and kept.verdict != "worse"
    return "\n\n".join(
        [
            f"On your clips\n\n{learned.text(('taught', 'shipped'))}",
            f"On the library's set A\n\n{kept.text(('taught', 'shipped'))}",
            f"Your clips: {learned.verdict}. The library: {kept.verdict}. "
            + (
                f"Use --policy {policy}"
                if keep
                else "Keep the shipped policy, or teach for longer."
            ),
        ]
    )
