"""Describe and validate an input: the only place that knows containers, dtypes, axes and levels."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from ._arrays import ArrayOrTensor, is_instance, is_tensor, namespace, to_numpy
from ._outputs import empty
from .color import SRGB, ChannelOrder, Curve, rgb_order


class Description(TypedDict, total=False):
    """The keywords that say how to read an image. `estimate_illuminant` documents them."""

    mask: ArrayOrTensor | None
    encoding: str | float | None
    black_level: ArrayOrTensor
    white_level: float | None
    channel_order: ChannelOrder
    channel_axis: int


def take_description(options: dict[str, Any]) -> dict[str, Any]:
    """Remove and return those of some options that describe an image."""
    return {name: options.pop(name) for name in Description.__annotations__.keys() & options}


@dataclass(slots=True)
class Image:
    """A validated image or batch."""

    source: Any
    """What the caller passed."""
    pixels: ArrayOrTensor
    """A (..., H, W, 3 or 4) view of it: a tensor if `on_device`, else a NumPy or dask array."""
    mask: ArrayOrTensor | None
    """(..., H, W), in the same kind of container."""
    curve: Curve | None
    """None for linear light."""
    black: tuple[float, ...]
    white: float | None
    """None where the pixels must reveal it."""
    largest: float
    """The largest value of the dtype."""
    is_integer: bool
    channel_order: ChannelOrder
    channel_axis: int
    on_device: bool
    """Whether torch must do the work: for a tensor on a GPU, or one that carries gradients."""
    surveys: dict[tuple[int, ...], Any] = field(default_factory=dict, init=False)
    """What was found in each frame, so that estimating and applying look only once."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The leading axes, which are () for one image."""
        return tuple(self.pixels.shape[:-3])

    @property
    def is_lazy(self) -> bool:
        """Whether this is a dask stack."""
        return not self.on_device and not isinstance(self.pixels, np.ndarray)

    @property
    def full_scale(self) -> float:
        """The value that the transfer curve takes for 1."""
        if self.white is not None and self.white < math.inf:
            return min(self.white, self.largest)
        return self.largest if self.is_integer else 1.0

    def holding(self, pixels: ArrayOrTensor, mask: ArrayOrTensor | None) -> "Image":
        """Return this description with other, channels-last pixels."""
        on_device = is_tensor(pixels)
        return replace(
            self, source=pixels, pixels=pixels, mask=mask, channel_axis=-1, on_device=on_device
        )

    def unmasked(self) -> "Image":
        """Return this image without its mask."""
        return self if self.mask is None else replace(self, mask=None)

    def on_host(self) -> "Image":
        """Return this image as NumPy arrays."""
        if not self.on_device:
            return self
        return self.holding(
            to_numpy(self.pixels), None if self.mask is None else to_numpy(self.mask)
        )

    def check_range(self, peak: float) -> None:
        """Refuse encoded floats that are plainly not on the 0-1 scale that decoding assumes."""
        if self.assumes_unit_range and peak > 4:
            raise ValueError(
                f"The image is encoded floats that reach {peak:g}, but 1 is taken for white. "
                "Pass white_level, such as white_level=255."
            )

    @property
    def assumes_unit_range(self) -> bool:
        """Whether `check_range` applies."""
        return self.curve is not None and not self.is_integer and self.white is None

    def like_source(self, values: ArrayOrTensor) -> ArrayOrTensor:
        """Return estimates in the container that the caller expects."""
        if not is_tensor(self.source):
            return values if type(values) is np.ndarray else to_numpy(values).astype(np.float64)
        torch = namespace(self.source)
        return torch.as_tensor(values).to(torch.float32).to(self.source.device)

    def allocate(self) -> ArrayOrTensor:
        """Return room for new `pixels`, which `restore` makes a C-contiguous array."""
        if self.channel_axis == -1:
            return empty(self.pixels.shape, self.pixels.dtype)
        shape = np.moveaxis(self.pixels, -1, self.channel_axis).shape
        return np.moveaxis(empty(shape, self.pixels.dtype), self.channel_axis, -1)

    def channels_last(self, out: ArrayOrTensor) -> ArrayOrTensor:
        """Return a writable view, shaped like `pixels`, of an array that is to hold the result."""
        wanted = self.source
        same_kind = is_tensor(out) if is_tensor(wanted) else isinstance(out, np.ndarray)
        if not (same_kind and (is_tensor(wanted) or isinstance(wanted, np.ndarray))):
            raise TypeError(
                f"out is a {type(out).__name__} and the image a {type(wanted).__name__}; "
                "out= needs two NumPy arrays or two tensors."
            )
        if (out.shape, out.dtype, out.device) != (wanted.shape, wanted.dtype, wanted.device):
            raise ValueError(
                f"out is {tuple(out.shape)} {out.dtype} on {out.device}; it must match the image, "
                f"which is {tuple(wanted.shape)} {wanted.dtype} on {wanted.device}."
            )
        out = out if self.on_device else to_numpy(out)
        if not self.on_device and not out.flags.writeable:
            raise ValueError("out is read-only; pass a writable array, or leave out= out.")
        return namespace(out).moveaxis(out, self.channel_axis, -1)

    def restore(self, pixels: ArrayOrTensor) -> Any:
        """Return channels-last pixels in the source's container and layout."""
        if self.channel_axis != -1:
            pixels = namespace(pixels).moveaxis(pixels, -1, self.channel_axis)
        if is_tensor(self.source):
            return namespace(self.source).as_tensor(pixels)
        if is_instance(self.source, "PIL.Image", "Image"):
            from PIL.Image import fromarray

            picture = fromarray(pixels)
            picture.info = {k: v for k, v in self.source.info.items() if k != "transparency"}
            return picture
        return pixels


