"""What holds for every method, on drawn images of any shape, dtype and content."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import FAMILY, METHODS, error, scene, to_srgb, to_uint16

import colorconstancy as cc

sides = st.integers(1, 40)
seeds = st.integers(0, 10**6)
stores = st.sampled_from([to_srgb, to_uint16, np.float32, np.float64])
anything = arrays(
    st.sampled_from(["u1", "u2", "f2", "f4", "f8"]), st.tuples(sides, sides, st.just(3))
)
scenes = st.builds(scene, st.integers(16, 70), st.integers(16, 70), seeds)


@pytest.mark.parametrize("method", METHODS)
@given(image=anything)
def test_unit_length_or_a_documented_error_and_the_input_is_untouched(method, image):
    before = image.tobytes()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no signal in some channel")
        try:
            light = cc.estimate_illuminant(image, method)
        except cc.EmptyImageError:
            light = cc.estimate_illuminant(image, method, on_empty="neutral")
    balanced = cc.apply_white_balance(image, light)
    assert light.min() > 0
    assert np.linalg.norm(light) == pytest.approx(1)
    assert (balanced.shape, balanced.dtype, image.tobytes()) == (image.shape, image.dtype, before)


@pytest.mark.parametrize("method", METHODS)
@given(linear=scenes, store=stores)
def test_layout_order_and_batching_do_not_matter(method, linear, store):
    image = store(linear)
    expected = cc.estimate_illuminant(image, method)
    lights = [
        cc.estimate_illuminant(np.asfortranarray(image), method),
        cc.estimate_illuminant(image[..., ::-1], method, channel_order="bgr")[::-1],
        cc.estimate_illuminant(image.transpose(2, 0, 1).copy(), method, channel_axis=0),
        cc.estimate_illuminant(np.stack([image[::-1, :, ::-1], image]), method)[1],
    ]
    assert error(lights, expected).max() < 0.01


@pytest.mark.parametrize("method", METHODS)
@given(linear=scenes, seed=seeds, junk=st.floats())
def test_masked_pixels_change_nothing(method, linear, seed, junk):
    mask = np.random.default_rng(seed).random(linear.shape[:2]) < 0.9
    spoiled = np.where(mask[..., None], linear, junk)
    lights = (
        cc.estimate_illuminant(x, method, mask=mask, on_empty="neutral") for x in (linear, spoiled)
    )
    assert error(*lights) < 1e-6


@pytest.mark.parametrize(
    ("method", "order"), [("general_gray_world", {}), ("gray_edge", {"order": 2})]
)
@given(height=sides, width=sides, sigma=st.sampled_from([0.1, 3, 50]))
def test_sigma_may_exceed_the_image(method, order, height, width, sigma):
    gray = np.random.default_rng(0).uniform(0.1, 1, (height, width + 1, 1)) * [0.5, 0.8, 0.3]
    assert error(cc.estimate_illuminant(gray, method, sigma=sigma, **order), [0.5, 0.8, 0.3]) < 1e-6


@pytest.mark.parametrize(("method", "options"), FAMILY[:4])
@given(seed=seeds, store=stores, width=st.integers(200, 900))
def test_clipped_pixels_found_told_or_masked_agree(method, options, seed, store, width):
    """Sums that find the clip level as they go must match those that are told it."""
    linear = scene(9, width, seed)
    linear[np.random.default_rng(seed).random((9, width)) < 0.002, seed % 3] = 1
    linear[seed % 8 : seed % 8 + 2, seed % 198 : seed % 198 + 2, seed % 3] = 1
    image = store(linear)
    found = cc.estimate_illuminant(image, method, **options)
    told = cc.estimate_illuminant(image, method, white_level=image.max(), **options)
    masked = cc.estimate_illuminant(
        image, method, white_level=np.inf, mask=image.max(2) < image.max(), **options
    )
    assert error([told, masked], found).max() < 1e-3
