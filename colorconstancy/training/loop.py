"""The training loop."""

import copy
import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import trange

from ..datasets import Sample
from ..fc4.cascade import working_gamma
from ..fc4.inference import Device, Weights
from ..fc4.model import Model, build, load
from ..fc4.pooling import Prediction
from ..fc4.runner import choose_device
from ..metrics import angular_error
from . import checkpoint as checkpoints
from .batches import TrainingSet
from .optimizer import Optimizer
from .recipe import Recipe

_SECONDS_BETWEEN_CHECKPOINTS = 30


def loss_of(prediction: Prediction, lights: Tensor, is_photo: Tensor) -> tuple[Tensor, Tensor]:
    """Return the loss, and the mean angular error that is its main part.

    Photos are compared under the gamma that the default network sees them in, or their wider
    colours would outweigh the raw frames.
    """
    root = 1 / working_gamma(is_photo)
    error, *drafts = (
        angular_error(estimate**root, lights**root)
        for estimate in (prediction.illuminant, *prediction.drafts)
    )
    loss = error + sum(drafts) / 2
    if (expected := prediction.expected_error) is not None:
        loss = loss + 0.3 * (error.detach() / expected + expected.log())  # Least at the mean error.
    return loss.mean(), error.detach().mean()


def train(
    samples: Sequence[Sample],
    recipe: Recipe | None = None,
    *,
    weights: "Weights | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    device: Device = None,
    mixed_precision: bool = False,
    compile: bool = False,
    progress: bool = True,
) -> Model:
    """Train a network on labelled images.

    The model is that of the last step: nothing is chosen by its score on any data.

    Parameters
    ----------
    samples : sequence of Sample
        From `~colorconstancy.datasets.read_labels`; add the lists of several datasets together.
    recipe : Recipe, optional
        The default is the one that made the default weights.
    weights : str, path or Model, optional
        Weights to start from. The default is to start from scratch.
    checkpoint : path, optional
        A file that holds the run's state, every 30 seconds and at the end. If it exists the run
        resumes from it, and on a CPU reaches the very result of an unbroken run.
    device : str or torch.device, optional
        The default is the CPU.
    mixed_precision : bool
        Convolve in bfloat16: faster on GPUs and on CPUs that have it, and far slower on others.
    compile : bool
        Use ``torch.compile``, which pays off on long runs and needs a C++ compiler.
    progress : bool
        Show progress bars.

    Returns
    -------
    Model
        Pass it as ``weights=``, or write it with `~colorconstancy.fc4.save`.
    """
    recipe = recipe or Recipe()
    if not samples:
        raise ValueError("There are no samples to train on.")
    if checkpoint is not None and not Path(checkpoint).parent.is_dir():
        raise FileNotFoundError(f"The folder for the checkpoint {checkpoint} does not exist.")
    device = choose_device(device, torch.device("cpu"))
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.manual_seed(recipe.seed)
        if weights is None:
            model = Model(build(recipe.architecture, {}), recipe.input_size)
        else:
            model = copy.deepcopy(weights) if isinstance(weights, Model) else load(weights)
        data = TrainingSet(samples, model, device, progress)
        run = {
            "recipe": asdict(recipe),
            "data_sha256": data.fingerprint,
            "start": model.training or None,
        }
        network = model.network.train().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        forward = torch.compile(network) if compile else network
        optimizer = Optimizer(network, recipe)
        done = 0 if checkpoint is None else checkpoints.resume(Path(checkpoint), optimizer, run)
        saved_at, recent = time.monotonic(), []
        steps = trange(
            done,
            recipe.steps,
            desc="training",
            initial=done,
            total=recipe.steps,
            disable=not progress,
        )
        for step in steps:
            # A seed for each step makes a resumed run draw the same batches.
            torch.manual_seed((recipe.seed * 0x9E3779B1 + step + 1) % 2**32)
            images, lights, is_photo = data.draw(recipe)
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed_precision):
                prediction = forward(images, is_photo)
            loss, error = loss_of(prediction, lights, is_photo)
            optimizer.step(loss, step)
            recent.append(error)
            if len(recent) == 100:
                steps.set_postfix_str(
                    f"error {torch.stack(recent).mean():.2f} degrees", refresh=False
                )
                recent.clear()
            is_due = time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
            if checkpoint is not None and (is_due or step + 1 == recipe.steps):
                checkpoints.save(Path(checkpoint), optimizer, run, step + 1)
                saved_at = time.monotonic()
    return Model(network.cpu().eval(), model.input_size, {"datasets": data.datasets, **run})
