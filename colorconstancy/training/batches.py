"""Draw augmented batches. All augmentation runs on the training device."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from ..datasets import Sample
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


def odds(samples: Sequence[Sample], borrowed: Sequence[Sample] = ()) -> Tensor:
    """Weigh samples so that a dataset is drawn from by the square root of its size.

    Any borrowed ones follow, and are half of the draws together.
    """
    sizes = Counter(sample.dataset for sample in samples)
    own = torch.tensor([sizes[sample.dataset] ** -0.5 for sample in samples])
    if not borrowed:
        return own
    others = odds(borrowed)
    return torch.cat([own / own.sum(), others / others.sum()])


def _invents(recipe: Recipe) -> bool:
    """Test whether a recipe makes new scenes and views, beyond simulating cameras."""
    return recipe.augmentation == "scenes"


def _simulate(scenes: Tensor, lights: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Return white-balanced scenes as raw frames, with their lights."""
    if _invents(recipe):
        scenes, lights = recompose(scenes), swap_lights(lights)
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
