import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scenes import LIGHT, METHODS, gray_scene, scene, to_srgb, to_uint16

import colorconstancy as cc

GAINS = LIGHT[1] / LIGHT
lights = st.tuples(*[st.floats(0.3, 1)] * 3)
D65_TO_A_BRADFORD = [  # In XYZ, from Lindbloom's table of chromatic adaptation matrices.
    [1.2164557, 0.1109905, -0.1549325],
    [0.1533326, 0.9152313, -0.0559953],
    [-0.0239469, 0.0358984, 0.3147529],
]


def stored(linear, dtype):
    if dtype == "uint8":
        return to_srgb(linear)
    return to_uint16(linear) if dtype == "uint16" else linear.astype(dtype)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_get_the_gains(dtype):
    image = scene().astype(dtype)
    balanced = cc.apply_white_balance(image, LIGHT * 7)
    assert balanced.dtype == dtype
    np.testing.assert_allclose(balanced, image * GAINS, rtol=2 * np.finfo(dtype).eps)


@given(light=lights)
def test_integers_round_in_their_own_encoding(light):
    gains = light[1] / np.array(light)
    raw, photo = to_uint16(scene() * 0.6), to_srgb(scene() * 0.6)
    assert abs(cc.apply_white_balance(raw, light) - (raw * gains).clip(0, 65535)).max() < 0.51
    exact = cc.color.linear_to_srgb((cc.color.srgb_to_linear(photo / 255) * gains).clip(0, 1)) * 255
    assert abs(cc.apply_white_balance(photo, light) - exact).max() < 0.501


@pytest.mark.parametrize("encoding", ["srgb", 2.2, 0.5])
def test_output_is_encoded_as_the_input(encoding):
    encode = cc.color.linear_to_srgb if encoding == "srgb" else lambda x: x ** (1 / encoding)
    linear = scene() ** 3
    balanced = cc.apply_white_balance(encode(linear).astype("f4"), LIGHT, encoding=encoding)
    np.testing.assert_allclose(balanced, encode(linear * GAINS), rtol=1e-5)


def test_output_keeps_its_levels():
    black = np.array([2048, 2000, 2100])
    signal = to_uint16(scene() * 1.3, 14000)
    balanced = cc.apply_white_balance(
        (signal + black).astype("u2"), LIGHT, black_level=black, white_level=16383
    )
    assert abs(balanced - np.minimum(signal * GAINS + black, 16383)).max() < 0.51


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_white_balance_is_both_steps(method, dtype):
    image, mask = stored(scene(), dtype), np.tri(48, 60)
    image[:4, -4:] = image.max()
    light = cc.estimate_illuminant(image, method, mask=mask)
    expected = cc.apply_white_balance(image, light, strength=0.8)
    assert np.array_equal(cc.white_balance(image, method, mask=mask, strength=0.8), expected)