def describe(
    image: Any,
    *,
    mask: ArrayOrTensor | None = None,
    encoding: str | float | None = None,
    black_level: ArrayOrTensor = 0,
    white_level: float | None = None,
    channel_order: ChannelOrder = "rgb",
    channel_axis: int = -1,
    **unknown: object,
) -> Image:
    """Validate an image and its description. An `Image` passes through, already validated."""
    if unknown:
        raise TypeError(
            f"Unknown option {next(iter(unknown))!r}; an image is described by "
            f"{', '.join(Description.__annotations__)}."
        )
    if isinstance(image, Image):
        return image
    rgb_order(channel_order)
    array = image if type(image) is np.ndarray else _unwrap(image)
    on_device = is_tensor(array)
    largest, is_integer, has_known_range = _dtype_facts(array.dtype)
    pixels = _move_channels(array, channel_axis)
    if white_level is None and not has_known_range:
        raise ValueError(
            f"The range of {array.dtype} pixels is unknown. Pass white_level, such as "
            "white_level=255 (with encoding='srgb' for a photo), or convert to uint8 or uint16."
        )
    is_uint8 = has_known_range and largest == 255
    white = (255.0 if is_uint8 else None) if white_level is None else _white(white_level)
    described = Image(
        image,
        pixels,
        None if mask is None else _mask(mask, pixels, channel_axis),
        (SRGB if is_uint8 else None) if encoding is None else _curve(encoding),
        _black(black_level),
        white,
        largest,
        is_integer,
        channel_order,
        channel_axis,
        on_device,
    )
    limit = described.full_scale if described.curve or white is not None else largest
    if max(described.black) >= (largest if white == math.inf else limit):
        raise ValueError(
            f"black_level={black_level} is not below the white level, {limit:g}. "
            "Give both in the image's own units."
        )
    return described


def _unwrap(image: Any) -> ArrayOrTensor:
    if is_tensor(image):
        for_numba = image.is_cpu and not image.requires_grad
        return to_numpy(image) if for_numba and "bfloat" not in str(image.dtype) else image
    if is_instance(image, "dask.array", "Array"):
        return image
    if is_instance(image, "numpy.ma", "MaskedArray"):
        raise TypeError(
            "The image is a masked array; pass its .data, with mask= True where to look."
        )
    if is_instance(image, "PIL.Image", "Image"):
        if image.mode in ("P", "PA"):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        if image.mode not in ("RGB", "RGBA"):
            raise ValueError(
                f"The PIL image has mode {image.mode!r}; white balance needs RGB, RGBA or a "
                "palette. Unless it is grayscale and has no colour to correct, convert('RGB') it."
            )
    elif image is None or isinstance(image, str | bytes) or hasattr(image, "__fspath__"):
        raise TypeError(
            f"The image is {image!r:.80}; pass its pixels as an array, a tensor or a PIL image. "
            "(cv2.imread gives None for a file that it cannot read.)"
        )
    return np.asarray(image)


