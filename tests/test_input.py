"""The input model, for every method."""

import tracemalloc

import dask.array as da
import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scenes import LIGHT, METHODS, error, gray_scene, scene, to_srgb, to_uint16

import colorconstancy as cc

every_method = pytest.mark.parametrize("method", METHODS)
SAME = 2e-3  # Degrees: float32 rounding, as a network amplifies it.


@every_method
def test_result_is_a_positive_unit_vector(method):
    light = cc.estimate_illuminant(to_uint16(scene()), method)
    assert (type(light), light.shape, light.dtype) == (np.ndarray, (3,), np.float64)
    assert light.min() > 0
    assert np.linalg.norm(light) == pytest.approx(1, abs=1e-12)


def test_method_names_are_forgiving_and_errors_list_the_choices():
    image = scene()
    expected = cc.statistical.shades_of_gray(image)
    for name in ("Shades-of-Grey", "shades of gray", "SHADES_OF_GRAY"):
        assert (cc.estimate_illuminant(image, name) == expected).all()
    with pytest.raises(ValueError, match=r"'retinex'.*fc4, gray_world"):
        cc.estimate_illuminant(image, "retinex")
    for call in (cc.estimate_illuminant, cc.white_balance):
        with pytest.raises(TypeError, match=r"'radius'.*order, p, sigma"):
            call(image, "gray_edge", radius=2)
    with pytest.raises(TypeError, match=r"'blak_level'.*black_level"):
        cc.apply_white_balance(image, LIGHT, blak_level=2)


