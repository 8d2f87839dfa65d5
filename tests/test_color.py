import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import LIGHT, error
from skimage.color import rgb2xyz

from colorconstancy import color


def test_srgb_agrees_with_scikit_image():
    grays = np.linspace(0, 1, 256)
    luminance = rgb2xyz(np.repeat(grays[:, None], 3, 1))[:, 1]
    assert color.srgb_to_linear(grays) == pytest.approx(luminance, abs=1e-5)
    assert color.linear_to_srgb(luminance) == pytest.approx(grays, abs=1e-5)


@pytest.mark.parametrize("normalization", ["green", "luminance", "max", "min"])
def test_gains_neutralise_and_invert(normalization):
    gains = color.illuminant_to_gains(LIGHT, normalization=normalization)
    assert np.ptp(gains * LIGHT) < 1e-12
    assert error(color.gains_to_illuminant(gains), LIGHT) < 1e-9


def test_user_wb_is_rgbg_in_either_order():
    expected = pytest.approx([1.6, 1, 0.8 / 0.3, 1])
    assert color.illuminant_to_user_wb(LIGHT) == expected
    assert color.illuminant_to_user_wb(LIGHT[::-1], channel_order="bgr") == expected


@pytest.mark.parametrize(
    ("x", "y", "kelvin", "tint"),
    [
        (0.44757, 0.40745, 2856, 0),
        (0.34567, 0.35850, 5003, 0.0032),
        (0.31271, 0.32902, 6504, 0.0032),
    ],
    ids=["A", "D50", "D65"],
)
def test_cie_illuminants(x, y, kelvin, tint):
    found = color.illuminant_to_temperature([x, y, 1 - x - y], rgb_to_xyz=np.eye(3))
    assert found[0] == pytest.approx(kelvin, rel=0.004)
    assert found[1] == pytest.approx(tint, abs=2e-4)


@given(st.floats(2600, 15000), st.floats(-0.01, 0.01), st.sampled_from(["rgb", "bgr"]))
def test_temperature_round_trip(kelvin, tint, order):
    light = color.temperature_to_illuminant(kelvin, tint, channel_order=order)
    found = color.illuminant_to_temperature(light, channel_order=order)
    assert found == pytest.approx((kelvin, tint), rel=1e-5, abs=1e-6)


def test_green_light_has_no_temperature():
    assert np.isnan(color.illuminant_to_temperature([0.1, 1, 0.1])).all()


@pytest.mark.parametrize(("kelvin", "cause"), [(500, "range"), (1200, "gamut")])
def test_impossible_temperature(kelvin, cause):
    with pytest.raises(ValueError, match=cause):
        color.temperature_to_illuminant(kelvin)
