"""Transfer curves, and conversions between illuminants, gains and colour temperature."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import (
    Array,
    ArrayOrTensor,
    floats_like,
    namespace,
    positive_triples,
    to_numpy,
    unit_length,
)

__all__ = [
    "gains_to_illuminant",
    "illuminant_to_gains",
    "illuminant_to_temperature",
    "illuminant_to_user_wb",
    "linear_to_srgb",
    "srgb_to_linear",
    "temperature_to_illuminant",
]

type ChannelOrder = Literal["rgb", "bgr"]
type Normalization = Literal["green", "luminance", "max", "min"]

SRGB_TO_XYZ = np.array(
    [
        [0.4123908, 0.3575843, 0.1804808],
        [0.2126390, 0.7151687, 0.0721923],
        [0.0193308, 0.1191948, 0.9505322],
    ]
)
XYZ_TO_CONES = {
    "bradford": [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]],
    "cat16": [
        [0.401288, 0.650173, -0.051461],
        [-0.250268, 1.204414, 0.045854],
        [-0.002079, 0.048952, 0.953127],
    ],
}
_COLDEST, _HOTTEST = 1000.0, 15000.0
_LARGEST_TINT = 0.05


class Curve(NamedTuple):
    """A transfer curve: a straight toe up to `knee`, then a power law."""

    gamma: float
    offset: float = 0.0
    slope: float = 1.0
    knee: float = 0.0

    def decode(self, encoded: ArrayOrTensor) -> ArrayOrTensor:
        """Map encoded values to linear light, with 1 as white in both."""
        curved = ((encoded.clip(self.knee) + self.offset) / (1 + self.offset)) ** self.gamma
        return namespace(encoded).where(encoded > self.knee, curved, encoded / self.slope)

    def encode(self, linear: ArrayOrTensor) -> ArrayOrTensor:
        """Invert `decode`."""
        knee = max(self.knee / self.slope, 1e-30)  # A root has no gradient at 0.
        curved = (1 + self.offset) * linear.clip(knee) ** (1 / self.gamma) - self.offset
        return namespace(linear).where(linear > knee, curved, linear * self.slope)


SRGB = Curve(2.4, 0.055, 12.92, 0.04045)


def rgb_order(channel_order: str) -> list[int]:
    """Return the indices that reorder channels to RGB, and back."""
    if channel_order not in ("rgb", "bgr"):
        raise ValueError(f"channel_order={channel_order!r} is unknown; use 'rgb' or 'bgr'.")
    return [0, 1, 2] if channel_order == "rgb" else [2, 1, 0]


def srgb_to_linear(encoded: ArrayOrTensor) -> ArrayOrTensor:
    """Decode sRGB values in [0, 1] to linear light.

    Examples
    --------
    >>> cc.color.srgb_to_linear([0, 0.5, 1]).round(3)
    array([0.   , 0.214, 1.   ])
    """
    return SRGB.decode(floats_like(encoded, encoded))


def linear_to_srgb(linear: ArrayOrTensor) -> ArrayOrTensor:
    """Encode linear light in [0, 1] as sRGB values.

    Examples
    --------
    >>> cc.color.linear_to_srgb([0, 0.18, 1]).round(3)
    array([0.   , 0.461, 1.   ])
    """
    return SRGB.encode(floats_like(linear, linear))


def illuminant_to_gains(
    illuminant: ArrayOrTensor,
    *,
    normalization: Normalization = "green",
    channel_order: ChannelOrder = "rgb",
) -> ArrayOrTensor:
    """Return the linear channel gains that turn an illuminant neutral.

    Parameters
    ----------
    illuminant : (..., 3) array or tensor
        Positive linear colour, of any length.
    normalization : {"green", "luminance", "max", "min"}
        ``"green"`` makes the green gain 1. ``"luminance"`` keeps the sRGB luminance of gray
        surfaces. ``"max"`` makes the largest gain 1, so that nothing clips, and ``"min"`` the
        smallest, so that nothing darkens.
    channel_order : {"rgb", "bgr"}
        Order of the illuminant and of the result.

    Returns
    -------
    (..., 3) array or tensor

    Examples
    --------
    >>> cc.color.illuminant_to_gains([0.5, 0.8, 0.4])
    array([1.6, 1. , 2. ])
    """
    return unchecked_gains(positive_triples(illuminant, "illuminant"), normalization, channel_order)


def unchecked_gains(light: ArrayOrTensor, normalization: str, channel_order: str) -> ArrayOrTensor:
    """Do the work of `illuminant_to_gains` on floats known to be positive."""
    order = rgb_order(channel_order)
    match normalization:
        case "green":
            level = light[..., 1]
        case "luminance":
            # Differences from green are zero for a neutral light, so its gains are exactly 1.
            weights = floats_like(SRGB_TO_XYZ[1, order], light)
            level = light[..., 1] + (light - light[..., 1:2]) @ weights
        case "max":
            level = namespace(light).amin(light, -1)
        case "min":
            level = namespace(light).amax(light, -1)
        case _:
            raise ValueError(
                f"normalization={normalization!r} is unknown; "
                "use 'green', 'luminance', 'max' or 'min'."
            )
    return level[..., None] / light


def gains_to_illuminant(gains: ArrayOrTensor) -> ArrayOrTensor:
    """Return the unit-length illuminant that (..., 3) linear channel gains turn neutral.

    Examples
    --------
    >>> cc.color.gains_to_illuminant([2, 1, 1]).round(3)
    array([0.333, 0.667, 0.667])
    """
    return unit_length(1 / positive_triples(gains, "gains"))


def illuminant_to_user_wb(
    illuminant: ArrayOrTensor, *, channel_order: ChannelOrder = "rgb"
) -> list[float]:
    """Return rawpy's ``user_wb``, the gains of R, G, B and G, for one camera-RGB illuminant.

    Examples
    --------
    >>> cc.color.illuminant_to_user_wb([0.5, 0.8, 0.4])
    [1.6, 1.0, 2.0, 1.0]
    """
    gains = illuminant_to_gains(illuminant)
    if gains.ndim != 1:
        raise ValueError(f"illuminant has shape {tuple(gains.shape)}; user_wb takes one, (3,).")
    return [float(gains[channel]) for channel in (*rgb_order(channel_order), 1)]


def _planckian(kelvin: Array) -> Array:
    """Return a black body's CIE 1960 u + iv, by the rational fit of Krystek (1985)."""
    u = (0.860117757 + 1.54118254e-4 * kelvin + 1.28641212e-7 * kelvin**2) / (
        1 + 8.42420235e-4 * kelvin + 7.08145163e-7 * kelvin**2
    )
    v = (0.317398726 + 4.22806245e-5 * kelvin + 4.20481691e-8 * kelvin**2) / (
        1 - 2.89741816e-5 * kelvin + 1.61456053e-7 * kelvin**2
    )
    return np.asarray(u + 1j * v)


