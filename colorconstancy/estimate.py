"""The table of methods, and the call that picks one by name."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from . import fc4, statistical
from ._arrays import ArrayOrTensor
from ._image import describe
from ._names import canonical
from ._vetting import OnEmpty, Options
from .color import ChannelOrder

_METHODS: dict[str, Callable[..., ArrayOrTensor]] = {
    "fc4": fc4.estimate,
    "gray_world": statistical.gray_world,
    "white_patch": statistical.white_patch,
    "shades_of_gray": statistical.shades_of_gray,
    "general_gray_world": statistical.general_gray_world,
    "gray_edge": statistical.gray_edge,
    "bright_pixels": statistical.bright_pixels,
    "pca": statistical.pca,
    "grayness_index": statistical.grayness_index,
    "corrected_moments": fc4.corrected_moments,
    "ffcc": fc4.ffcc,
}
_NEED_FITTING = ("corrected_moments", "ffcc")
_NOT_FOR_ANALYSIS = ("patches", "patch_pooling", "fallback", "min_confidence")


def available_methods() -> list[str]:
    """Return the names of the methods that need nothing but an image.

    `estimate_illuminant` also takes ``"corrected_moments"`` and ``"ffcc"``, with weights that you
    have fitted to a camera.

    Examples
    --------
    >>> cc.available_methods()[:3]
    ['fc4', 'gray_world', 'white_patch']
    """
    return [name for name in _METHODS if name not in _NEED_FITTING]


@lru_cache(maxsize=128)
def _look_up(method: str) -> tuple[str, list[str]]:
    """Return a method's name as the table spells it, and its own options."""
    name = canonical(method)
    if name not in _METHODS:
        raise ValueError(f"Unknown method {method!r}; the methods are {', '.join(_METHODS)}.")
    parameters = inspect.signature(_METHODS[name]).parameters.values()
    return name, [option.name for option in parameters if option.kind is option.KEYWORD_ONLY]


def own_options(method: str) -> list[str]:
    """Return the options that a method takes beyond those of every method."""
    return _look_up(method)[1]


def find_method(method: str, options: dict[str, Any]) -> Callable[..., ArrayOrTensor]:
    """Return a method's function, having checked that it takes these options."""
    if not isinstance(method, str):
        raise TypeError(f"method must be a name, not a {type(method).__name__}: {[*_METHODS]}.")
    name, own = _look_up(method)
    for option in options:
        if option not in own and option not in Options.__annotations__:
            raise TypeError(
                f"Unknown option {option!r}. {name} takes {', '.join(own) or 'none of its own'}; "
                f"every method takes {', '.join(Options.__annotations__)}."
            )
    return _METHODS[name]


def estimate_with_confidence(
    image: Any, method: str, **options: Any
) -> tuple[ArrayOrTensor, float | None]:
    """Return one image's illuminant, and FC4's confidence or None for another method."""
    estimate = find_method(method, options)
    if estimate is not fc4.estimate or options.keys() & _NOT_FOR_ANALYSIS:
        return estimate(image, **options), None
    analysis = fc4.analyze(image, **options)
    return analysis.illuminant, float(analysis.confidence)


def estimate_illuminant(
    image: Any,
    method: str = "fc4",
    *,
    mask: ArrayOrTensor | None = None,
    encoding: str | float | None = None,
    black_level: ArrayOrTensor = 0,
    white_level: float | None = None,
    channel_order: ChannelOrder = "rgb",
    channel_axis: int = -1,
    on_empty: OnEmpty = "raise",
    **method_options: Any,
) -> ArrayOrTensor:
    """Estimate the colour of the light in an image.

    Pixels that are masked, clipped, black, not finite or fully transparent are left out, and
    influence nothing.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) array, tensor, PIL image or dask array
        Leading axes are a batch. Integers other than uint8 and uint16 need `white_level`.
    method : str
        One of `available_methods`. Case, separators and gray/grey do not matter.
    mask : (H, W) or (..., H, W) array, optional
        True or nonzero where pixels may be used.
    encoding : {"srgb", "linear"} or float, optional
        The transfer curve, or its gamma. The default is sRGB for uint8 and linear for all else.
    black_level : float or (3,) array
        Subtracted first. In the image's units and channel order.
    white_level : float, optional
        A pixel with any channel at or above it is clipped. The default is 255 for uint8;
        otherwise it is the image's maximum, if that forms a plateau and other pixels remain.
    channel_order : {"rgb", "bgr"}
        Pass ``"bgr"`` for images from OpenCV.
    channel_axis : int
        Pass -3 for channels first.
    on_empty : {"raise", "neutral"}
        What to do for an image with no usable pixel, or no edge for a method that needs one.
    **method_options
        See `colorconstancy.statistical` and `colorconstancy.fc4.estimate`.

    Returns
    -------
    (..., 3) float64 array, or float32 tensor on the image's device
        Linear, strictly positive, of unit length, and in the image's channel order.

    Raises
    ------
    ValueError
        If an image gives nothing to go on, or does not fit its description.

    Warns
    -----
    RuntimeWarning
        If a channel has no signal, as in a pure red picture. The estimate is then neutral.

    Examples
    --------
    >>> scene = np.random.default_rng(0).random((64, 64, 1)) * [0.5, 0.8, 0.3]
    >>> cc.estimate_illuminant(scene, "gray_edge", sigma=2).round(2)
    array([0.51, 0.81, 0.3 ])
    """
    estimate = find_method(method, method_options)
    described = describe(
        image,
        mask=mask,
        encoding=encoding,
        black_level=black_level,
        white_level=white_level,
        channel_order=channel_order,
        channel_axis=channel_axis,
    )
    return estimate(described, on_empty=on_empty, **method_options)
