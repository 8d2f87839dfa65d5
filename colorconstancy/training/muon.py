"""Muon (Jordan et al. 2024) for convolutions.

torch's own takes only matrices and works in bfloat16, which most CPUs emulate: that made it half
the cost of a training step.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn


def orthogonalize(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by five Newton-Schulz steps."""
    matrix = matrix / matrix.norm().clamp_min(1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, and scaled to take AdamW's learning rates."""

    def __init__(self, kernels: Iterable[nn.Parameter], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update every kernel that has a gradient."""
        group = self.param_groups[0]
        for kernel in group["params"]:
            if kernel.grad is not None:
                if "momentum" not in (state := self.state[kernel]):
                    state["momentum"] = torch.zeros_like(kernel)
                momentum = state["momentum"]
                direction = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95).flatten(1)
                rate = group["lr"] * 0.2 * max(direction.shape) ** 0.5
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(orthogonalize(direction).view(kernel.shape), alpha=rate)
