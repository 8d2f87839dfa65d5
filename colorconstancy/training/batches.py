"""Hold labelled thumbnails, and draw augmented batches from them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from tqdm.auto import tqdm

from .._image import describe
from ..datasets import Sample
from ..fc4.model import Model
from ..fc4.thumbnail import thumbnails
from .augment import crop, drain, other_camera
from .recipe import Recipe
from .render import photograph


class TrainingSet:
    """Samples shrunk exactly as at inference, and kept on the training device."""

    def __init__(
        self, samples: Sequence[Sample], model: Model, device: torch.device, progress: bool
    ) -> None:
        size, points = model.sampling(128, 128)
        images, flags = torch.empty(len(samples), 3, *size), []
        for number, sample in enumerate(tqdm(samples, "reading", disable=not progress)):
            pixels, description = sample.load()
            try:
                image = describe(pixels, **description)
                images[number] = thumbnails(image, size, points)[0]
            except (ValueError, TypeError) as error:
                raise ValueError(f"{sample.image}: {error}") from error
            if not images[number].any():
                raise ValueError(f"{sample.image} has no usable pixel; check its mask and levels.")
            flags.append(image.curve is not None)
        lights = torch.tensor([sample.illuminant for sample in samples])[..., None, None]
        digest = hashlib.sha256(images.numpy().data)
        digest.update(lights.numpy().data)
        self.fingerprint = digest.hexdigest()
        self.scenes = images.div_(images.amax((1, 2, 3), keepdim=True) * lights).to(device)
        """White-balanced by the truth."""
        self.lights, self.is_photo = lights.to(device), torch.tensor(flags, device=device)
        sizes = Counter(sample.dataset for sample in samples)
        # A dataset is drawn from by the square root of its size, so that no camera dominates.
        self.odds = torch.tensor(
            [sizes[sample.dataset] ** -0.5 for sample in samples], device=device
        )
        self.datasets: list[dict[str, Any]] = [
            {"name": labels and labels.resolve().parent.name, "images": count}
            for labels, count in sizes.items()
        ]

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor, Tensor]:
        """Return a batch of images, their illuminants and their photo flags."""
        picks = torch.multinomial(self.odds, recipe.batch_size, replacement=True)
        count = round(recipe.photo_share * recipe.batch_size)
        to_render, raw = picks[:count], picks[count:]
        parts = []
        if len(raw):
            scenes, _ = drain(crop(self.scenes[raw], recipe.crop_size, 0.55), 0.01)
            frames = other_camera(
                scenes, self.lights[raw], recipe.channel_mixing, recipe.relighting
            )
            parts.append((*frames, self.is_photo[raw]))
        if len(to_render):
            # Photos are often close-ups, which the datasets lack.
            parts.append(photograph(crop(self.scenes[to_render], recipe.crop_size, 0.3)))
        images, lights, is_photo = (torch.cat(field) for field in zip(*parts, strict=True))
        return images, lights.flatten(1), is_photo