def _warmer(kelvin: Array) -> Array:
    """Return the unit tangent of the Planckian locus. A quarter turn from it lies green."""
    step = _planckian(kelvin - 0.5) - _planckian(kelvin + 0.5)
    return np.asarray(step / abs(step))


def _to_xyz(rgb_to_xyz: ArrayLike | None, channel_order: str) -> Array:
    matrix = SRGB_TO_XYZ if rgb_to_xyz is None else np.asarray(rgb_to_xyz, dtype=float)
    if matrix.shape != (3, 3):
        raise ValueError(f"rgb_to_xyz has shape {matrix.shape}; it must be (3, 3).")
    return matrix[:, rgb_order(channel_order)]


def illuminant_to_temperature(
    illuminant: ArrayOrTensor,
    *,
    rgb_to_xyz: ArrayLike | None = None,
    channel_order: ChannelOrder = "rgb",
) -> tuple[Array, Array]:
    """Return an illuminant's correlated colour temperature and tint.

    Parameters
    ----------
    illuminant : (..., 3) array or tensor
        Positive linear colour.
    rgb_to_xyz : (3, 3) array, optional
        The primaries, as a matrix from linear RGB to CIE XYZ. The default is sRGB's, which is
        wrong for a raw frame: pass the camera's.
    channel_order : {"rgb", "bgr"}
        Order of the illuminant.

    Returns
    -------
    kelvin, tint : (...) array
        Tint is Duv, the distance from the Planckian locus in CIE 1960 uv: positive is green and
        negative magenta. Both are NaN outside 1,000 to 15,000 K or beyond a tint of 0.05.

    Examples
    --------
    >>> kelvin, tint = cc.color.illuminant_to_temperature([1, 1, 1])
    >>> print(kelvin.round(-2), tint.round(3))
    6500.0 0.003
    """
    light = positive_triples(to_numpy(illuminant), "illuminant")
    x, y, z = np.moveaxis(light @ _to_xyz(rgb_to_xyz, channel_order).T, -1, 0)
    point = (4 * x + 6j * y) / (x + 15 * y + 3 * z)
    low, high = np.full(point.shape, _COLDEST - 1), np.full(point.shape, _HOTTEST + 1)
    for _ in range(32):
        kelvin = (low + high) / 2
        offset = (point - _planckian(kelvin)) / _warmer(kelvin)
        low, high = np.where(offset.real > 0, (low, kelvin), (kelvin, high))
    defined = (abs(kelvin - kelvin.clip(_COLDEST, _HOTTEST)) < 0.5) & (abs(offset) <= _LARGEST_TINT)
    return np.where(defined, kelvin, np.nan)[()], np.where(defined, offset.imag, np.nan)[()]


def temperature_to_illuminant(
    kelvin: ArrayLike,
    tint: ArrayLike = 0.0,
    *,
    rgb_to_xyz: ArrayLike | None = None,
    channel_order: ChannelOrder = "rgb",
) -> Array:
    """Return the unit-length illuminant of a colour temperature and tint.

    This inverts `illuminant_to_temperature`, which describes the arguments. A light that the
    primaries cannot mix, as below about 1,900 K in sRGB, raises ValueError.

    Examples
    --------
    >>> cc.color.temperature_to_illuminant(2856).round(2)
    array([0.91, 0.41, 0.11])
    """
    kelvin, tint = np.asarray(kelvin, dtype=float), np.asarray(tint, dtype=float)
    if not np.all((kelvin >= _COLDEST) & (kelvin <= _HOTTEST) & (abs(tint) <= _LARGEST_TINT)):
        raise ValueError(
            f"kelvin={kelvin} with tint={tint} is out of range; use {_COLDEST:.0f} to "
            f"{_HOTTEST:.0f} K and a tint (Duv) within {_LARGEST_TINT} of 0."
        )
    point = _planckian(kelvin) + 1j * tint * _warmer(kelvin)
    u, v = point.real, point.imag
    xyz = np.stack([3 * u, 2 * v, 4 - u - 10 * v], axis=-1)
    light = xyz @ np.linalg.inv(_to_xyz(rgb_to_xyz, channel_order)).T
    if not np.all(light > 0):
        raise ValueError(
            f"kelvin={kelvin} with tint={tint} lies outside the gamut of these primaries; "
            "use a higher temperature or a smaller tint."
        )
    return np.asarray(unit_length(light))
