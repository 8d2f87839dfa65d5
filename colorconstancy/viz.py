"""Figures of estimates, errors and training. Each function returns a matplotlib figure."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import fc4
from ._arrays import Array, to_numpy
from ._extras import require
from ._frame import Frame
from ._image import Image, describe, take_description
from ._names import parse_method
from .balance import apply_white_balance
from .color import linear_to_srgb, rgb_order
from .estimate import estimate_illuminant
from .metrics import angular_error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["analysis", "chromaticities", "compare", "errors", "training_curve"]

_SIDE = 512


def _figure(rows: int, columns: int, width: float, height: float) -> tuple["Figure", Any]:
    pyplot = require("matplotlib.pyplot", "Drawing figures")
    size = columns * width, rows * height
    figure, axes = pyplot.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
    return figure, axes.ravel()


def _plain(text: str) -> str:
    return str(text).replace("$", r"\$")  # Or matplotlib would parse it as mathematics.


def _one(image: Any, options: dict[str, Any]) -> Image:
    described = describe(image, **take_description(options))
    if described.batch_shape or described.is_lazy:
        raise ValueError("A figure shows one image, in memory; this is a batch or a dask array.")
    return described.on_host()


def _display(image: Image, light: ArrayLike) -> Array:
    """Return a small RGB picture of an image under a light's gains. Linear light is brightened."""
    step = max(max(image.pixels.shape[:2]) // _SIDE, 1)
    small = image.holding(image.pixels[::step, ::step], None)
    frame = Frame(small.holding(apply_white_balance(small, light), None))
    linear = np.moveaxis(frame.planes_with_highlights(), 0, -1)
    if image.curve is None:
        linear = linear / max(np.percentile(linear, 99), 1e-9)
    return np.asarray(linear_to_srgb(linear.clip(0, 1)))[..., rgb_order(image.channel_order)]


def _panels(pictures: Sequence[tuple[str, Array]], columns: int) -> "Figure":
    height, width = pictures[0][1].shape[:2]
    rows = math.ceil(len(pictures) / columns)
    figure, axes = _figure(rows, columns, 3, 3 * min(max(height / width, 0.3), 2) + 0.4)
    for panel, (title, picture) in zip(axes, pictures, strict=False):
        panel.imshow(picture, "gray", vmin=0, vmax=1, extent=(0, width, height, 0))
        panel.set_title(_plain(title))
    for panel in axes:
        panel.set_axis_off()
    return figure


def _scored(title: str, light: Array, truth: ArrayLike | None) -> str:
    return title if truth is None else f"{title}, {float(angular_error(light, truth)):.1f}° off"


def analysis(image: Any, *, truth: ArrayLike | None = None, **options: Any) -> "Figure":
    """Draw the panel of the FC4 paper's Figure 3: what the network saw, trusted and concluded.

    `options` are as for `colorconstancy.fc4.analyze`. With `truth`, the error is shown.
    """
    described = _one(image, options)
    result = fc4.analyze(described, **options)
    light, order = to_numpy(result.illuminant), rgb_order(described.channel_order)
    local = to_numpy(result.local_illuminants)[..., order].clip(0)
    local, trust = local / local.max(-1, keepdims=True), to_numpy(result.confidence_map)
    trust = trust / max(trust.max(), 1e-30)
    if described.mask is not None and described.mask.any():  # The maps cover its bounding box.
        rows, columns = (np.flatnonzero(described.mask.any(axis)) for axis in (1, 0))
        box = described.pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        described = described.holding(box, None)
    pictures = [
        ("Input", _display(described, np.ones(3))),
        ("Local estimates", linear_to_srgb(local)),
        ("Confidence", trust),
        ("Weighted estimates", linear_to_srgb(local * trust[..., None] ** 2.2)),
        (_scored("Result", light, truth), _display(described, light)),
    ]
    return _panels(pictures, 5)


def compare(
    image: Any,
    methods: Sequence[str] = ("fc4", "gray_world", "gray_edge"),
    *,
    truth: ArrayLike | None = None,
    **description: Any,
) -> "Figure":
    """Draw an image beside each method's result.

    Methods may carry options, as in ``"gray_edge:order=2"``. With `truth`, errors are shown.
    """
    described = _one(image, description)
    pictures = [("Input", _display(described, np.ones(3)))]
    for text in methods:
        method, options = parse_method(text)
        light = to_numpy(estimate_illuminant(described, method, **description, **options))
        pictures.append((_scored(text, light, truth), _display(described, light)))
    if truth is not None:
        pictures.append(("Truth", _display(described, truth)))
    return _panels(pictures, min(len(pictures), 5))


def errors(by_method: Mapping[str, ArrayLike]) -> "Figure":
    """Draw, for each method's angular errors, the share of images within each error."""
    figure, (axes,) = _figure(1, 1, 6, 4)
    lines = [axes.ecdf(np.ravel(to_numpy(values))) for values in by_method.values()]
    means = (np.mean(to_numpy(values)) for values in by_method.values())
    axes.legend(
        lines, [f"{_plain(name)} (mean {m:.2f}°)" for name, m in zip(by_method, means, strict=True)]
    )
    axes.set(xlabel="Angular error (degrees)", ylabel="Share of images", xlim=(0, None))
    axes.grid(alpha=0.3)
    return figure


def chromaticities(by_name: Mapping[str, ArrayLike]) -> "Figure":
    """Draw sets of (N, 3) RGB illuminants, such as truths and estimates, by chromaticity."""
    figure, (axes,) = _figure(1, 1, 5, 4.5)
    lights = [to_numpy(values).reshape(-1, 3) for values in by_name.values()]
    dots = [
        axes.scatter(*(rgb / rgb.sum(1, keepdims=True)).T[::2], 12, alpha=0.6) for rgb in lights
    ]
    axes.legend(dots, [*map(_plain, by_name)])
    axes.set(xlabel="R / (R + G + B)", ylabel="B / (R + G + B)", aspect="equal")
    axes.grid(alpha=0.3)
    return figure


def training_curve(model: "fc4.Model") -> "Figure":
    """Draw a model's error on its augmented training batches, step by step."""
    if not model.training.get("history"):
        raise ValueError("This model has no training history.")
    figure, (axes,) = _figure(1, 1, 6, 4)
    axes.plot(*np.transpose(model.training["history"]))
    axes.set(xlabel="Step", ylabel="Training error (degrees)", ylim=(0, None))
    axes.grid(alpha=0.3)
    return figure
