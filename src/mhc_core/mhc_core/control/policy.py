"""The policy file: one ONNX graph that describes itself, run once every 20 ms."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from mhc_core import digit, pose
from mhc_core.errors import MhcError
from mhc_core.files import DATA, SHIPPED_POLICY
from mhc_core.robot import SENSOR_SIZES

FORMAT, FORMAT_AHEAD = 1, 2  # the second may also take later frames of the directive
MAX_AHEAD = 50
INPUT_SIZES = SENSOR_SIZES | {"target": pose.SIZE, "mask": pose.SIZE}
AHEAD_INPUTS = ["target_ahead", "mask_ahead"]
OUTPUTS = ["setpoint", "next_memory"]

_KEYS = ("format", "rate_hz", "motors", "kp", "kd", "target_low", "target_high", "provenance")


def shipped_policies() -> dict[str, Path]:
    others = {path.stem: path for path in sorted(DATA.glob("*.onnx")) if path != SHIPPED_POLICY}
    return {"default": SHIPPED_POLICY} | others


def find_policy(name: Path | str) -> Path:
    """A file as it is, or the shipped policy of that name."""
    if Path(name).is_file():
        return Path(name)
    if str(name) not in (shipped := shipped_policies()):
        raise MhcError(f"{name}: no such file; the shipped policies are {', '.join(shipped)}")
    return shipped[str(name)]


def _open(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    graph = path.read_bytes()
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise MhcError(f"not an ONNX model: {error}") from None


def _metadata(session: onnxruntime.InferenceSession) -> dict[str, Any]:
    texts = session.get_modelmeta().custom_metadata_map
    if missing := [key for key in _KEYS if key not in texts]:
        raise MhcError(f"metadata lacks {', '.join(missing)}")
    values = dict(texts)
    for key, text in texts.items():
        try:
            values[key] = json.loads(text)
        except ValueError:
            if key in _KEYS:  # other tools leave notes of their own
                raise MhcError(f"metadata '{key}' is not JSON") from None
    if values["format"] not in (FORMAT, FORMAT_AHEAD):
        raise MhcError(f"metadata 'format' is {values['format']}, not {FORMAT} or {FORMAT_AHEAD}")
    fixed = {"rate_hz": pose.RATE_HZ, "motors": list(digit.MOTORS)}
    for key, expected in fixed.items():
        if values[key] != expected:
            raise MhcError(f"metadata '{key}' is {values[key]}, not {expected}")
    return values


def _numbers(metadata: dict[str, Any], key: str, size: int) -> np.ndarray:
    values = np.array(metadata[key], object)
    if values.shape != (size,) or not all(isinstance(value, int | float) for value in values):
        raise MhcError(f"metadata '{key}' must be {size} numbers")
    if not np.isfinite(values := values.astype(float)).all():
        raise MhcError(f"metadata '{key}' must be finite")
    return values


def _ahead_steps(metadata: dict[str, Any]) -> tuple[int, ...]:
    steps = metadata.get("ahead_steps", []) if metadata["format"] == FORMAT_AHEAD else []
    if not isinstance(steps, list) or any(step not in range(1, MAX_AHEAD + 1) for step in steps):
        raise MhcError(f"metadata 'ahead_steps' must be a list of steps from 1 to {MAX_AHEAD}")
    return tuple(map(int, steps))


class Policy:
    """A checked policy file and its memory, for one robot or a batch."""

    def __init__(self, path: Path | str = "default", threads: int = 1) -> None:
        """`path` may be a shipped policy's name. With 0 `threads` it uses every core."""
        self.path = find_policy(path)
        try:
            self._session = _open(self.path, threads)
            self._read_metadata()
            self._check_graph()
        except MhcError as error:
            raise MhcError(f"{path}: {error}") from None
        self.reset()

    def _read_metadata(self) -> None:
        metadata = self.metadata = _metadata(self._session)
        self.ahead_steps = _ahead_steps(metadata)
        self.provenance = metadata["provenance"]
        self.kp, self.kd = (_numbers(metadata, key, len(digit.MOTORS)) for key in ("kp", "kd"))
        self.target_low = _numbers(metadata, "target_low", pose.SIZE)
        self.target_high = _numbers(metadata, "target_high", pose.SIZE)
        for key, gains, limit in (
            ("kp", self.kp, digit.MAX_KP),
            ("kd", self.kd, digit.MAX_DAMPING),
        ):
            if (outside := (gains <= 0) | (gains > limit)).any():
                motor = digit.MOTORS[outside.argmax()]
                raise MhcError(f"metadata '{key}' of {motor} is outside what the drive accepts")
        if (self.target_low > self.target_high).any():
            raise MhcError("metadata 'target_low' exceeds 'target_high'")

    def _check_graph(self) -> None:
        self._shapes = {node.name: node.shape[1:] for node in self._session.get_inputs()}
        if [type(size) for size in self._shapes.get("memory", ())] != [int]:
            raise MhcError("the graph needs a 'memory' input of fixed size")
        valid = {name: [[size]] for name, size in INPUT_SIZES.items()}
        if frames := len(self.ahead_steps):
            valid |= {name: [[frames, pose.SIZE], [frames * pose.SIZE]] for name in AHEAD_INPUTS}
        for name, shape in self._shapes.items():
            if name != "memory" and shape not in valid.get(name, ()):
                offered = ", ".join(f"{name} {shapes[0]}" for name, shapes in valid.items())
                raise MhcError(f"input '{name}' of size {shape} is not among {offered}")
        self.reset()
        sensors = {name: np.zeros(size) for name, size in SENSOR_SIZES.items()}
        sensors |= {"motor_position": digit.STAND, "orientation": np.array([1.0, 0, 0, 0])}
        try:
            setpoint = self.act(sensors, pose.REST, np.zeros(pose.SIZE, bool))
        except Exception as error:
            raise MhcError(f"the graph does not run: {error}") from None
        if setpoint.shape != (1, len(digit.MOTORS)) or not np.isfinite(setpoint).all():
            raise MhcError(f"'setpoint' must be {len(digit.MOTORS)} finite angles")

    def reset(self, count: int = 1) -> None:
        self._memory = np.zeros((count, *self._shapes["memory"]), np.float32)

    def forget(self, ids: np.ndarray) -> None:
        """These robots of the batch start afresh."""
        self._memory[ids] = 0

    def act(
        self,
        sensors: Mapping[str, np.ndarray],
        target: np.ndarray,
        mask: np.ndarray,
        target_ahead: np.ndarray | None = None,
        mask_ahead: np.ndarray | None = None,
    ) -> np.ndarray:
        """(count, 20) setpoints. Inputs for one robot may leave out the batch axis.

        The frames ahead are (count, len(ahead_steps), 46), and unknown if left out.
        """
        offered = {**sensors, "target": target * mask, "mask": mask, "memory": self._memory}
        if self.ahead_steps:
            if target_ahead is None or mask_ahead is None:
                shape = (len(self._memory), len(self.ahead_steps), pose.SIZE)
                target_ahead = mask_ahead = np.zeros(shape, np.float32)
            offered |= {"target_ahead": target_ahead * mask_ahead, "mask_ahead": mask_ahead}
        feed = {
            name: np.asarray(offered[name], np.float32).reshape(-1, *shape)
            for name, shape in self._shapes.items()
        }
        setpoint, self._memory = self._session.run(OUTPUTS, feed)
        return np.asarray(setpoint)
