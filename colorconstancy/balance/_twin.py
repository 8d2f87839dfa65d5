"""Balance tensors on their device, as `_host` does arrays."""

import math

import torch
from torch import Tensor

from .._arrays import floats_like
from .._device import DeviceBatch
from .._image import Image
from .._kernels.apply import KNEE
from ._correction import Settings, in_linear_light, spans


def _levels(batch: DeviceBatch, clip: bool) -> tuple[Tensor, Tensor]:
    """Return (N, 1) levels as `_host._levels` does, with infinity for no blown highlights."""
    image, peak = batch.image, batch.peak[:, :, 0, 0]
    never, full_scale = torch.full_like(peak, math.inf), torch.full_like(peak, image.full_scale)
    if not clip:
        return never, never
    if image.white is not None and image.white < math.inf:
        return full_scale, full_scale
    ceiling = torch.where(peak <= full_scale, full_scale, never)
    is_blown = (batch.plateau[1][:, :, 0, 0] | (peak == ceiling)) & (image.white is None)
    return torch.where(is_blown, peak, never), ceiling


def balance(image: Image, lights: Tensor, settings: Settings) -> Tensor:
    """Return an image's channels-last pixels, balanced for (N, 3) illuminants."""
    batch = DeviceBatch(image)
    lights = lights.to(batch.colours.dtype)
    gains, matrix = settings.correction(lights, image)
    span = floats_like(spans(image.curve, image.black, image.full_scale), lights)[:, None, None]
    linear = in_linear_light(batch.colours, batch.black, span, image.curve)
    if matrix is None:
        balanced = linear * gains[..., None, None]
    else:
        balanced = (matrix[..., None, None] * linear[:, None]).sum(2)

    clip_level, ceiling = _levels(batch, settings.clip)
    is_blown = clip_level.isfinite() & (clip_level > max(image.black))
    stand_in = max(image.black) + 1  # Keeps gradients finite where no guard is used.
    top = torch.where(is_blown, ceiling, stand_in).clamp_max(1e12 * clip_level)
    levels = torch.stack([torch.where(is_blown, clip_level, stand_in), top])
    clipped, top = in_linear_light(levels, batch.black.flatten(), span.flatten(), image.curve)
    white = (clipped * gains).amax(-1, keepdim=True).minimum(top)
    guards = KNEE * clipped, 1 / ((1 - KNEE) * clipped), white / clipped
    start, slope, lift = (guard[..., None, None] for guard in guards)
    nearness = ((linear - start) * slope).clamp(0, 1) * is_blown[..., None, None]
    raised = balanced.lerp(linear * lift, nearness)
    green = raised[:, 1:2].minimum(balanced.amax(1, keepdim=True)).maximum(balanced[:, 1:2])
    raised = raised.minimum(green)
    balanced = torch.where(raised > balanced, raised, balanced)

    stored = (image.curve.encode(balanced) if image.curve else balanced) * span + batch.black
    ceiling = ceiling[..., None, None]
    stored = stored.minimum(ceiling)
    dtype = image.pixels.dtype
    if image.is_integer:
        stored = stored.round().clamp(torch.iinfo(dtype).min, image.largest)
    else:
        if matrix is not None or any(image.black):
            stored = torch.where(ceiling.isfinite(), stored.clamp_min(0), stored)
        stored = stored.clamp_max(image.largest) if dtype.itemsize == 2 else stored
    is_neutral = (lights == lights[:, :1]).all(1) | (settings.strength == 0)
    stored = torch.where(is_neutral[:, None, None, None], batch.colours, stored)
    pixels = stored.to(dtype).permute(0, 2, 3, 1).reshape(*image.pixels.shape[:-1], 3)
    return pixels if image.pixels.shape[-1] == 3 else torch.cat([pixels, image.pixels[..., 3:]], -1)
