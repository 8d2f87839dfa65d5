"""Kernels that write balanced pixels."""

from typing import Any

import numpy as np
from numba import types

from .._arrays import Array
from .jit import by_types, inline, kernel
from .maths import curve_terms, decode, encode
from .memory import load, load_rgb, store, store_rgb
from .pixels import top_of
from .tables import look_up, take
from .vectors import cast, flags, is_float, lanes, larger, like, rint, smaller, widest

KNEE = 0.8
"""The share of the clip level, in linear light, from which highlights are protected."""
_CODES = np.arange(256, dtype=np.uint8)


@by_types
def _rows(n: Any) -> Any:
    """Load the first 3x3 numbers outside the loop that needs them. None passes."""
    if n is types.none:
        return lambda n: None
    return lambda n: (
        (n[0, 0], n[0, 1], n[0, 2]),
        (n[1, 0], n[1, 1], n[1, 2]),
        (n[2, 0], n[2, 1], n[2, 2]),
    )


@inline
def _to_linear(values: Any, black: Any, span: Any, terms: Any) -> Any:
    signal = cast(values, black) - black
    return signal if terms is None else decode(signal * (1 / span), terms)


@inline
def _light_of_codes(levels: Array, terms: Any) -> Array:
    """Return the (3, 256) linear light of each uint8 input."""
    light = np.empty((3, 256), levels.dtype)
    for c in range(3):
        for start in range(0, 256, lanes(_CODES)):
            codes = load(_CODES, start, like(0, _CODES))
            store(light[c], start, _to_linear(codes, levels[0, c], levels[1, c], terms))
    return light


@by_types
def _decoder(block: Any, levels: Any, terms: Any) -> Any:
    """Return what `_decoded` needs: a table for encoded uint8, where it is faster than a power."""
    if block.dtype == types.uint8 and terms is not types.none:
        return lambda block, levels, terms: _light_of_codes(levels, terms)
    return lambda block, levels, terms: (_rows(levels), terms)


@by_types
def _decoded(values: Any, c: Any, how: Any) -> Any:
    if isinstance(how, types.Array):
        return lambda values, c, how: take(how[c], values)
    return lambda values, c, how: _to_linear(values, how[0][0][c], how[0][1][c], how[1])


@by_types
def _rounded(values: Any, model: Any) -> Any:
    if is_float(model):
        return lambda values, model: values
    return lambda values, model: cast(rint(values), model)


@inline
def _to_stored(light: Any, black: Any, span: Any, terms: Any, limits: Any, model: Any) -> Any:
    values = (light if terms is None else encode(light, terms) * span) + black
    return _rounded(smaller(larger(values, limits[0]), limits[1]), model)


@inline
def _guards(gains: Array, levels: Array, mixes: bool) -> Array:
    """Return where each channel's protection starts, its slope, and the gain that it ends at.

    A clipped channel is brighter than it reads, so a gain below the others' would tint it. Toward
    the clip level its gain therefore rises, just enough for blown white to come out neutral.
    """
    clipped, top, guards = levels[3], levels[4], np.empty((3, 3), levels.dtype)
    brightest = max(clipped[0] * gains[0], clipped[1] * gains[1], clipped[2] * gains[2])
    for c in range(3):
        white = min(brightest, top[c])
        is_needed = clipped[c] < np.inf and (mixes or clipped[c] * gains[c] < white)
        guards[c, 0] = KNEE * clipped[c] if is_needed else np.inf
        guards[c, 1], guards[c, 2] = 1 / ((1 - KNEE) * clipped[c]), white / clipped[c]
    return guards


@inline
def _raised(x: Any, balanced: Any, guard: Any) -> Any:
    """Return the most that a channel may be raised to, as it nears its clip level."""
    start, slope, lift = guard
    nearness = smaller(larger((x - start) * slope, 0), 1)
    return balanced + nearness * (x * lift - balanced)


@inline
def _protect(balanced: Any, raised: Any) -> Any:
    # Red and blue rise no higher than green, since above it they would show as pink.
    r, g, b = balanced
    green = larger(g, smaller(raised[1], top_of(balanced)))
    return larger(r, smaller(raised[0], green)), green, larger(b, smaller(raised[2], green))


