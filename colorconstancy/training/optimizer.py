"""Muon for the 3x3 convolutions, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from .recipe import Recipe


def _as_matrix(kernel: Tensor) -> Tensor:
    """View a channels-last kernel as the matrix that Muon takes."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


class Optimizer:
    """Both optimisers and their schedule, for a channels-last network."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        self.kernels = [p for p in network.parameters() if p.shape[2:] == (3, 3)]
        rest = [p for p in network.parameters() if p.shape[2:] != (3, 3)]
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        decay = recipe.weight_decay
        self.parts = {
            "adamw": torch.optim.AdamW(rest, weight_decay=decay, fused=True),
            "muon": torch.optim.Muon(
                self.matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"
            ),
        }

    def step(self, loss: Tensor, number: int) -> None:
        """Descend on the loss of the step with this number, from 0."""
        self.network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(
            self.network.parameters(), 10, error_if_nonfinite=True, foreach=True
        )
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        steps = self.recipe.steps
        share = min((number + 1) / min(100, steps / 10), 1 - number / steps)
        for part in self.parts.values():
            part.param_groups[0]["lr"] = self.recipe.learning_rate * share
            part.step()

    def tensors(self) -> dict[str, Tensor]:
        """Return the state of the network and of both optimisers."""
        tensors = {f"network/{key}": value for key, value in self.network.state_dict().items()}
        for name, part in self.parts.items():
            for number, state in part.state_dict()["state"].items():
                tensors |= {f"{name}/{number}/{key}": value for key, value in state.items()}
        return {key: value.cpu().contiguous() for key, value in tensors.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Invert `tensors`."""
        paths = [(key.split("/"), value) for key, value in tensors.items()]
        self.network.load_state_dict({path[1]: v for path, v in paths if path[0] == "network"})
        for name, part in self.parts.items():
            saved = part.state_dict()
            parameters = part.param_groups[0]["params"]
            for path, value in paths:
                if path[0] == name:
                    # Fused AdamW reads moments by memory order, so they must lie as the weights do.
                    like = parameters[int(path[1])]
                    value = torch.empty_like(like).copy_(value) if value.ndim else value
                    saved["state"].setdefault(int(path[1]), {})[path[2]] = value
            part.load_state_dict(saved)
