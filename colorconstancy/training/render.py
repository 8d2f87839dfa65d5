"""Develop white-balanced raw scenes into photos, with and without a colour cast."""

import torch
from torch import Tensor

from ..color import linear_to_srgb, srgb_to_linear
from ..fc4.networks.clues import PHOTO_GAMMA
from .augment import chance, drain, gains, jitter, mean_level, mix, paint, uniform, vignette, vivid

# Round figures for what cameras add to the identity on the way from their RGB to sRGB.
_CAMERA_TO_SRGB = ((0.65, -0.6, -0.05), (-0.2, 0.55, -0.35), (0.05, -0.55, 0.5))
# How log camera RGB moves as light gets warmer: about one unit from shade to tungsten.
_WARMER = (0.6, 0.0, -0.8)


def _develop(scenes: Tensor, matrices: Tensor, shoulder: Tensor, contrast: Tensor) -> Tensor:
    """Apply a colour matrix, clipping and a tone curve, giving sRGB-encoded values."""
    linear = mix(matrices, scenes.clamp_max(1)).clamp_max(1)
    encoded = linear_to_srgb(linear * (1 + shoulder) / (1 + shoulder * linear))
    return encoded.lerp(encoded.square() * (3 - 2 * encoded), contrast)


def _best_gains(cast: Tensor, right: Tensor) -> Tensor:
    """Fit the channel gains that turn the right rendering into the cast one.

    A tone curve makes a cast differ from shadows to highlights, so no label is exact. Clipped
    pixels are passed over.
    """
    right_unclipped = right * (cast.amax(1, keepdim=True) < 1)
    fit = (cast * right_unclipped).sum((2, 3), keepdim=True) + 1e-3
    return (fit / ((right * right_unclipped).sum((2, 3), keepdim=True) + 1e-3)).clamp_min(0.1)


def photograph(scenes: Tensor, with_vivid: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Return photos of white-balanced scenes as the network gets them, with labels and flags."""
    scenes, colourless = drain(paint(scenes, 0.25), 0.03)
    # A cast comes from a camera's wrong setting, or from plain gains on a finished photo.
    kind = torch.where(colourless, 1, uniform(0, 1, scenes))
    is_right, is_filtered = kind <= 0.4, kind >= 0.85
    # Photos arrive as uint8 (decoded, flagged), as floats (still encoded) or already decoded.
    arrival = uniform(0, 1, scenes)
    is_photo, encoded = arrival < 0.55, arrival > 0.7
    if with_vivid:  # Not if already decoded: they would pass for raw frames.
        picked = is_right & (is_photo | encoded) & chance(0.25, scenes)
        scenes = torch.where(picked, vivid(scenes), scenes)

    scenes = scenes / mean_level(scenes) * uniform(-2.9, -1.2, scenes).exp()
    saturation = uniform(0.4, 1.5, scenes)[..., 0] * scenes.new_tensor(_CAMERA_TO_SRGB)
    matrices = torch.eye(3, device=scenes.device) + saturation + jitter(0.1, scenes)
    curved = chance(0.85, scenes) & ~colourless
    look = matrices, uniform(0, 2, scenes) * curved, uniform(0, 0.9, scenes) * curved

    warmer = scenes.new_tensor(_WARMER)[:, None, None]
    warmth = gains(0.55, scenes)[:, :1] ** warmer
    # Cameras and people leave a little of the light's warmth in a photo that they call right.
    scenes = scenes * torch.where(is_right, (1.04 * gains(0.08, scenes)[:, :1]) ** warmer, 1)
    setting = torch.where(is_right | is_filtered, 1, warmth * gains(0.05, scenes))
    filtered = torch.where(is_filtered, gains(0.4, scenes), 1)
    right = _develop(scenes, *look)
    cast = srgb_to_linear(_develop(scenes * setting / setting.mean(1, keepdim=True), *look))
    blown = cast.amax(1, keepdim=True) >= 0.995
    cast = linear_to_srgb(cast * filtered / filtered.amax(1, keepdim=True))
    cast = torch.where(blown, 1, (cast * 255).round() / 255)

    linear = srgb_to_linear(cast)
    root = 1 / PHOTO_GAMMA
    lights = _best_gains(
        torch.where(encoded, cast, linear**root),
        torch.where(encoded, right, srgb_to_linear(right) ** root),
    )
    # A wrong setting can empty a channel, and larger gains would then only tint the shadows.
    lights = torch.where(is_filtered, lights, (lights / lights[:, 1:2]).clamp(0.45, 1.9))
    images = torch.where(encoded, cast, linear) * (cast.amax(1, keepdim=True) < 1)
    lights = torch.where(is_right, 1, torch.where(encoded, lights, lights**PHOTO_GAMMA))
    return vignette(images, 0.05), lights, is_photo.flatten()