@cache
def _dtype_facts(dtype: Any) -> tuple[float, bool, bool]:
    """Return a dtype's largest value, whether it is an integer, and whether it implies a range."""
    xp = np if isinstance(dtype, np.dtype) else __import__("torch")
    name = getattr(dtype, "name", str(dtype)).removeprefix("torch.")
    if name in ("float16", "bfloat16", "float32", "float64"):
        return float(xp.finfo(dtype).max), False, True
    if name.startswith(("int", "uint")):
        exact_in_float64 = min(xp.iinfo(dtype).max, 2**53)
        return float(exact_in_float64), True, name in ("uint8", "uint16")
    raise TypeError(f"The image has dtype {dtype}; use uint8, uint16, float16, float32 or float64.")


def _move_channels(array: ArrayOrTensor, channel_axis: int) -> ArrayOrTensor:
    shape, ndim = tuple(array.shape), array.ndim
    if ndim < 3:
        raise ValueError(
            f"The image has shape {shape}; it must be (H, W, 3), with any batch axes first. "
            "A grayscale image has no colour to correct."
        )
    if not (isinstance(channel_axis, (int, np.integer)) and -ndim <= channel_axis < ndim):
        raise ValueError(f"channel_axis={channel_axis!r} is not an axis of shape {shape}.")
    if shape[channel_axis] not in (3, 4):
        hint = "Pass channel_axis=-3 for channels first." if shape[-3] in (3, 4) else ""
        raise ValueError(
            f"The image has shape {shape}, so {shape[channel_axis]} channels at channel_axis="
            f"{channel_axis}; there must be 3, or 4 with alpha. {hint}".strip()
        )
    pixels = array if channel_axis == -1 else namespace(array).moveaxis(array, channel_axis, -1)
    if 0 in pixels.shape[-3:]:
        raise ValueError(f"The image has shape {shape}, and so no pixels.")
    return pixels


def _mask(mask: ArrayOrTensor, pixels: ArrayOrTensor, channel_axis: int) -> ArrayOrTensor:
    xp = namespace(pixels)
    if not (is_instance(mask, "dask.array", "Array") and type(mask) is type(pixels)):
        mask = mask if is_tensor(mask) and xp is not np else to_numpy(mask)
    if not is_tensor(mask) and mask.dtype.kind not in "biuf":
        raise TypeError(f"mask has dtype {mask.dtype}; use booleans or numbers.")
    if xp is not np:
        mask = xp.as_tensor(mask != 0, device=pixels.device)
    shape, wanted = tuple(mask.shape), tuple(pixels.shape[:-1])
    if len(shape) == pixels.ndim and shape[channel_axis] == 1:
        mask = mask.squeeze(channel_axis)
    sizes = zip(mask.shape[::-1], wanted[::-1], strict=False)
    broadcasts = mask.ndim <= len(wanted) and all(size in (1, full) for size, full in sizes)
    if broadcasts and mask.shape[-2:] == wanted[-2:]:
        return xp.broadcast_to(mask, wanted)
    raise ValueError(f"mask has shape {shape}; it needs one value a pixel, shape {wanted}.")


def _curve(encoding: object) -> Curve | None:
    if isinstance(encoding, str) and encoding.lower() in ("srgb", "linear"):
        return SRGB if encoding.lower() == "srgb" else None
    if (
        isinstance(encoding, Real)
        and not isinstance(encoding, bool)
        and 0.1 <= float(encoding) <= 10
    ):
        return None if encoding == 1 else Curve(float(encoding))
    raise ValueError(
        f"encoding={encoding!r} is unknown; use 'srgb', 'linear' or a gamma from 0.1 to 10, "
        "such as 2.2."
    )


def _black(black_level: ArrayOrTensor) -> tuple[float, ...]:
    if type(black_level) is int and black_level >= 0:
        return (float(black_level),) * 3
    black = to_numpy(black_level)
    is_numbers = black.dtype.kind in "iuf" and black.shape in ((), (1,), (3,))
    if not (is_numbers and np.all((black >= 0) & (black < np.inf))):
        raise ValueError(f"black_level={black_level!r} must be one number or three, at least 0.")
    return tuple(map(float, np.broadcast_to(black, 3)))


def _white(white_level: ArrayOrTensor) -> float:
    white = to_numpy(white_level)
    if white.dtype.kind not in "iuf" or white.ndim or not white > 0:
        raise ValueError(f"white_level={white_level!r} must be one positive number.")
    return float(white)
