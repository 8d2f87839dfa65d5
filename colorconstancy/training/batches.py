"""Draw augmented batches. All augmentation runs on the training device."""

import torch
from torch import Tensor

from .augment import (
    chance,
    crop,
    drain,
    other_camera,
    recompose,
    relight_as_paper,
    restyle,
    second_view,
    sensor_flaws,
    splice,
    swap_lights,
)
from .recipe import Recipe
from .render import photograph
from .store import ImageStore

_CLOSE_UP = 0.3
"""The smallest crop for photos, which are often close-ups. The datasets have few."""


def _invents(recipe: Recipe) -> bool:
    """Test whether a recipe makes new scenes and views, beyond simulating cameras."""
    return recipe.augmentation == "scenes"


def _simulate(scenes: Tensor, lights: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Return white-balanced scenes as raw frames, with their lights."""
    if _invents(recipe):
        scenes, lights = recompose(scenes), swap_lights(lights, (1 - recipe.light_sharing) / 4)
    scenes = drain(scenes, 0.01)[0]
    frames, lights = other_camera(scenes, lights, recipe.channel_mixing, recipe.relighting)
    return sensor_flaws(frames) if _invents(recipe) else frames, lights


def draw(
    store: ImageStore, picks: Tensor, recipe: Recipe, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """Return a batch of images, their illuminants and their photo flags."""
    size, as_paper = recipe.crop_size, recipe.augmentation == "paper"
    assert size is not None  # train has settled it.

    def balanced_crops(picks: Tensor, smallest: float) -> tuple[Tensor, Tensor]:
        groups = store.read(picks, device)
        crops = torch.cat([crop(group, size, smallest, as_paper) for group in groups])
        lights = store.lights[picks].to(device)[..., None, None]
        return crops / lights, lights

    count = round(recipe.photo_share * len(picks))
    to_render, raw = picks[:count], picks[count:]
    parts = []
    if len(raw):
        scenes, lights = balanced_crops(raw, recipe.smallest_crop)
        if as_paper:
            frames = relight_as_paper(scenes, lights, recipe.relighting)
        else:
            if _invents(recipe) and recipe.light_sharing:
                shared = store.pool.draw(raw).to(device)[..., None, None]
                lights = torch.where(chance(recipe.light_sharing, lights), shared, lights)
            frames = _simulate(splice(scenes, 0.5), lights, recipe)
        parts.append((*frames, store.is_photo[raw].to(device)))
    if len(to_render):
        scenes = splice(balanced_crops(to_render, _CLOSE_UP)[0], 0.25)
        if _invents(recipe):
            scenes = restyle(torch.where(chance(0.5, scenes), recompose(scenes), scenes))
        parts.append(photograph(scenes, with_vivid=_invents(recipe)))
    images, lights, is_photo = (torch.cat(field) for field in zip(*parts, strict=True))
    return images, lights.flatten(1), is_photo


def with_second_views(
    images: Tensor, lights: Tensor, is_photo: Tensor, recipe: Recipe
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Add another view of every sixth image to the end of a batch, and return their indices too."""
    repeated = torch.arange(0, len(images) if _invents(recipe) else 0, 6)
    return (
        torch.cat([images, second_view(images[repeated])]),
        torch.cat([lights, lights[repeated]]),
        torch.cat([is_photo, is_photo[repeated]]),
        repeated,
    )
