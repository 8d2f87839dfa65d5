"""Where explicit vectors can go wrong: ends of rows, layouts, tables, and other CPUs."""

import json

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features
from scenes import LIGHT, error, python

import colorconstancy as cc

DTYPES = ["u1", "u2", "f2", "f4", "f8"]
PLAIN = {"encoding": "linear", "white_level": 250}
GENERIC_CPU = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
WITHOUT_VBMI = {
    "NUMBA_CPU_FEATURES": get_host_cpu_features().replace("+avx512vbmi,", "-avx512vbmi,")
}


def layouts(image):
    """Yield the same pixels as each kind of row that has its own kernel."""
    yield image
    yield np.pad(image, ((0, 0), (1, 2), (0, 0)), constant_values=249)[:, 1:-2]
    yield image[..., ::-1].copy()[..., ::-1]
    yield image.transpose(2, 0, 1).copy().transpose(1, 2, 0)
    yield np.dstack([image, image[..., :1]])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_width_and_layout(dtype):
    rng = np.random.default_rng(0)
    for width in range(1, 70):
        image = rng.integers(1, 60, (3, width, 3)).astype(dtype)
        for view in layouts(image):
            light = cc.statistical.gray_world(view, **PLAIN)
            assert error(light, image.mean((0, 1), float)) < 1e-5
            balanced = cc.apply_white_balance(view, [3, 6, 2], **PLAIN)
            assert (balanced == view * [2, 1, 3, 1][: view.shape[2]]).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)], ids=["interleaved", "planar"])
def test_writing_in_place_stays_inside_the_view(dtype, channels, order):
    for width in 1, 7, 31, 33:
        canvas = np.full((4, 80, channels), 10, dtype).transpose(order).copy()
        canvas = canvas.transpose(np.argsort(order))
        expected, view = canvas.copy(), canvas[1:3, 2 : 2 + width]
        expected[1:3, 2 : 2 + width, :3] = 20, 10, 30
        cc.apply_white_balance(view, [3, 6, 2], out=view, **PLAIN)
        assert (canvas == expected).all()


def test_every_float16_rounds_as_in_numpy():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    image = np.repeat(values, 3).reshape(256, 256, 3)
    gains = np.float32([0.3, 1, 1.5])
    with np.errstate(all="ignore"):
        expected = np.minimum(image * gains, 65504).astype(np.float16)
    balanced = cc.apply_white_balance(image, 1 / gains.astype(float), clip=False)
    assert np.array_equal(balanced, expected, equal_nan=True)


@pytest.mark.parametrize("normalization", ["green", "max", "min"])
def test_tables_agree_with_arithmetic_for_every_code(normalization):
    codes = np.random.default_rng(0).integers(0, 256, (90, 111, 3), np.uint8)
    options = {"normalization": normalization, "encoding": "srgb", "white_level": 255}
    expected = cc.apply_white_balance(codes.astype(float), LIGHT, **options)
    assert np.abs(cc.apply_white_balance(codes, LIGHT, **options) - expected).max() < 0.501


def test_srgb_sums_for_every_width_and_code():
    rng = np.random.default_rng(0)
    for width in range(1, 140):
        image = rng.integers(0, 256 if width % 2 else 4, (5, width, 3), np.uint8)
        mask = rng.random((5, width)) < 0.8
        usable = image[mask & (image.max(2) < 255)]
        expected = cc.color.srgb_to_linear(usable / 255).mean(0)
        assert error(cc.statistical.gray_world(image, mask=mask), expected) < 1e-4


@pytest.mark.parametrize("cpu", [GENERIC_CPU, WITHOUT_VBMI], ids=["generic", "without VBMI"])
def test_a_plainer_cpu_gives_the_same(cpu):
    code = """
        import numpy as np, colorconstancy as cc
        image = np.random.default_rng(0).integers(0, 256, (9, 75, 3)) * [1, 0.8, 0.6]
        images = [image.astype(dtype) for dtype in ("u1", "f2")]
        print(np.ravel([cc.white_balance(x, "gray_world") for x in images]).tolist())"""
    native, generic = (json.loads(python(code, **env)) for env in ({}, cpu))
    assert generic == pytest.approx(native, rel=1e-3)
