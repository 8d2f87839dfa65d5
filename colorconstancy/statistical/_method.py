"""What every statistical method does around its own idea."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from .._arrays import ArrayOrTensor
from .._frame import Frame, map_frames
from .._image import Image, describe
from .._vetting import OnEmpty, estimate_with


def number(name: str, value: object, lowest: float, highest: float) -> float:
    """Return an option that must be a number within bounds."""
    if isinstance(value, bool) or not isinstance(value, (int, float, Real)):
        raise TypeError(f"{name}={value!r} must be a number from {lowest:g} to {highest:g}.")
    if not lowest <= float(value) <= highest:
        raise ValueError(f"{name}={value!r} must be from {lowest:g} to {highest:g}.")
    return float(value)


def run(
    image: Any,
    on_frame: Callable[[Frame], ArrayLike],
    on_device: Callable[[Image], ArrayOrTensor] | None = None,
    needs_edges: bool = False,
    /,
    on_empty: OnEmpty = "raise",
    **description: Any,
) -> ArrayOrTensor:
    """Estimate each frame of an input. Tensors go through the host if there is no `on_device`."""

    def measure(batch: Image) -> ArrayOrTensor:
        if batch.on_device and on_device is not None:
            return on_device(batch)
        return map_frames(batch.on_host(), on_frame)

    return estimate_with(describe(image, **description), measure, on_empty, needs_edges=needs_edges)
