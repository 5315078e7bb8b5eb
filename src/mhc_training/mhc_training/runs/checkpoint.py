"""The checkpoint file: all that a run needs to go on, on any number of workers."""

import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from mhc_core.errors import MhcError
from mhc_core.files import atomic, require_file
from mhc_training.config import Recipe, rebuilt
from mhc_training.methods import AnyAgent, new_agent
from mhc_training.runs.migration import from_format_1

FORMAT = 2
FILE_NAME = "checkpoint.pt"
SHIPPED = Path(__file__).parents[1] / "data" / FILE_NAME  # the shipped policy's


@dataclass
class Progress:
    samples: int = 0
    seconds: float = 0.0
    push: float = 20.0  # N s: the hardest shove that the curriculum has reached
    passed: int = 0  # stages, up to the last whose pass marks were met


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    progress: Progress
    weights: dict[str, torch.Tensor]
    optimizer: dict[str, Any]

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            torch.save({"format": FORMAT, **asdict(self)}, scratch)

    def agent(self) -> AnyAgent:
        agent = new_agent(self.recipe)
        agent.load_state_dict({name: self.weights[name] for name in agent.state_dict()})
        return agent


def find_checkpoint(path: Path) -> Path:
    """`path` is a checkpoint, the folder of a run, or `shipped`."""
    path = SHIPPED if path == Path("shipped") else path / FILE_NAME if path.is_dir() else path
    require_file(path)
    return path.resolve()


def load_checkpoint(path: Path) -> Checkpoint:
    path = find_checkpoint(path)
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if stored["format"] == 1:
            stored = from_format_1(stored)
        elif stored["format"] != FORMAT:
            raise MhcError(f"{path}: format {stored['format']}; this release reads 1 to {FORMAT}")
        recipe, progress = rebuilt(Recipe, stored["recipe"]), Progress(**stored["progress"])
        return Checkpoint(recipe, progress, stored["weights"], stored["optimizer"])
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError):
        raise MhcError(f"{path}: not a training checkpoint, or a damaged one") from None
