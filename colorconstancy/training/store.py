"""Keep labelled images, whole or shrunk as at inference, in a file that is read as needed."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm.auto import tqdm

from .._files import naming
from .._image import describe
from .._threads import stream_map
from ..datasets import Sample
from ..fc4.model import Model
from ..fc4.thumbnail import thumbnails
from .borrowing import LightPool, lights_for


def _odds(samples: Sequence[Sample]) -> Tensor:
    """Weigh samples so that a dataset is drawn from by the square root of its size."""
    sizes = Counter(sample.dataset for sample in samples)
    return torch.tensor([sizes[sample.dataset] ** -0.5 for sample in samples])


class ImageStore:
    """Images in half precision, in a nameless temporary file: memory need not hold them.

    Those of `borrowed` come last, relit with the lights of `own`.
    """

    def __init__(
        self,
        own: Sequence[Sample],
        model: Model,
        originals: bool,
        progress: bool,
        borrowed: Sequence[Sample] = (),
    ) -> None:
        self.samples = samples = [*own, *borrowed]
        self.is_own = torch.arange(len(samples)) < len(own)
        self.odds = _odds(own)
        """How often each image is drawn. Any borrowed ones are half of the draws together."""
        if borrowed:
            self.odds = torch.cat([part / part.sum() for part in (self.odds, _odds(borrowed))])
        lights = [*(sample.illuminant for sample in own), *lights_for(borrowed, own)]

        def shrink(number: int) -> tuple[Tensor, bool]:
            sample = samples[number]
            pixels, description = sample.load()
            with naming(sample.image):
                image = describe(pixels, **description)
                height, width, _ = pixels.shape
                sampling = ((height, width), 1) if originals else model.sampling(height, width, 1)
                small = thumbnails(image, *sampling)[0]
                if not small.any():
                    raise ValueError("The image has no usable pixel; check its mask and levels.")
                if borrowed and image.curve is not None:
                    raise ValueError("This is a photo, and scenes_from works among raw frames.")
            if number >= len(own):
                gains = np.divide(lights[number], sample.illuminant, dtype=np.float32)
                small = small * torch.from_numpy(gains)[:, None, None]
            return (small * (32768 / small.max())).half(), image.curve is not None

        self._shapes: list[torch.Size] = []
        digest, settings, flags = hashlib.sha256(), hashlib.sha256(), []
        with tempfile.TemporaryFile() as file:
            shrunk = stream_map(shrink, range(len(samples)))
            bar = tqdm(shrunk, "reading", len(samples), disable=not progress)
            for sample, (small, is_photo) in zip(samples, bar, strict=True):
                file.write(content := small.numpy().tobytes())
                if is_photo:  # Its last bits depend on the CPU that decodes it.
                    digest.update(sample.image.read_bytes())
                    levels = np.array([sample.black_level, sample.white_level], float)
                    settings.update(levels.tobytes())
                    settings.update(sample.mask.read_bytes() if sample.mask else b"")
                else:
                    digest.update(content)
                self._shapes.append(small.shape)
                flags.append(is_photo)
            file.flush()
            self._values = np.memmap(file, np.float16, "r")
        self._starts = np.cumsum([0, *(shape.numel() for shape in self._shapes)])
        self.is_photo = torch.tensor(flags)
        self.lights = torch.tensor(lights, dtype=torch.float32)
        self.pool = LightPool(samples, self.lights, self.is_photo)
        digest.update(self.lights.numpy().tobytes())
        self.sha256 = digest.hexdigest()
        self.photo_settings = settings.hexdigest()
        """A hash of the photos' masks and levels, which `sha256` covers only for raw frames."""

    def __len__(self) -> int:
        return len(self._shapes)

    def read(self, picks: Tensor, device: torch.device) -> list[Tensor]:
        """Return images with a maximum of 1: as one batch if they have one shape, else one each."""
        images = [
            self._values[self._starts[i] : self._starts[i + 1]].reshape(self._shapes[i])
            for i in picks.tolist()
        ]
        groups = [images] if len({image.shape for image in images}) == 1 else [*zip(images)]
        return [torch.from_numpy(np.stack(group)).to(device).float() / 32768 for group in groups]
