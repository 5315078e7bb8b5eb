"""Makes the policy file by tracing the very agent that was trained."""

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
from mhc_training.agents.inputs import Sensors
from mhc_training.methods import Graph
from mhc_training.runs.checkpoint import Checkpoint


def _commit() -> str:
    """Of the checkout that this code runs from, if it runs from one."""
    root = Path(__file__).parents[4]
    if not (root / ".git").exists():
        return "unknown"
    command = ["git", "-C", str(root), "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"


def policy_bytes(checkpoint: Checkpoint) -> bytes:
    agent = checkpoint.agent().requires_grad_(False)
    sizes = {name: policy.INPUT_SIZES[name] for name in (*Sensors._fields, "target", "mask")}
    sizes |= dict.fromkeys(("target_ahead", "mask_ahead"), len(agent.ahead_steps) * pose.SIZE)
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
    start = Path(checkpoint.recipe.start).parent.name
    recipe = json.dumps(asdict(replace(checkpoint.recipe, clips=clips, start=start)))
    provenance = {
        "recipe": json.loads(recipe, parse_constant=lambda _: None),  # JSON has no infinity
        "samples": checkpoint.progress.samples,
        "commit": _commit(),
    }
    metadata = {
        "format": 2 if agent.ahead_steps else 1,
        "ahead_steps": agent.ahead_steps,
        "rate_hz": pose.RATE_HZ,
        "motors": digit.MOTORS,
        "kp": agent.kp.tolist(),
        "kd": agent.kd.tolist(),
        "target_low": agent.target_range[0].tolist(),
        "target_high": agent.target_range[1].tolist(),
        "robot": checkpoint.recipe.robot.to_json(),
        "provenance": provenance,
    }
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return model.SerializeToString()
