"""Adam in the eigenbasis of each weight matrix's gradients (SOAP; Vyas et al., 2024).

A policy's inputs are strongly correlated, so plain Adam learns their small differences slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _VARIANCE, _COVARIANCE, _EPSILON = 0.9, 0.99, 0.98, 1e-8
_REFRESH_STEPS = 40


class Soap(torch.optim.Optimizer):
    """Its stored state is Adam's. The bases are found again in the first steps after a restart."""

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, rotate: bool) -> None:
        """Unless it may `rotate`, it is Adam."""
        super().__init__(groups, {"lr": lr})
        self._rotate, self._steps = rotate, 0
        self._covariances: dict[Tensor, list[Tensor]] = {}
        self._bases: dict[Tensor, list[Tensor]] = {}

    def _track(self, weight: Tensor, gradient: Tensor) -> None:
        products = [gradient @ gradient.mT, gradient.mT @ gradient]
        covariances = self._covariances.setdefault(weight, products)
        for covariance, product in zip(covariances, products, strict=True):
            covariance.lerp_(product, 1 - _COVARIANCE)
        if self._steps and self._steps % _REFRESH_STEPS == 0:
            rows, columns = (torch.linalg.eigh(part.double()) for part in covariances)
            self._bases[weight] = [rows.eigenvectors.float(), columns.eigenvectors.float()]
            # In the new bases, the variances start from what the two spectra imply.
            across, down = (part.eigenvalues.clamp(min=1e-30) for part in (columns, rows))
            share = across / across.sum(-1, keepdim=True)
            self.state[weight]["exp_avg_sq"].copy_(down[..., None] * share[..., None, :])

    def _direction(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            zeros = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
            state.update(zeros, step=torch.zeros(()))
        if self._rotate and weight.ndim > 1:
            self._track(weight, gradient)
        steps = state["step"].add_(1).item()
        mean = state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**steps)
        if bases := self._bases.get(weight):
            gradient, mean = (bases[0].mT @ part @ bases[1] for part in (gradient, mean))
        variance = state["exp_avg_sq"].lerp_(gradient.square(), 1 - _VARIANCE)
        direction = mean / ((variance / (1 - _VARIANCE**steps)).sqrt_() + _EPSILON)
        direction = direction.clamp_(-3, 3)  # such a variance may be far too small
        return bases[0] @ direction @ bases[1].mT if bases else direction

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                weight.sub_(self._direction(weight, weight.grad), alpha=group["lr"])
        self._steps += 1
