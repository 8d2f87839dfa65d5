"""Video, OpenCV's interface, transforms, the layer, and dask."""

import pickle

import cv2
import dask.array as da
import numpy as np
import pytest
import torch
from distributed import Client
from PIL import Image
from scenes import LIGHT, error, gray_scene, scene, to_srgb, to_uint16
from skimage.data import astronaut, coffee
from torch.utils.data import DataLoader

import colorconstancy as cc


def pan(picture, light, count=30):
    rng, lit = np.random.default_rng(0), cc.apply_white_balance(picture, 1 / np.array(light))
    for step in range(count):
        frame = lit[50:290, 3 * step : 3 * step + 320]
        yield (frame + rng.normal(0, 4, frame.shape)).clip(0, 255).astype("u1")


def follow(balancer, frames):
    states = [(balancer(frame), balancer.illuminant, balancer.cut)[1:] for frame in frames]
    return np.array([light for light, _ in states]), [n for n, (_, cut) in enumerate(states) if cut]


@pytest.mark.parametrize("method", ["fc4", "white_patch"])
def test_video_is_steady_and_resets_at_a_cut(method):
    frames = [*pan(astronaut(), [1.3, 1, 0.6]), *pan(coffee(), [0.6, 1, 1.5])]
    lights, cuts = follow(cc.video.Balancer(method), frames)
    alone = cc.estimate_illuminant(np.stack(frames), method)
    steps, jitter = (np.delete(error(each[1:], each[:-1]), 29) for each in (lights, alone))
    assert cuts == [0, 30]
    assert error(lights[30], alone[30]) < 0.01
    assert steps.mean() < jitter.mean() / 2


def test_video_follows_a_slow_change_and_sees_a_sudden_one():
    ramp = [LIGHT * [1 + n / 200, 1, 1] for n in range(60)]
    lights = [*ramp, *ramp[-1:] * 90, LIGHT[::-1]]
    frames = [gray_scene() / LIGHT * light for light in lights]
    found, cuts = follow(cc.video.Balancer("gray_world"), frames)
    assert cuts == [0, 150]
    assert error(found[-2:], lights[-2:]).max() < 0.1


@pytest.mark.parametrize("blank", [0, 255])
def test_video_keeps_its_estimate_through_blank_frames(blank):
    balancer, frame = cc.video.Balancer(interval=1), to_srgb(scene())
    empty = np.full_like(frame, blank)
    assert (balancer(empty) == empty).all()
    lights, _ = follow(balancer, [frame, empty, empty])
    assert error(lights, cc.estimate_illuminant(frame)).max() < 1e-6


def test_video_weighs_by_confidence(monkeypatch):
    answers = iter([(np.ones(3), 0.5), (LIGHT, 0.01)])
    monkeypatch.setattr(cc.video, "estimate_with_confidence", lambda *_, **__: next(answers))
    lights, _ = follow(cc.video.Balancer(interval=1), [scene()] * 2)
    assert error(*lights) < 0.02


def test_stand_in_agrees_with_opencv_on_linear_data():
    bgr = to_uint16(scene()[..., ::-1] * 0.5)
    bgr[:20] = 900, 900, 30000
    results = []
    for module in cv2.xphoto, cc.xphoto:
        balancer = module.createGrayworldWB()
        balancer.setSaturationThreshold(0.95)
        results.append(balancer.balanceWhite(bgr)[20:].mean((0, 1)))
    assert error(*results) < 0.2


@pytest.mark.parametrize("method", cc.available_methods())
def test_stand_in_for_any_method(method):
    rgb, balancer = to_srgb(scene()), cc.xphoto.WhiteBalancer(method)
    result = balancer.balanceWhite(rgb[..., ::-1], target := np.empty_like(rgb))
    assert result is target or np.shares_memory(result, target)
    assert abs(result[..., ::-1] - cc.white_balance(rgb, method).astype(int)).max() <= 1
    assert not balancer.balanceWhite(np.zeros_like(rgb)).any()


def test_transform_takes_each_container_in_its_own_layout():
    rgb, transform = to_srgb(scene()), pickle.loads(pickle.dumps(cc.transforms.WhiteBalance()))
    expected = cc.white_balance(rgb)
    assert (np.asarray(transform(Image.fromarray(rgb))) == expected).all()
    assert (
        transform(torch.tensor(rgb).permute(2, 0, 1)).permute(1, 2, 0).numpy() == expected
    ).all()
    assert not transform(torch.zeros(3, 8, 8)).any()


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*torch.multiprocessing.get_all_start_methods()})
)
def test_transform_in_dataloader_workers(start):
    images = torch.tensor(np.stack([to_srgb(scene(400, 500, seed)) for seed in range(2)]))
    images, transform = images.permute(0, 3, 1, 2), cc.transforms.WhiteBalance()
    expected = transform(images)  # The parent's threads now exist.
    options = {"num_workers": 1, "multiprocessing_context": start, "timeout": 120}
    loader = DataLoader(images, None, collate_fn=transform, **options)
    assert (torch.stack([*loader]).int() - expected).abs().max() <= 1


def test_jitter_has_its_stated_spread_and_follows_the_seed():
    grays, jitter = torch.full((2000, 3, 1, 1), 0.1), cc.transforms.IlluminantJitter(0.3, 0.1)
    torch.manual_seed(0)
    red, green, blue = (first := jitter(grays)).log().flatten(1).T
    assert (red - blue).std() == pytest.approx(0.3, rel=0.06)
    assert (green - (red + blue) / 2).std() == pytest.approx(0.1, rel=0.06)
    torch.manual_seed(0)
    assert torch.equal(jitter(grays), first)


@pytest.mark.parametrize("method", ["gray_world", "shades_of_gray", "gray_edge"])
def test_layer_gradients_match_finite_differences(method):
    images = torch.tensor(scene(8, 8) / 4).permute(2, 0, 1)[None].requires_grad_()
    assert torch.autograd.gradcheck(
        cc.nn.WhiteBalance(method), images, eps=1e-4, atol=2e-3, fast_mode=True
    )


def test_default_layer_trains_what_precedes_it():
    images = torch.tensor(np.stack([scene(), 0 * scene()])).float().permute(0, 3, 1, 2)
    gains, layer = torch.ones(3, 1, 1, requires_grad=True), cc.nn.WhiteBalance()
    balanced = layer(images * gains)
    balanced.sum().backward()
    torch.testing.assert_close(balanced, layer(images), atol=1e-4, rtol=0)
    assert gains.grad.isfinite().all()
    more, less = (
        layer(images * torch.tensor([r, 1, 1]).view(3, 1, 1)).double().sum()
        for r in (1.0001, 0.9999)
    )
    assert gains.grad[0].item() == pytest.approx(float(more - less) / 2e-4, rel=0.1, abs=10)


def test_dask_stack_on_a_local_cluster():
    stack = np.stack([to_srgb(scene(seed=seed)) for seed in range(4)])
    lazy = cc.white_balance(da.from_array(stack, chunks=(1, -1, -1, -1)))
    assert isinstance(lazy, da.Array)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        assert abs(lazy.compute() - cc.white_balance(stack).astype(int)).max() <= 1
