"""Run a model on an image: choose the device, keep networks loaded, and feed them in chunks."""

import copy
import os
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils import fuse_conv_bn_eval

from .._arrays import ArrayOrTensor
from .._image import Image
from .inference import Device, Weights
from .model import Model, load
from .pooling import Prediction, confidence_weighted_pool
from .registry import is_remote_or_named, locate
from .thumbnail import thumbnails

_CHUNK_PIXELS = {"cpu": 32 * 64 * 64}
_ACCELERATOR_CHUNK_PIXELS = 2048 * 64 * 64

if hasattr(os, "register_at_fork"):
    # OpenMP hangs in a forked child that asks for the threads its parent had.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(device: Device, default: torch.device) -> torch.device:
    """Return a device that this machine has."""
    if device is None:
        return default
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0][:200]
        raise ValueError(f"device={device!r} is not available ({cause}); try 'cpu'.") from error


def for_inference(model: Model, device: torch.device) -> Model:
    """Return a frozen copy of a model on a device, its batch normalisation folded away."""
    with torch.inference_mode(False):
        network = copy.deepcopy(model.network).eval()
        for block in list(network.modules()):
            if isinstance(block, nn.Sequential) and isinstance(block[1], nn.BatchNorm2d):
                block[0] = fuse_conv_bn_eval(block[0], block[1])  # type: ignore[type-var]
                del block[1]
        network.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model(network, model.input_size, model.training)


@lru_cache(maxsize=8)
def _loaded(weights: str | Path, device: torch.device, _version: object) -> Model:
    return for_inference(load(weights), device)


def ready(weights: Weights, device: torch.device) -> Model:
    """Return a model that is ready to run on a device. A file is read again if it has changed."""
    if isinstance(weights, Model):
        return for_inference(weights, device)
    if not isinstance(weights, str | os.PathLike):
        raise TypeError(f"weights={weights!r:.80} must be a name, a path, a URL or a cc.fc4.Model.")
    if is_remote_or_named(weights):
        return _loaded(weights, device, None)
    path = locate(weights).resolve()
    status = path.stat()
    return _loaded(path, device, (status.st_ino, status.st_mtime_ns, status.st_size))


def predict(image: Image, weights: Weights, device: Device) -> tuple[ArrayOrTensor, Prediction]:
    """Return (N, 3) lights as `estimate_with` takes them, and the network's RGB prediction."""
    home = image.pixels.device if image.on_device else torch.device("cpu")
    device = choose_device(device, home)
    model = ready(weights, device)
    size, samples = model.sampling(*image.pixels.shape[-3:-1])
    batch = thumbnails(image, size, samples)
    count = max(_CHUNK_PIXELS.get(device.type, _ACCELERATOR_CHUNK_PIXELS) // (size[0] * size[1]), 1)
    parts = []
    with torch.inference_mode(not batch.requires_grad), torch.autocast(device.type, enabled=False):
        for chunk in batch.split(count) if len(batch) else [batch.new_ones(1, 3, *size)]:
            is_photo = torch.full((len(chunk),), image.curve is not None, device=device)
            parts.append(model.network(chunk.to(device), is_photo)[:4])
    prediction = Prediction(
        *(torch.cat(f)[: len(batch)].to(home) for f in zip(*parts, strict=True))
    )
    lights = prediction.illuminant * (batch.amax((2, 3)) > 0)
    lights = lights.flip(1) if image.channel_order == "bgr" else lights
    return lights if image.on_device else lights.double().numpy(), prediction


def evidence(image: Image, lights: ArrayOrTensor, prediction: Prediction) -> list[ArrayOrTensor]:
    """Return the confidence, confidence map and local illuminants of an `Analysis`."""
    illuminant, confidence, local, weight = prediction[:4]
    # Give each region the correction that later stages made to their pooled estimate.
    correction = illuminant / confidence_weighted_pool(local, weight)
    local = local * correction[..., None, None]
    answered: Tensor = (torch.as_tensor(lights) > 0).all(1)
    weight = weight[:, 0] * local.norm(dim=1) * answered[:, None, None]
    local = normalize(torch.where(answered[:, None, None, None], local, 1), dim=1)
    local = local.flip(1) if image.channel_order == "bgr" else local
    fields = confidence * answered, weight, local.permute(0, 2, 3, 1)
    return [image.like_source(f.reshape(image.batch_shape + f.shape[1:]))[()] for f in fields]
