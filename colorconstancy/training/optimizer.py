"""A recipe's optimisers and their schedule."""

import torch
from torch import Tensor, nn

from .muon import Muon
from .recipe import Recipe


class Optimizer:
    """All that changes while a network trains."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        everything, decay = list(network.parameters()), recipe.weight_decay
        self.parts: dict[str, torch.optim.Optimizer]
        if recipe.optimizer == "adam":
            self.parts = {"adam": torch.optim.Adam(everything, weight_decay=decay, fused=True)}
        else:
            kernels = [p for p in everything if p.shape[2:] == (3, 3)]
            rest = [p for p in everything if p.shape[2:] != (3, 3)]
            adamw = torch.optim.AdamW(rest, weight_decay=decay, fused=True)
            self.parts = {"adamw": adamw, "muon": Muon(kernels, decay)}

    def learning_rate(self, number: int) -> float:
        """Return the rate at the step with this number, from 0."""
        steps = self.recipe.steps
        share = min((number + 1) / min(100, steps / 10), 1 - number / steps)
        return self.recipe.learning_rate * (share if self.recipe.schedule == "linear" else 1)

    def step(self, loss: Tensor, number: int) -> None:
        """Descend on the loss of the step with this number."""
        self.network.zero_grad()
        loss.backward()
        limit = 10 if self.recipe.optimizer == "muon" else torch.inf
        if not nn.utils.clip_grad_norm_(self.network.parameters(), limit, foreach=True).isfinite():
            raise ValueError(f"Training diverged at step {number + 1}; lower the learning_rate.")
        for part in self.parts.values():
            part.param_groups[0]["lr"] = self.learning_rate(number)
            part.step()

    def tensors(self) -> dict[str, Tensor]:
        """Return the state of the network and of the optimisers."""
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
                    # Fused Adam reads moments by memory order, so they must lie as the weights do.
                    like = parameters[int(path[1])]
                    value = torch.empty_like(like).copy_(value) if value.ndim else value
                    saved["state"].setdefault(int(path[1]), {})[path[2]] = value
            part.load_state_dict(saved)
