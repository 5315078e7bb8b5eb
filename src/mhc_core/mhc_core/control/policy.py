"""The policy file: one ONNX graph that describes itself, run once every 20 ms."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from mhc_core import digit, pose
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY
from mhc_core.robot import SENSOR_SIZES

FORMAT = 1
INPUT_SIZES = SENSOR_SIZES | {"target": pose.SIZE, "mask": pose.SIZE}
OUTPUTS = ["setpoint", "next_memory"]

_KEYS = ("format", "rate_hz", "motors", "kp", "kd", "target_low", "target_high", "provenance")


def _open(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    graph = path.read_bytes()
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise MhcError(f"not an ONNX model: {error}") from None


def _metadata(session: onnxruntime.InferenceSession) -> dict[str, object]:
    texts = session.get_modelmeta().custom_metadata_map
    if missing := [key for key in _KEYS if key not in texts]:
        raise MhcError(f"metadata lacks {', '.join(missing)}")
    values = {}
    for key in _KEYS:
        try:
            values[key] = json.loads(texts[key])
        except ValueError:
            raise MhcError(f"metadata '{key}' is not JSON") from None
    fixed = {"format": FORMAT, "rate_hz": pose.RATE_HZ, "motors": list(digit.MOTORS)}
    for key, expected in fixed.items():
        if values[key] != expected:
            raise MhcError(f"metadata '{key}' is {values[key]}, not {expected}")
    return values


def _numbers(metadata: dict[str, object], key: str, size: int) -> np.ndarray:
    values = np.array(metadata[key], object)
    if values.shape != (size,) or not all(isinstance(value, int | float) for value in values):
        raise MhcError(f"metadata '{key}' must be {size} numbers")
    if not np.isfinite(values := values.astype(float)).all():
        raise MhcError(f"metadata '{key}' must be finite")
    return values


class Policy:
    """A checked policy file and its memory, for one robot or a batch."""

    def __init__(self, path: Path = SHIPPED_POLICY) -> None:
        try:
            self._session = _open(path)
            self._read_metadata()
            self._check_graph()
        except MhcError as error:
            raise MhcError(f"{path}: {error}") from None
        self.reset()

    def _read_metadata(self) -> None:
        metadata = _metadata(self._session)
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
        self._sizes = {node.name: node.shape[-1] for node in self._session.get_inputs()}
        if not isinstance(self._sizes.get("memory"), int):
            raise MhcError("the graph needs a 'memory' input of fixed size")
        for name, size in self._sizes.items():
            if name != "memory" and INPUT_SIZES.get(name) != size:
                raise MhcError(f"input '{name}' of size {size} is not among {INPUT_SIZES}")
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
        self._memory = np.zeros((count, self._sizes["memory"]), np.float32)

    def act(
        self, sensors: Mapping[str, np.ndarray], target: np.ndarray, mask: np.ndarray
    ) -> np.ndarray:
        """(count, 20) setpoints. Inputs for one robot may leave out the batch axis."""
        offered = {**sensors, "target": target * mask, "mask": mask, "memory": self._memory}
        feed = {
            name: np.asarray(offered[name], np.float32).reshape(-1, size)
            for name, size in self._sizes.items()
        }
        setpoint, self._memory = self._session.run(OUTPUTS, feed)
        return np.asarray(setpoint)
