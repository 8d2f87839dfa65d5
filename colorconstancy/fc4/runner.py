"""Run a model on an image: choose the device, keep networks loaded, and feed them in chunks."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils import fuse_conv_bn_eval

from .._arrays import ArrayOrTensor
from .._image import Image
from .._threads import parallel_map
from .inference import Device, View, Weights
from .model import Model, load
from .patches import PAPER_SIDE, predict_on_patches
from .pooling import Prediction, confidence_weighted_pool
from .registry import is_remote_or_named, locate
from .thumbnail import Size, scaled, thumbnails

_CPU_CHUNK_PIXELS = 32 * 64 * 64
_ACCELERATOR_CHUNK_PIXELS = 2048 * 64 * 64
_RADIUS_IN_EXPECTED_ERRORS = 2.3
"""The 90th percentile of the true error over the expected one, on validation cameras."""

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
            if type(block) is nn.Sequential and [*map(type, block)][:2] == [
                nn.Conv2d,
                nn.BatchNorm2d,
            ]:
                block[0] = fuse_conv_bn_eval(block[0], block[1])  # type: ignore[type-var, arg-type]
                del block[1]
        network.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model(network, model.input_size, model.training)


@lru_cache(maxsize=8)
def _loaded(weights: str | Path, device: torch.device, _version: object) -> Model:
    return for_inference(load(weights), device)


def ready(weights: Weights, device: torch.device) -> Model:
    """Return a model that is ready to run on a device. A file is read again if it has changed."""
    if isinstance(weights, Model):
        is_there = next(iter(weights.network.state_dict().values())).device == device
        return (
            weights if is_there and not weights.network.training else for_inference(weights, device)
        )
    if not isinstance(weights, str | os.PathLike):
        raise TypeError(f"weights={weights!r:.80} must be a name, a path, a URL or a cc.fc4.Model.")
    if is_remote_or_named(weights):
        return _loaded(str(weights), device, None)
    path = locate(weights).resolve()
    status = path.stat()
    return _loaded(path, device, (status.st_ino, status.st_mtime_ns, status.st_size))


def _sampling(model: Model, view: View, height: int, width: int) -> tuple[Size, int]:
    """Do `Model.sampling` as a view asks."""
    if view.size is None and view.scale is None and view.patches is None:
        return model.sampling(height, width)
    if view.size is not None and (view.scale is not None or view.patches is not None):
        raise ValueError("size= resizes the whole image; it goes with neither scale= nor patches=.")
    if view.scale is not None and not 0 < view.scale <= 1:
        raise ValueError(f"scale={view.scale!r} must be above 0 and at most 1.")
    if view.patches is None:
        return Model(model.network, view.size).sampling(height, width, view.scale or 1)
    return scaled(
        height, width, view.scale or 0.5, model.input_size or model.network.smallest_input
    )


@contextmanager
def _one_thread() -> Iterator[None]:
    """Keep torch's work in this thread, without touching its setting for others.

    Small layers gain nothing from OpenMP, whose idle threads then spin against our kernels.
    """
    torch.get_num_threads()  # A thread's first call resets its limit.
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _run(model: Model, device: torch.device, is_photo: bool, batch: Tensor) -> Prediction:
    """Feed thumbnails to a network in chunks, and return the prediction beside them."""
    budget = _CPU_CHUNK_PIXELS if device.type == "cpu" else _ACCELERATOR_CHUNK_PIXELS
    count, tracks = budget // (batch.shape[2] * batch.shape[3]), batch.requires_grad
    chunks = batch.split(max(count, 1)) if len(batch) else [batch.new_ones(1, *batch.shape[1:])]

    def feed(chunk: Tensor) -> Prediction:
        with torch.inference_mode(not tracks), torch.autocast(device.type, enabled=False):
            flags = torch.full((len(chunk),), is_photo, device=device)
            prediction: Prediction = model.network(chunk.to(device), flags)
        return prediction

    def feed_alone(chunk: Tensor) -> Prediction:
        with _one_thread():
            return feed(chunk)

    if device.type == "cpu" and count and not tracks:
        parts = parallel_map(feed_alone, chunks)
    else:
        parts = [feed(chunk) for chunk in chunks]

    def join(field: str) -> Tensor:
        return torch.cat([getattr(part, field) for part in parts])[: len(batch)].to(batch.device)

    light, confidence, local, weight = map(join, Prediction._fields[:4])
    expected_error = None if parts[0].expected_error is None else join("expected_error")
    return Prediction(light, confidence, local, weight, (), expected_error)


def predict(
    image: Image, weights: Weights, device: Device, view: View
) -> tuple[ArrayOrTensor, Prediction]:
    """Return (N, 3) lights as `estimate_with` takes them, and the network's RGB prediction."""
    device = choose_device(device, image.pixels.device if image.on_device else torch.device("cpu"))
    model = ready(weights, device)
    run = partial(_run, model, device, image.curve is not None)
    batch = thumbnails(image, *_sampling(model, view, *image.pixels.shape[-3:-1]))
    if view.patches is None:
        prediction = run(batch)
    else:
        side = model.input_size or PAPER_SIDE
        prediction = predict_on_patches(run, batch, side, view.patches, view.patch_pooling)
    lights = prediction.illuminant * (batch.amax((2, 3)) > 0)
    lights = lights.flip(1) if image.channel_order == "bgr" else lights
    return lights if image.on_device else lights.double().numpy(), prediction


def evidence(image: Image, lights: ArrayOrTensor, prediction: Prediction) -> list[ArrayOrTensor]:
    """Return the fields of an `Analysis` after its illuminant."""
    illuminant, confidence, local, weight = prediction[:4]
    # Give each region the correction that later stages made to their pooled estimate.
    correction = illuminant / confidence_weighted_pool(local, weight)
    local = local * correction[..., None, None]
    answered: Tensor = (torch.as_tensor(lights) > 0).all(1)
    weight = weight[:, 0] * local.norm(dim=1) * answered[:, None, None]
    local = normalize(torch.where(answered[:, None, None, None], local, 1), dim=1)
    local = local.flip(1) if image.channel_order == "bgr" else local
    radius = torch.full_like(confidence, torch.nan)
    if prediction.expected_error is not None:
        radius = torch.where(answered, _RADIUS_IN_EXPECTED_ERRORS * prediction.expected_error, 90)
    fields = confidence * answered, radius, weight, local.permute(0, 2, 3, 1)
    return [image.like_source(f.reshape(image.batch_shape + f.shape[1:]))[()] for f in fields]
