"""Writes the policy file by tracing the very agent that was trained."""

import io
import json
import subprocess
import warnings
from dataclasses import asdict, replace
from pathlib import Path

import onnx
import torch

from mhc_core import digit, pose
from mhc_core.control import policy
from mhc_core.files import atomic
from mhc_training.agent.agent import KD, KP
from mhc_training.agent.perception import TARGET_HIGH, TARGET_LOW, Sensors
from mhc_training.checkpoint import Checkpoint
from mhc_training.methods import Graph


def _commit() -> str:
    """Of the checkout that this code runs from, if it runs from one."""
    root = Path(__file__).parents[3]
    if not (root / ".git").exists():
        return "unknown"
    command = ["git", "-C", str(root), "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"


def export_policy(checkpoint: Checkpoint, path: Path) -> None:
    agent = checkpoint.agent().requires_grad_(False)
    sizes = {name: policy.INPUT_SIZES[name] for name in (*Sensors._fields, "target", "mask")}
    sizes["memory"] = agent.memory_size
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            Graph(agent),
            tuple(torch.ones(1, size) for size in sizes.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(sizes),
            output_names=policy.OUTPUTS,
            dynamic_axes={name: {0: "batch"} for name in (*sizes, *policy.OUTPUTS)},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # the tracer notes source paths here
    # A policy gets passed around, so it names the user's clips but not where they lie.
    clips = tuple(Path(path).name for path in checkpoint.recipe.clips)
    recipe = json.dumps(asdict(replace(checkpoint.recipe, clips=clips)))
    provenance = {
        "recipe": json.loads(recipe, parse_constant=lambda _: None),  # JSON has no infinity
        "samples": checkpoint.progress.samples,
        "commit": _commit(),
    }
    metadata = {
        "format": policy.FORMAT,
        "rate_hz": pose.RATE_HZ,
        "motors": digit.MOTORS,
        "kp": KP.tolist(),
        "kd": KD.tolist(),
        "target_low": TARGET_LOW.tolist(),
        "target_high": TARGET_HIGH.tolist(),
        "provenance": provenance,
    }
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    with atomic(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
