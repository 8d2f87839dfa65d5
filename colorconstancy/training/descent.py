"""Gradient descent on augmented batches, resumable at any step."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from tqdm.auto import trange

from .._files import replacing
from . import checkpoint as checkpoints
from . import cluster
from .batches import draw, with_second_views
from .loss import loss_of
from .optimizer import Optimizer
from .recipe import Recipe
from .store import ImageStore

_SECONDS_BETWEEN_CHECKPOINTS = 30


def history(errors: list[float], steps: int) -> list[tuple[int, float]]:
    """Average the errors of a run's steps into at most 100 points of step and error."""
    span = -(-steps // 100)
    return [
        (min(start + span, len(errors)), round(statistics.fmean(errors[start : start + span]), 4))
        for start in range(0, len(errors), span)
    ]


@dataclass
class Descent:
    """How a run goes about its recipe: the arguments of `train`."""

    recipe: Recipe
    device: torch.device
    checkpoint: Path | None
    log: Path | None
    mixed_precision: bool
    compile: bool
    progress: bool

    def run(self, network: nn.Module, store: ImageStore, identity: dict[str, Any]) -> list[float]:
        """Train a network in place, and return each step's error."""
        recipe, path = self.recipe, self.checkpoint
        if recipe.batch_size % cluster.size():
            raise ValueError(f"batch_size must be a multiple of the {cluster.size()} processes.")
        network.train().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.train(not recipe.keep_statistics)
        optimizer, errors = Optimizer(network, recipe), []
        if saved := cluster.from_leader(lambda: path and checkpoints.load(path, identity)):
            optimizer.restore(saved.tensors)
            errors = saved.errors
        forward: Any = network if cluster.size() == 1 else DistributedDataParallel(network)
        forward = torch.compile(forward) if self.compile else forward
        bar = {"initial": len(errors), "total": recipe.steps, "disable": not self.progress}
        steps = trange(len(errors), recipe.steps, desc="training", **bar)
        saved_at = time.monotonic()
        for step in steps:
            # A seed for each step makes a resumed run draw the same batches.
            seed = recipe.seed * 0x9E3779B1 + step * cluster.size() + cluster.rank() + 1
            torch.manual_seed(seed % 2**32)
            picks = store.odds.multinomial(recipe.batch_size // cluster.size(), replacement=True)
            batch = draw(store, picks, recipe, self.device)
            images, lights, is_photo, repeated = with_second_views(*batch, recipe)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed_precision):
                prediction = forward(images, is_photo)
            loss, error = loss_of(prediction, lights, is_photo, repeated)
            optimizer.step(loss, step)
            errors.append(round(cluster.mean(error), 3))
            steps.set_postfix_str(f"{statistics.fmean(errors[-100:]):.2f} degrees", refresh=False)
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                self._save(optimizer, errors, identity)
                saved_at = time.monotonic()
        # Each process keeps its own batch statistics.
        network.load_state_dict(cluster.from_leader(network.state_dict))
        self._save(optimizer, errors, identity)
        return errors

    def _save(self, optimizer: Optimizer, errors: list[float], identity: dict[str, Any]) -> None:
        if cluster.rank() != 0:
            return
        if self.checkpoint:
            state = checkpoints.Checkpoint(optimizer.tensors(), errors)
            checkpoints.save(self.checkpoint, state, identity)
        if self.log:
            rows = [
                f"{step},{error},{optimizer.learning_rate(step - 1):.3g}\n"
                for step, error in history(errors, self.recipe.steps)
            ]
            with replacing(self.log) as draft:
                draft.write_text("".join(["step,error,learning_rate\n", *rows]))
