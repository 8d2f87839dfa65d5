import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scenes import FAMILY, LIGHT, STATISTICAL, error, gray_scene, scene, to_srgb, to_uint16
from scipy import ndimage

import colorconstancy as cc
from colorconstancy._frame import Frame

CASES = [
    *FAMILY,
    ("white_patch", {"percentile": 50}),
    ("white_patch", {"percentile": 0}),
    ("shades_of_gray", {"p": 13}),
    ("shades_of_gray", {"p": 200}),
    ("general_gray_world", {"p": 9, "sigma": 9}),
    ("gray_edge", {"p": 1, "sigma": 6}),
    ("gray_edge", {"p": np.inf, "sigma": 0.6}),
    ("gray_edge", {"order": 2, "p": 40.5, "sigma": 1}),
    ("bright_pixels", {}),
    ("pca", {}),
    ("pca", {"percent": 20}),
    ("grayness_index", {}),
    ("grayness_index", {"percent": 2}),
]


@pytest.mark.parametrize(("method", "options"), CASES, ids=str)
@pytest.mark.parametrize("shape", [(47, 61), (331, 803)], ids=["one tile", "many tiles"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
def test_agrees_with_reference(method, options, shape, dtype):
    linear = scene(*shape)
    if dtype == "uint8":
        image = to_srgb(linear)
        linear = cc.color.srgb_to_linear(image / 255)
    else:
        image = to_uint16(linear) if dtype == "uint16" else linear.astype(dtype)
        linear = image.astype(float)
    expected = getattr(reference, method)(linear, **options)
    # Where pixels tie at a cut, the reference picks some at random.
    tolerance = 0.05 if method in ("bright_pixels", "pca") and "int" in dtype else 5e-4
    assert error(cc.estimate_illuminant(image, method, **options), expected) < tolerance


@pytest.mark.parametrize("method", STATISTICAL)
def test_gray_scene_gives_its_light(method):
    assert error(cc.estimate_illuminant(gray_scene(), method), LIGHT) < 1e-4


@pytest.mark.parametrize(("method", "options"), FAMILY, ids=str)
@given(gains=st.tuples(*[st.floats(0.2, 5)] * 3))
def test_family_follows_a_relighting(method, options, gains):
    image = scene(20, 24)
    before = cc.estimate_illuminant(image, method, **options)
    assert error(cc.estimate_illuminant(image * gains, method, **options), before * gains) < 1e-4


def test_derivatives_of_polynomials():
    y, x = np.mgrid[:200, :200].astype(float)
    ramps = np.dstack([3 * x, 4 * y, 3 * x + 4 * y]) + 1
    assert error(cc.statistical.gray_edge(ramps, sigma=0.4), [3, 4, 5]) < 1e-6
    bowls = np.dstack([x * x / 2, 3 * y * y / 2, x * y]) + 1
    assert error(cc.statistical.gray_edge(bowls, order=2, sigma=0.4), [1, 3, 2]) < 1e-6


def test_default_sigma_is_a_thousandth_of_the_shorter_side():
    for side, sigma in [(64, 1), (1500, 1.5)]:
        image = np.random.default_rng(0).integers(1, 60000, (side, side + 9, 3), np.uint16)
        assert (
            cc.statistical.gray_edge(image) == cc.statistical.gray_edge(image, sigma=sigma)
        ).all()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("shape", [(2001, 2303), (3302, 3001)], ids=str)
def test_cells_do_part_of_a_large_default_sigma(shape, order):
    image = to_uint16(ndimage.zoom(scene(200, 200), (*np.divide(shape, 200), 1), order=0))
    cell, sigma = min(shape) // 1000, min(shape) / 1000
    rows, columns = (side // cell for side in shape)
    cells = image[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell, 3)
    rest = np.sqrt(sigma**2 - np.arange(cell).var()) / cell
    light = cc.statistical.gray_edge(image, order=order, white_level=65536)
    assert error(light, reference.gray_edge(cells.mean((1, 3)), order, 1, rest)) < 5e-4
    exact = cc.statistical.gray_edge(image, order=order, sigma=sigma, white_level=65536)
    assert error(light, exact) < 0.05


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cells_make_no_edges_of_holes(dtype):
    mask = np.random.default_rng(0).random((3000, 3000)) < 0.7
    flat = np.broadcast_to(np.array([0.7, 0.9, 0.3], dtype), (3000, 3000, 3))
    with pytest.raises(ValueError, match="no edge"):
        cc.statistical.gray_edge(flat, mask=mask)


def test_totals_do_not_overflow_at_24_megapixels():
    for colour, dtype in [((150, 200, 170), np.uint8), ((50000, 65000, 60000), np.uint16)]:
        image = np.full((4000, 6000, 3), colour, dtype)
        assert error(cc.statistical.gray_world(image, encoding="linear"), colour) < 1e-9
        assert np.ptp(cc.white_balance(image, "gray_world")[::100, ::100]) == 0


def test_ties_at_a_cut_share_it_equally():
    image = np.full((10, 10, 3), 10.0)
    image[0, ::2], image[9, 1::2] = (60, 20, 20), (20, 20, 60)
    assert error(cc.statistical.bright_pixels(image), [2, 1, 2]) < 1e-6


@pytest.mark.parametrize("method", ["gray_edge", "grayness_index"])
def test_edge_methods_refuse_a_flat_image(method):
    with pytest.raises(ValueError, match="no edge"):
        cc.estimate_illuminant(np.full((40, 40, 3), LIGHT), method)


def test_scattered_holes_leave_edges_to_work_with():
    mask = np.random.default_rng(0).random((48, 60)) < 0.7
    for order in (1, 2):
        light = cc.statistical.gray_edge(gray_scene(), order=order, sigma=4, mask=mask)
        assert error(light, LIGHT) < 1e-6


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("shades_of_gray", {"p": 0}),
        ("shades_of_gray", {"p": np.nan}),
        ("shades_of_gray", {"p": "6"}),
        ("gray_edge", {"order": 3}),
        ("gray_edge", {"sigma": -1}),
        ("gray_edge", {"sigma": 1e9}),
        ("white_patch", {"percentile": 101}),
        ("pca", {"percent": 60}),
    ],
)
def test_bad_option_is_named(method, option):
    with pytest.raises((ValueError, TypeError), match=f"^{next(iter(option))}="):
        cc.estimate_illuminant(scene(), method, **option)


@pytest.mark.parametrize(("dataset", "published"), [("gehler-shi", 4.74), ("cube-plus", 3.57)])
def test_gray_world_on_real_thumbnails(data, dataset, published):
    samples = cc.datasets.read_labels(data / "thumbnails" / dataset / "labels.csv")
    lights = cc.statistical.gray_world(np.stack([s.load()[0] for s in samples]), white_level=np.inf)
    assert error(lights, [s.illuminant for s in samples]).mean() == pytest.approx(
        published, abs=0.01
    )


@pytest.mark.parametrize("method", ["white_patch", "bright_pixels", "pca"])
@pytest.mark.parametrize("decoy", [0.001, 0.99])
def test_ranks_are_exact_when_the_sample_misleads(method, decoy, monkeypatch):
    pick = Frame.pick

    def misleading(frame, rows, columns):
        sample = pick(frame, rows, columns)
        sample.pixels[:] = decoy
        return sample

    monkeypatch.setattr(Frame, "pick", misleading)
    image = scene(200, 300)
    assert error(cc.estimate_illuminant(image, method), getattr(reference, method)(image)) < 1e-6


@given(
    seed=st.integers(0, 999),
    levels=st.sampled_from([2, 5, 60000]),
    percentile=st.sampled_from([0, 0.01, 30, 50, 99, 99.999]),
    kept=st.sampled_from([0.001, 0.5, 1]),
)
def test_percentiles_among_ties_and_holes(seed, levels, percentile, kept):
    rng = np.random.default_rng(seed)
    image = rng.integers(1, levels + 1, (150, 200, 3), np.uint16)
    mask = rng.random((150, 200)) < kept
    light = cc.statistical.white_patch(image, percentile=percentile, mask=mask, white_level=np.inf)
    assert error(light, np.percentile(image[mask], percentile, axis=0)) < 1e-6
