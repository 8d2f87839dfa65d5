"""Powers and transfer curves of vectors, where libm would force one call a lane."""

from typing import Any

import numpy as np

from .jit import by_types, inline
from .vectors import cast, exact_log2, exact_power, larger, like, rint, smaller, view, where


def _quick_log2(x: Any) -> Any:
    bits = view(x, np.int32)
    exponent = (bits - 0x3F3504F3) >> 23  # Centres the mantissa on 1.
    mantissa = view(bits - (exponent << 23), x)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    return cast(exponent, x) + s * (2.885390082 + z * (0.9617988 + z * (0.5767144 + z * 0.4317359)))


@by_types
def log2(x: Any) -> Any:
    """Return the base-2 logarithms of positive numbers, to about their own precision."""
    return _quick_log2 if x.dtype.bitwidth == 32 else lambda x: exact_log2(x)


def _quick_power(x: Any, p: Any) -> Any:
    y = p * log2(x)
    whole = rint(smaller(larger(y, -125), 127))
    z = (y - whole) * 0.6931471806
    series = 1 + z * (1 + z * (0.5 + z * (1 / 6 + z * (1 / 24 + z * (1 / 119.3 + z * (1 / 717))))))
    result = series * view((cast(whole, np.int32) + 127) << 23, x)
    return where((y < -125) | (x == 0), 0, result)


@by_types
def power(x: Any, p: Any) -> Any:
    """Return x ** p for x >= 0 and p > 0; in float32, to about 1 part in a million."""
    return _quick_power if x.dtype.bitwidth == 32 else lambda x, p: exact_power(x, p)


@inline
def whole_power(x: Any, p: int) -> Any:
    """Return x ** p for a whole p from 1 to 15."""
    result = x if p & 8 else like(1, x)
    result = result * result * x if p & 4 else result * result
    result = result * result * x if p & 2 else result * result
    return result * result * x if p & 1 else result * result


def _unpack(curve: Any) -> Any:
    gamma, offset, slope, knee = curve[0], curve[1], curve[2], curve[3]
    return gamma, offset, slope, knee, 1 / gamma, 1 / (1 + offset), 1 / slope


@by_types
def curve_terms(curve: Any) -> Any:
    """Unpack a `Curve`, with its reciprocals, outside the loop that needs it. All else passes."""
    return _unpack if getattr(curve, "ndim", 0) == 1 else lambda curve: curve


@inline
def decode(x: Any, terms: Any) -> Any:
    """Do `Curve.decode`, or nothing for None."""
    if terms is None:
        return x
    gamma, offset, _, knee, _, per_span, per_slope = terms
    return where(x > knee, power((x + offset) * per_span, gamma), x * per_slope)


@inline
def encode(x: Any, terms: Any) -> Any:
    """Do `Curve.encode`, or nothing for None."""
    if terms is None:
        return x
    _, offset, slope, knee, per_gamma, _, per_slope = terms
    return where(x > knee * per_slope, (1 + offset) * power(x, per_gamma) - offset, x * slope)
