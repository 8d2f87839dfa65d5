"""Picklable steps for torchvision-style ``Compose`` pipelines and DataLoader workers.

They take PIL images and channels-last arrays, and channels-first tensors as torchvision has them.
"""

from typing import Any

from ._arrays import is_tensor
from ._image import describe
from .balance import apply_white_balance, white_balance
from .balance._correction import Settings
from .estimate import find_method

__all__ = ["IlluminantJitter", "WhiteBalance"]


def _layout(image: Any) -> dict[str, Any]:
    return {"channel_axis": -3 if is_tensor(image) else -1}


class WhiteBalance:
    """Remove each image's cast. One with nothing to go on passes through unchanged.

    `method` and `options` are as for `~colorconstancy.white_balance`. After ``ToTensor``, pass
    ``encoding="srgb"``.

    Examples
    --------
    >>> from skimage.data import coffee
    >>> cc.transforms.WhiteBalance("gray_edge", sigma=2)(coffee()).shape
    (400, 600, 3)
    """

    def __init__(self, method: str = "fc4", **options: Any) -> None:
        self.method, self.options = method, {"on_empty": "neutral", **options}
        Settings.take_from(options)
        find_method(method, options)

    def __call__(self, image: Any) -> Any:
        """Return a balanced image of the same kind."""
        return white_balance(image, self.method, **_layout(image) | self.options)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"{type(self).__name__}({self.method!r}{options})"


class IlluminantJitter:
    """Relight each image at random, as a camera's wrong white balance would.

    The numbers come from torch, so ``torch.manual_seed`` repeats them and workers differ.

    Parameters
    ----------
    temperature : float
        The standard deviation of log(red / blue) in linear light.
    tint : float
        The same for green against the two.
    **options
        As for `~colorconstancy.apply_white_balance`.
    """

    def __init__(self, temperature: float = 0.4, tint: float = 0.08, **options: Any) -> None:
        if not (0 <= temperature <= 5 and 0 <= tint <= 5):
            raise ValueError(f"{temperature=} and {tint=} must be from 0 to 5.")
        self.temperature, self.tint, self.options = temperature, tint, options

    def __call__(self, image: Any) -> Any:
        """Return a relit image of the same kind. Each image of a batch gets its own light."""
        import torch

        options = _layout(image) | self.options
        applying = Settings.take_from(options)
        described = describe(image, **options)
        directions = torch.tensor(
            [[self.temperature / 2, 0, -self.temperature / 2], [0, self.tint, 0]]
        )
        lights = (torch.randn(*described.batch_shape, 2) @ directions).exp()
        return apply_white_balance(described, lights, **applying)

    def __repr__(self) -> str:
        return f"IlluminantJitter(temperature={self.temperature}, tint={self.tint})"
