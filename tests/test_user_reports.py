"""What users of other white-balance tools run into, each with its right result."""

import io

import numpy as np
import pytest
import skimage
from PIL import Image
from scenes import LIGHT, METHODS, colour_difference, error, gray_scene, scene, to_srgb, to_uint16

import colorconstancy as cc

PHOTOS = ["astronaut", "chelsea", "coffee", "rocket", "immunohistochemistry"]


@pytest.mark.parametrize("method", METHODS)
def test_gray_scene_comes_back_neutral_and_not_pink(method):
    balanced = cc.white_balance(to_srgb(gray_scene()), method)
    assert np.ptp(balanced, axis=2).max() <= 3
    assert np.ptp(balanced.mean((0, 1))) < 1.5


@pytest.mark.parametrize(("convert", "limit"), [(np.asarray, 2), (skimage.img_as_float, 3)])
def test_photo_that_is_right_barely_changes(convert, limit):
    photos = [convert(getattr(skimage.data, name)()) for name in PHOTOS]
    changes = [colour_difference(p[::4, ::4], cc.white_balance(p)[::4, ::4]) for p in photos]
    assert np.median(changes) <= limit


@pytest.mark.parametrize("convert", [np.asarray, skimage.img_as_float])
def test_photo_with_a_cast_is_mended(convert):
    right = skimage.data.astronaut()[::2, ::2]
    cast = convert(cc.apply_white_balance(right, 1 / cc.color.temperature_to_illuminant(3500)))
    assert colour_difference(cc.white_balance(cast), right) < colour_difference(cast, right) / 2


def test_highlights_saturate_and_do_not_wrap():
    pixel = np.array([[[250, 100, 100]]], np.uint8)
    assert cc.apply_white_balance(pixel, [1 / 1.2, 1, 1], encoding="linear").tolist() == [
        [[255, 100, 100]]
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("white", [65535, 4095])
def test_lamp_does_not_drag_the_estimate(method, white):
    lit, without = to_uint16(scene(), white), np.ones((48, 60), bool)
    lit[10:20, 10:20], without[10:20, 10:20] = white, False
    expected = cc.estimate_illuminant(to_uint16(scene(), white), method, mask=without)
    assert error(cc.estimate_illuminant(lit, method), expected) < 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_black_level(method):
    frame = to_uint16(scene(), 12000)
    found = cc.estimate_illuminant(frame + 2048, method, black_level=2048)
    assert error(found, cc.estimate_illuminant(frame, method)) < 1e-3


def test_gray_card_serves_a_series_and_rawpy():
    frame, card = to_uint16(scene(light=[0.8, 0.3, 0.3])), np.zeros((48, 60), bool)
    card[5:15, 5:15] = True
    frame[card] = 10000, 16000, 6000
    light = cc.estimate_illuminant(frame, "gray_world", mask=card)
    series = np.stack([to_uint16(gray_scene() * exposure) for exposure in (1, 0.5)])
    assert np.ptp(cc.apply_white_balance(series, light), axis=-1).max() <= 2
    assert cc.color.illuminant_to_user_wb(light) == pytest.approx([1.6, 1, 8 / 3, 1])


def test_zero_gain_in_metadata():
    with pytest.raises(ValueError, match="zero"):
        cc.apply_white_balance(scene(), (0, 1, 0))


@pytest.mark.parametrize("surround", [0, 3, 8])
@pytest.mark.parametrize("name", ["immunohistochemistry", "astronaut"])
def test_black_vignette_does_not_matter(name, surround):
    picture = cc.apply_white_balance(
        getattr(skimage.data, name)(), LIGHT**-0.5, normalization="max"
    )
    disc = np.hypot(*(np.mgrid[:512, :512] - 255.5)) < 230
    noise = np.random.default_rng(0).integers(0, surround + 1, picture.shape, np.uint8)
    Image.fromarray(np.where(disc[..., None], picture, noise)).save(
        file := io.BytesIO(), "JPEG", quality=90
    )
    alone = cc.estimate_illuminant(picture, mask=disc)
    assert error(cc.estimate_illuminant(Image.open(file)), alone) < 2.5