def layouts(image, folder):
    wide = np.zeros((image.shape[0] * 2, image.shape[1] * 2 + 3, 5), image.dtype)
    wide[::2, 1:-2:2, 1:4] = image
    framed = np.pad(image, ((2, 2), (3, 3), (0, 0)))
    np.save(folder / "image.npy", image)
    unaligned = np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape)
    return {
        "strided": wide[::2, 1:-2:2, 1:4],
        "cropped": framed[2:-2, 3:-3],
        "fortran": np.asfortranarray(image),
        "reversed": image[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        "swapped": image.astype(image.dtype.newbyteorder()),
        "mapped": np.load(folder / "image.npy", mmap_mode="r"),
        "unaligned": unaligned,
    }


@every_method
@pytest.mark.parametrize("dtype", [np.uint16, np.float16])
def test_memory_layout_does_not_matter(method, dtype, tmp_path):
    image = (scene(300, 500) * 4000).astype(dtype)
    light, balanced = cc.estimate_illuminant(image, method), cc.apply_white_balance(image, LIGHT)
    for name, view in layouts(image, tmp_path).items():
        assert error(cc.estimate_illuminant(view, method), light) < 1e-5, name
        result = cc.apply_white_balance(view, LIGHT)
        assert result.dtype == view.dtype, name
        assert np.array_equal(result, balanced), name
        assert np.array_equal(view, image), name


@every_method
def test_channel_order_and_axis(method):
    image = to_uint16(scene(), 4000) + np.uint16([10, 20, 30])
    light = cc.estimate_illuminant(image, method, black_level=(10, 20, 30))
    bgr = cc.estimate_illuminant(
        image[..., ::-1], method, channel_order="bgr", black_level=(30, 20, 10)
    )
    assert error(bgr[::-1], light) < SAME
    chw = np.moveaxis(image, -1, 0).copy()
    assert (
        error(cc.estimate_illuminant(chw, method, channel_axis=-3, black_level=(10, 20, 30)), light)
        == 0
    )
    balanced = cc.white_balance(chw, method, channel_axis=0)
    assert balanced.flags.c_contiguous
    assert np.array_equal(np.moveaxis(balanced, 0, -1), cc.white_balance(image, method))


@every_method
def test_batch_equals_loop(method):
    batch = np.array([scene(seed=seed) * 10**seed for seed in range(6)]).reshape(2, 3, 48, 60, 3)
    masks = np.random.default_rng(0).random((2, 3, 48, 60)) < 0.9
    lights = cc.estimate_illuminant(batch, method, mask=masks)
    balanced = cc.apply_white_balance(batch, lights)
    assert lights.shape == (2, 3, 3)
    for i in np.ndindex(2, 3):
        assert error(lights[i], cc.estimate_illuminant(batch[i], method, mask=masks[i])) < SAME
        assert np.array_equal(balanced[i], cc.apply_white_balance(batch[i], lights[i]))
    assert cc.estimate_illuminant(batch[0, :0], method).shape == (0, 3)
    assert cc.white_balance(batch[0, :0], method).shape == (0, 48, 60, 3)


@every_method
@given(exponent=st.floats(-30, 30), dtype=st.sampled_from([np.float32, np.float64]))
def test_exposure_does_not_matter(method, exponent, dtype):
    image = scene(24, 30)
    exposed = (image * 10**exponent).astype(dtype)
    assert (
        error(cc.estimate_illuminant(exposed, method), cc.estimate_illuminant(image, method)) < SAME
    )


@every_method
def test_left_out_pixels_influence_nothing(method):
    image = scene().astype(np.float32)
    hole = np.zeros(image.shape[:2], bool)
    hole[10:25, 20:40] = hole[40, 5] = True
    expected = cc.estimate_illuminant(image, method, mask=~hole)
    assert error(expected, cc.estimate_illuminant(image, method)) > 0

    def filled(value):
        return np.where(hole[..., None], np.float32(value), image)

    ways = [
        (filled([1e30, 0.1, 0.2]), {"mask": np.where(hole, 0, 255).astype(np.uint8)}),
        (filled(0.7), {"mask": np.where(hole, 0, 0.5)[..., None]}),
        (filled(0), {}),
        (filled([np.nan, 50, 0.2]), {}),
        (filled([0.1, np.inf, 0.2]), {}),
        (filled([0.1, 0.2, -np.inf]), {}),
        (filled([0.1, 0.9, 0.2]), {"white_level": 0.9}),
        (filled([0.1, 7, 0.2]), {}),
        (np.dstack([filled([9, 0.1, 0.2]), ~hole]).astype(np.float32), {}),
    ]
    for number, (variant, description) in enumerate(ways):
        assert error(cc.estimate_illuminant(variant, method, **description), expected) < 1e-4, (
            number
        )


def test_a_lone_maximum_is_not_clipped_and_a_flat_image_is_usable():
    image = to_uint16(scene(), 1000)
    image[5, 5] = image[9, 9] = 4095
    assert error(cc.statistical.gray_world(image), image.mean((0, 1))) < 1e-9
    assert error(cc.statistical.gray_world(np.full((4, 4, 3), [5, 8, 3], np.uint16)), LIGHT) < 1e-9


def test_a_plateau_is_found_across_bands():
    image = to_uint16(scene(1100, 1000), 1000)
    for top in (0, 130, 136, 137, 1047, 1098):
        lit = image.copy()
        lit[top : top + 2, -2:] = 4095
        expected = cc.statistical.shades_of_gray(lit, white_level=4095)
        for view in (lit, np.asfortranarray(lit)):
            assert error(cc.statistical.shades_of_gray(view), expected) < 1e-4


@every_method
def test_encodings(method):
    linear = gray_scene()
    encoded = [
        (to_srgb(linear), {}),
        (to_uint16(cc.color.linear_to_srgb(linear)), {"encoding": "srgb"}),
        (
            to_uint16(cc.color.linear_to_srgb(linear), 1023),
            {"encoding": "srgb", "white_level": 1023},
        ),
        (cc.color.linear_to_srgb(linear).astype(np.float32), {"encoding": "sRGB"}),
        (linear ** (1 / 2.2), {"encoding": 2.2}),
        (np.rint(linear * 255).astype(np.uint8), {"encoding": "linear"}),
    ]
    for image, description in encoded:
        assert error(cc.estimate_illuminant(image, method, **description), LIGHT) < 0.6, description


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64", "uint32", "uint64"])
def test_other_integers_need_their_range(dtype):
    image = to_uint16(scene(), 100)
    with pytest.raises(ValueError, match="white_level"):
        cc.estimate_illuminant(image.astype(dtype), "gray_world")
    balanced = cc.white_balance(image.astype(dtype), "gray_world", white_level=100)
    assert balanced.dtype == dtype
    assert np.array_equal(balanced, cc.white_balance(image, "gray_world", white_level=100))


@every_method
def test_tensors(method):
    batch = np.array([to_srgb(scene(seed=seed)) for seed in range(2)])
    tensor = torch.from_numpy(batch).permute(0, 3, 1, 2).contiguous()
    lights = cc.estimate_illuminant(tensor, method, channel_axis=-3, mask=torch.ones(2, 1, 48, 60))
    assert (lights.dtype, lights.shape) == (torch.float32, (2, 3))
    assert error(lights.numpy(), cc.estimate_illuminant(batch, method)).max() < 1e-4
    balanced = cc.white_balance(tensor, method, channel_axis=-3)
    assert (balanced.dtype, balanced.shape) == (torch.uint8, tensor.shape)
    assert torch.equal(balanced, cc.apply_white_balance(tensor, lights, channel_axis=-3))
    half = torch.from_numpy(scene()).bfloat16()
    assert cc.white_balance(half, method).dtype == torch.bfloat16


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_pil_images(mode):
    picture = PIL.Image.fromarray(to_srgb(scene())).convert(mode)
    picture.info["dpi"] = (300, 300)
    balanced = cc.white_balance(picture, "gray_world")
    assert (balanced.mode, balanced.info["dpi"]) == ("RGB" if mode == "P" else mode, (300, 300))
    expected = cc.white_balance(np.asarray(picture.convert(balanced.mode)), "gray_world")
    assert np.array_equal(balanced, expected)


@pytest.mark.parametrize("method", ["gray_edge", "fc4"])
def test_dask_stacks_stay_lazy(method):
    stack = np.array([to_uint16(scene(seed=seed)) for seed in range(5)])
    mask = np.random.default_rng(0).random((48, 60)) < 0.9
    computed = []
    lazy = da.from_array(stack, (2, 20, 60, 1))
    lazy = lazy.map_blocks(lambda block: computed.append(1) or block, meta=stack[:0, :0, :0, :0])
    lights = cc.estimate_illuminant(lazy, method, mask=mask)
    balanced, applied = (
        cc.white_balance(lazy, method, mask=mask),
        cc.apply_white_balance(lazy, LIGHT),
    )
    assert not computed
    assert error(lights.compute(), cc.estimate_illuminant(stack, method, mask=mask)).max() < SAME
    assert np.array_equal(balanced.compute(), cc.apply_white_balance(stack, lights.compute()))
    assert np.array_equal(applied.compute(), cc.apply_white_balance(stack, LIGHT))


@every_method
def test_nothing_to_go_on(method):
    batch = np.array([to_srgb(scene())] * 3)
    batch[1] = 0
    with pytest.raises(ValueError, match=r"Image 1 of the batch has no usable pixel"):
        cc.estimate_illuminant(batch, method)
    assert error(cc.estimate_illuminant(batch, method, on_empty="neutral")[1], [1, 1, 1]) == 0
    with pytest.raises(ValueError, match="clipped"):
        cc.estimate_illuminant(np.full((9, 9, 3), 255, np.uint8), method)
    with pytest.raises(cc.EmptyImageError, match="masked"):
        cc.estimate_illuminant(batch[0], method, mask=np.zeros((48, 60)))
    with pytest.raises(ValueError, match="not finite"):
        cc.estimate_illuminant(np.full((9, 9, 3), np.nan), method)


@every_method
@pytest.mark.parametrize(
    "red", [255, 200, to_srgb(scene())[..., 0]], ids=["full", "flat", "shaded"]
)
def test_pure_red_is_neutral_with_a_warning(method, red):
    image = np.zeros((48, 60, 3), np.uint8)
    image[..., 0] = red
    with pytest.warns(RuntimeWarning, match="no signal") as caught:
        assert np.array_equal(cc.white_balance(image, method), image)
    assert caught[0].filename == __file__


@every_method
@given(height=st.integers(1, 9), width=st.integers(1, 9))
def test_tiny_images(method, height, width):
    image = np.random.default_rng(height * 10 + width).uniform(0.2, 1, (height, width, 1)) * LIGHT
    try:
        assert error(cc.estimate_illuminant(image, method), LIGHT) < 0.5
    except cc.EmptyImageError:
        assert method in ("gray_edge", "grayness_index")
        assert height * width < 6


@pytest.mark.parametrize(
    ("image", "description", "message"),
    [
        (np.ones((8, 8)), {}, "grayscale"),
        (np.ones((3, 8, 8)), {}, "channel_axis=-3"),
        (np.ones((0, 8, 3)), {}, "no pixels"),
        (np.ones((8, 8, 3), bool), {}, "dtype bool"),
        (np.ones((8, 8, 3), complex), {}, "dtype complex"),
        (np.ma.ones((8, 8, 3)), {}, "masked array"),
        (None, {}, "cv2.imread"),
        ("photo.jpg", {}, "photo.jpg"),
        ([[[1, 2, 3]]], {}, "white_level"),
        (PIL.Image.new("L", (8, 8)), {}, "grayscale"),
        (PIL.Image.new("CMYK", (8, 8)), {}, "CMYK"),
        (np.full((8, 8, 3), 200.0), {"encoding": "srgb"}, "white_level=255"),
        (np.ones((8, 8, 3)), {"mask": np.ones((8, 7))}, r"mask has shape \(8, 7\)"),
        (np.ones((8, 8, 3)), {"encoding": "rec709"}, "encoding='rec709'"),
        (np.ones((8, 8, 3)), {"encoding": 0}, "encoding=0"),
        (np.ones((8, 8, 3)), {"channel_order": "grb"}, "channel_order"),
        (np.ones((8, 8, 3)), {"channel_axis": 3}, "channel_axis=3"),
        (np.ones((8, 8, 3)), {"black_level": (1, 2)}, "black_level"),
        (np.ones((8, 8, 3)), {"black_level": -1}, "black_level"),
        (np.ones((8, 8, 3), np.uint8), {"black_level": 2048}, "not below"),
        (np.ones((8, 8, 3)), {"white_level": np.nan}, "white_level"),
        (np.ones((8, 8, 3)), {"on_empty": "skip"}, "on_empty"),
    ],
)
def test_bad_input_names_the_cause(image, description, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cc.estimate_illuminant(image, "gray_world", **description)


@every_method
def test_no_full_size_temporaries(method):
    image = np.tile(to_uint16(scene(300, 400)), (10, 10, 1))[:, :, ::-1]
    cc.estimate_illuminant(image[:400, :900], method)  # Compiling takes memory too.
    cc.set_num_threads(2)
    tracemalloc.start()
    try:
        cc.estimate_illuminant(image, method)
        assert tracemalloc.get_traced_memory()[1] < image.nbytes / (5 if "index" in method else 10)
    finally:
        tracemalloc.stop()
        cc.set_num_threads(None)
