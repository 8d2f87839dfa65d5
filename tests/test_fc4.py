"""The default weights, through the public calls."""

import numpy as np
import pytest
import skimage.data
import torch
from scenes import error, scene, to_srgb, to_uint16

import colorconstancy as cc


@pytest.mark.parametrize("weights", cc.fc4.available_weights())
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (2, 3), (63, 65), (700, 5)])
def test_any_size(weights, shape):
    light = cc.estimate_illuminant(scene(*shape), weights=weights)
    assert light.min() > 0
    assert np.linalg.norm(light) == pytest.approx(1)


@pytest.mark.parametrize("order", ["rgb", "bgr"])
def test_analysis_pools_to_the_estimate(order):
    images = np.stack([to_srgb(scene(seed=seed)) for seed in range(2)])
    result = cc.fc4.analyze(images, channel_order=order)
    pooled = (result.confidence_map[..., None] * result.local_illuminants).sum((1, 2))
    assert (result.illuminant == cc.estimate_illuminant(images, channel_order=order)).all()
    assert error(pooled, result.illuminant).max() < 1e-3
    assert result.confidence.shape == result.radius.shape == (2,)


def test_nothing_to_go_on_has_no_confidence():
    result = cc.fc4.analyze(torch.zeros(8, 8, 3), on_empty="neutral")
    assert (result.confidence, result.radius, result.confidence_map.max()) == (0, 90, 0)


@pytest.mark.parametrize("wrap", [np.asarray, lambda x: torch.tensor(x, requires_grad=True)])
def test_fallback_answers_only_below_the_threshold(wrap):
    images = np.stack([scene(seed=seed) for seed in range(2)])
    result = cc.fc4.analyze(images)
    options = {"fallback": "Grey-Edge", "min_confidence": result.confidence.mean()}
    lights = cc.estimate_illuminant(wrap(images), **options)
    expected = result.illuminant.copy()
    unsure = result.confidence.argmin()
    expected[unsure] = cc.estimate_illuminant(images[unsure], "gray_edge")
    assert error(lights, expected).max() < 0.01


@pytest.mark.parametrize("options", [{"device": "cuda:99"}, {"device": "tpu"}, {"fallback": "fc4"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        cc.estimate_illuminant(scene(), **options)


def test_a_frame_of_one_strong_colour_keeps_it():
    assert error(cc.estimate_illuminant(skimage.data.retina()), [1, 1, 1]) < 5


def test_real_frames_at_another_resolution(data):
    samples = cc.datasets.read_labels(data / "linear-384")
    network, plain = cc.training.evaluate(samples, ["fc4", "gray_world"])
    assert network.summary.median < min(2.5, plain.summary.median)


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        lambda x: x[1:, 1:],
        lambda x: x // 16,
        lambda x: x[::2, ::2] / 2 + x[1::2, 1::2] / 2,
    ],
    ids=["turn", "shift", "exposure", "half"],
)
def test_stable_on_real_frames(data, change):
    frames = [sample.load()[0] for sample in cc.datasets.read_labels(data / "linear-384")]
    moves = [error(cc.estimate_illuminant(x), cc.estimate_illuminant(change(x))) for x in frames]
    assert np.mean(moves) < 0.5


@pytest.mark.parametrize("lamp", [np.s_[100:140, 50:90], np.s_[200:500], np.s_[1::7, 1::7]])
def test_a_large_frames_clip_level_is_found_wherever_it_shows(lamp):
    frame = to_uint16(scene(600, 700), 1000)
    frame[lamp] = frame[-2:, -2:] = 4095
    expected = cc.estimate_illuminant(frame, white_level=4095)
    assert error(cc.estimate_illuminant(frame), expected) < 1e-4