@pytest.mark.parametrize("adaptation", ["diagonal", "bradford", "cat16"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_neutral_light_or_no_strength_gives_an_exact_copy(adaptation, dtype):
    image = stored(np.random.default_rng(0).random((20, 20, 3)), dtype)
    options = {"adaptation": adaptation, "encoding": "srgb", "white_level": image.max() * 0.9}
    for copy in (
        cc.apply_white_balance(image, [0.3, 0.3, 0.3], **options),
        cc.apply_white_balance(image, LIGHT, strength=0, **options),
    ):
        assert copy.tobytes() == image.tobytes()
        assert not np.shares_memory(copy, image)


BLOWN = [
    ("uint8", 255, {}),
    ("uint16", 65535, {}),
    ("uint16", 4095, {}),
    ("uint16", 4095, {"white_level": 4095}),
    ("float32", 1, {}),
    ("float64", 4095, {}),
]


@pytest.mark.parametrize(("dtype", "white", "description"), BLOWN, ids=str)
@pytest.mark.parametrize("adaptation", ["diagonal", "bradford"])
@given(light=lights, normalization=st.sampled_from(["green", "luminance", "max", "min"]))
def test_blown_highlights_are_neutral_without_a_seam(
    dtype, white, description, adaptation, light, normalization
):
    exposure = np.linspace(0.3, 4, 3000)[None, :, None].repeat(2, 0)
    options = {"adaptation": adaptation, "normalization": normalization, **description}
    for surface in (np.array(light), np.ones(3)):
        linear = (exposure * surface).clip(0, 1)
        image = to_srgb(linear) if dtype == "uint8" else (linear * white).astype(dtype)
        balanced = cc.apply_white_balance(image, light, **options)[0].astype(float)
        tolerance = balanced.max() * (0.012 if dtype == "uint8" else 0.002)
        assert np.ptp(balanced[-1]) <= tolerance
        shown = cc.color.srgb_to_linear(balanced / 255) if dtype == "uint8" else balanced
        assert abs(np.diff(shown, axis=0)).max() < 0.06 * shown.max()
        if adaptation == "diagonal" and tuple(surface) == light:
            assert np.ptp(balanced, axis=1).max() <= tolerance  # A gray stays gray as it blows.


def test_a_chart_of_flat_colours_is_not_taken_for_blown():
    chart = np.array([[[900, 1000, 100], [950, 900, 100]]], np.uint16).repeat(4, 0).repeat(4, 1)
    assert np.array_equal(cc.apply_white_balance(chart, LIGHT), np.rint(chart * GAINS))


def test_float_ranges():
    image = np.random.default_rng(0).random((20, 20, 3))
    for adaptation in ("diagonal", "bradford"):
        balanced = cc.apply_white_balance(image, LIGHT, adaptation=adaptation)
        assert (balanced.min() >= 0, balanced.max()) == (True, 1)
    np.testing.assert_allclose(cc.apply_white_balance(image, LIGHT, clip=False), image * GAINS)
    np.testing.assert_allclose(
        cc.apply_white_balance(image * 9 - 1, LIGHT), (image * 9 - 1) * GAINS
    )
    image[0, 0, 0] = np.nan
    assert np.isnan(cc.apply_white_balance(image, LIGHT)).sum() == 1
    assert cc.apply_white_balance(np.float16([[[6e4, 1, 1]]]), LIGHT)[0, 0, 0] == 65504


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_alpha_passes_through(dtype):
    image = stored(scene(), dtype)
    alpha = stored(scene(seed=1), dtype)[..., :1]
    balanced = cc.apply_white_balance(np.dstack([image, alpha]), LIGHT)
    assert np.array_equal(balanced, np.dstack([cc.apply_white_balance(image, LIGHT), alpha]))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_out(dtype):
    image = stored(scene(400, 700), dtype)
    expected = cc.white_balance(image, "gray_world")
    for view in (np.s_[:], np.s_[::-1], np.s_[:, ::-1]):
        copy = image.copy()
        out = copy[view]
        assert cc.white_balance(copy, "gray_world", out=out) is out
        assert np.array_equal(out, expected)
    tensor = torch.from_numpy(image.copy())
    assert cc.apply_white_balance(tensor, LIGHT, out=tensor) is tensor
    assert np.array_equal(tensor, cc.apply_white_balance(image, LIGHT))


def test_a_refused_batch_is_left_untouched():
    batch = np.array([scene(), scene() * 255])
    before = batch.copy()
    with pytest.raises(ValueError, match="white_level"):
        cc.apply_white_balance(batch, LIGHT, encoding="srgb", out=batch)
    assert np.array_equal(batch, before)


def test_normalizations_and_strength():
    pixel = LIGHT[None, None] / 2
    luminance = LIGHT @ [0.2126, 0.7152, 0.0722]
    for name, level in [("green", 0.8), ("max", 0.3), ("min", 0.8), ("luminance", luminance)]:
        balanced = cc.apply_white_balance(pixel, LIGHT, normalization=name)
        np.testing.assert_allclose(balanced, level / 2, rtol=1e-4)
    np.testing.assert_allclose(
        cc.apply_white_balance(pixel, LIGHT, strength=0.5), pixel * GAINS**0.5
    )


def test_bradford_matches_the_published_matrix():
    to_xyz = cc.color.SRGB_TO_XYZ
    to_tungsten = np.linalg.inv(to_xyz) @ D65_TO_A_BRADFORD @ to_xyz
    daylit, light = scene(light=np.ones(3)) * 0.4, to_tungsten.sum(1)
    balanced = cc.apply_white_balance(daylit @ to_tungsten.T, light, adaptation="bradford")
    np.testing.assert_allclose(balanced, daylit * light[1], atol=3e-4)


@pytest.mark.parametrize("adaptation", ["bradford", "cat16"])
def test_adaptation_neutralises_gray_in_either_order(adaptation):
    assert (
        np.ptp(cc.apply_white_balance(gray_scene(), LIGHT, adaptation=adaptation), axis=2).max()
        < 1e-12
    )
    image = to_srgb(scene())
    bgr = cc.apply_white_balance(
        image[..., ::-1], LIGHT[::-1], adaptation=adaptation, channel_order="bgr"
    )
    rgb = cc.apply_white_balance(image, LIGHT, adaptation=adaptation)
    assert abs(bgr[..., ::-1] - rgb.astype(int)).max() <= 1
    assert abs(cc.apply_white_balance(image, LIGHT) - rgb.astype(int)).max() > 3


@pytest.mark.parametrize(
    ("light", "options", "message"),
    [
        ((1, -1, 1), {}, "negative"),
        ((1, np.nan, 1), {}, "non-finite"),
        ((1, np.inf, 1), {}, "non-finite"),
        ((1, 1), {}, r"shape \(2,\)"),
        (np.ones((2, 3)), {}, r"shape \(2, 3\)"),
        (LIGHT, {"strength": 2}, "strength"),
        (LIGHT, {"adaptation": "cat02"}, "cat16"),
        (LIGHT, {"normalization": "red"}, "luminance"),
        (LIGHT, {"out": np.empty((48, 60, 3), "f4")}, "must match"),
        (LIGHT, {"out": np.broadcast_to(0.0, (48, 60, 3))}, "read-only"),
    ],
)
def test_bad_arguments(light, options, message):
    with pytest.raises(ValueError, match=message):
        cc.apply_white_balance(scene(), light, **options)


@pytest.mark.parametrize(
    "wrap", [np.uint8, np.uint16, lambda x: torch.tensor(x, dtype=float, requires_grad=True)]
)
def test_a_highlight_blown_in_red_does_not_turn_pink(wrap):
    options = {"encoding": "linear", "white_level": 255}
    balanced = cc.apply_white_balance(wrap([[[255, 200, 110]]]), [2, 1, 0.5], **options)
    assert balanced[0, 0].tolist() == pytest.approx([200, 200, 220])
