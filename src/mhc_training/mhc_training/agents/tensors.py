"""Short names for what agents do to tensors all the time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

_HAS_BF16 = torch.cpu.get_capabilities().get("avx512_bf16", False)


def constant(values: Sequence[Any] | np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


def approach(start: Tensor, end: Tensor, step: float | Tensor) -> Tensor:
    return start + (end - start).clamp(-step, step)  # type: ignore[arg-type]


def length(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)


def join(*parts: Tensor) -> Tensor:
    return torch.cat(parts, dim=-1)


def quick(values: Tensor) -> Tensor:
    """As bfloat16 in training, on CPUs that are several times as fast at it."""
    training = torch.is_grad_enabled() or torch.is_inference_mode_enabled()
    return values.bfloat16() if _HAS_BF16 and training and values.is_cpu else values
