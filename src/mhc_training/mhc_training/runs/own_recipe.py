"""A recipe in a user's own Python file: `recipe`, and a function for each new reward term."""

import hashlib
import runpy
import shutil
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from mhc_core.errors import MhcError
from mhc_core.files import require_file
from mhc_training.config import Recipe
from mhc_training.env import rewards

FILE_NAME = "recipe.py"  # the run's copy


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def keep_copy(file: Path | None, run: Path) -> None:
    if file and not (run / FILE_NAME).exists():
        shutil.copy(file, run / FILE_NAME)


def _names(file: Path) -> dict[str, Any]:
    require_file(file)
    try:
        return runpy.run_path(str(file))
    except Exception as error:  # the user's code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise MhcError(f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None


def read_recipe(file: Path) -> Recipe:
    recipe = _names(file).get("recipe")
    if not isinstance(recipe, Recipe):
        raise MhcError(f"{file}: it must set `recipe` to a Recipe")
    return replace(recipe, name=file.name, digest=digest(file))


def reward_weights(recipe: Recipe, file: Path | None) -> dict[rewards.Term, float]:
    """Our terms and the `file`'s, with the recipe's weights."""
    if recipe.rewards and recipe.network.kind != "prior":
        raise MhcError(f"{recipe.name}: the published recipes keep the published rewards")
    terms = {term.__name__: term for term in rewards.WEIGHTS}
    weights = {term.__name__: weight for term, weight in rewards.WEIGHTS.items()}
    own = _names(file) if file else {}
    for name, weight in recipe.rewards.items():
        if not callable(term := own.get(name, terms.get(name))):
            raise MhcError(f"rewards: {name!r} is no function of {file}, nor one of {list(terms)}")
        terms[name], weights[name] = term, weight
    return {terms[name]: weight for name, weight in weights.items() if weight}