@inline
def _correct(r: Any, g: Any, b: Any, gains: Any, matrix: Any, guards: Any) -> Any:
    red, green, blue = r * gains[0], g * gains[1], b * gains[2]
    if matrix is not None:
        red = matrix[0][0] * r + matrix[0][1] * g + matrix[0][2] * b
        green = matrix[1][0] * r + matrix[1][1] * g + matrix[1][2] * b
        blue = matrix[2][0] * r + matrix[2][1] * g + matrix[2][2] * b
    if not flags((r > guards[0][0]) | (g > guards[1][0]) | (b > guards[2][0])):
        return red, green, blue
    raised = _raised(r, red, guards[0]), _raised(g, green, guards[1]), _raised(b, blue, guards[2])
    return _protect((red, green, blue), raised)


@kernel
def balance(block: Array, out: Array, gains: Array, matrix: Any, levels: Array, curve: Any) -> None:
    """Balance a block into another of its dtype, or into itself.

    A matrix, if given, stands in for the gains. The rows of `levels` are the black levels, the
    spans from black to full scale, the lowest and highest outputs, and then in linear light the
    level of blown highlights, or infinity, and the highest output.
    """
    (black, span, limits), factors = _rows(levels), (gains[0], gains[1], gains[2])
    terms, mixing = curve_terms(curve), _rows(matrix)
    decoder = _decoder(block, levels, terms)
    guarding = _rows(_guards(gains, levels, matrix is not None))
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = load_rgb(block[y], x)
            red, green, blue = _correct(
                _decoded(r, 0, decoder),
                _decoded(g, 1, decoder),
                _decoded(b, 2, decoder),
                factors,
                mixing,
                guarding,
            )
            r = _to_stored(red, black[0], span[0], terms, limits, r)
            g = _to_stored(green, black[1], span[1], terms, limits, g)
            b = _to_stored(blue, black[2], span[2], terms, limits, b)
            store_rgb(out[y], x, (r, g, b))


@inline
def _tabulate(gains: Array, levels: Array, terms: Any) -> Array:
    """Return (2, 3, 256) outputs for each uint8 input: plain, and the most it may be raised to."""
    tables, guards = np.empty((2, 3, 256), np.uint8), _rows(_guards(gains, levels, False))
    for c in range(3):
        black, span, limits = levels[0, c], levels[1, c], _rows(levels)[2]
        for start in range(0, 256, lanes(tables)):
            x = _to_linear(load(_CODES, start, like(0, tables)), black, span, terms)
            light = x * gains[c]
            codes = _to_stored(light, black, span, terms, limits, tables)
            store(tables[0, c], start, codes)
            if flags(x > guards[c][0]):
                light = larger(light, _raised(x, light, guards[c]))
                codes = _to_stored(light, black, span, terms, limits, tables)
            store(tables[1, c], start, codes)
    return tables


@inline
def _last_alike(first: Array, second: Array) -> int:
    """Return the code up to which two tables agree."""
    for code in range(1, 256):
        if first[code] != second[code]:
            return code - 1
    return 255


@inline
def _as_tables(rows: Array) -> Any:
    whole = widest(rows)  # 256 bytes.
    return load(rows[0], 0, whole), load(rows[1], 0, whole), load(rows[2], 0, whole)


@kernel
def balance_codes(
    block: Array, out: Array, gains: Array, _: None, levels: Array, curve: Any
) -> None:
    """Do `balance` on uint8 without a matrix, through tables."""
    tables = _tabulate(gains, levels, curve_terms(curve))
    plain, raised = _as_tables(tables[0]), _as_tables(tables[1])
    safe_red = _last_alike(tables[0, 0], tables[1, 0])
    safe_green = _last_alike(tables[0, 1], tables[1, 1])
    safe_blue = _last_alike(tables[0, 2], tables[1, 2])
    keeps_green = tables[0, 1, 0] == 0 and _last_alike(tables[0, 1], _CODES) == 255
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = load_rgb(block[y], x)
            green = g if keeps_green else look_up(plain[1], g)
            pixels = look_up(plain[0], r), green, look_up(plain[2], b)
            if flags((r > safe_red) | (g > safe_green) | (b > safe_blue)):
                most = (
                    look_up(raised[0], r) if safe_red < 255 else pixels[0],
                    look_up(raised[1], g) if safe_green < 255 else pixels[1],
                    look_up(raised[2], b) if safe_blue < 255 else pixels[2],
                )
                pixels = _protect(pixels, most)
            store_rgb(out[y], x, pixels)
