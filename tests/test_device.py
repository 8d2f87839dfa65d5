"""The torch twins, against numba. Gradients route a CPU tensor to them too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scenes import FAMILY, LIGHT, error, python, scene, to_srgb, to_uint16
from torch.utils._python_dispatch import TorchDispatchMode

import colorconstancy as cc

ON_DEVICE = [*FAMILY, ("fc4", {})]
ACCELERATORS = ["mock"] if hasattr(torch, "mock") else ["cuda", "mps"]


def _present(name):
    if not getattr(torch, name).is_available():
        pytest.skip(f"there is no {name} device")
    return name


@pytest.fixture(params=["cpu", *ACCELERATORS])
def device(request):
    return _present(request.param)


@pytest.fixture(params=ACCELERATORS)
def accelerator(request):
    return _present(request.param)


def send(array, device):
    return torch.tensor(array, dtype=torch.float32, device=device, requires_grad=device == "cpu")


def awkward_batch():
    batch = np.array([scene(seed=seed) for seed in range(4)], np.float32)
    batch[0, 5:15, 5:15] = 1
    batch[1, 20:30, 8:19] = 0
    batch[2] *= 4000
    batch[2, 30:40, 30:40, 1] = 4095
    batch[3, 3, 4, 0] = np.nan
    return batch


MASKS = np.ones((4, 48, 60), bool)
MASKS[1, :9] = MASKS[2, :, 50:] = MASKS[3, 20:25, 20:25] = False


@pytest.mark.parametrize(("method", "options"), [*ON_DEVICE, ("pca", {})], ids=str)
@pytest.mark.parametrize(
    "description",
    [
        {},
        {"mask": MASKS, "black_level": (0.01, 0.02, 0), "channel_order": "bgr"},
        {"encoding": "srgb", "white_level": 4000},
    ],
    ids=["plain", "masked", "encoded"],
)
def test_estimates_match_numba(device, method, options, description):
    batch = awkward_batch()
    lights = cc.estimate_illuminant(send(batch, device), method, **options, **description)
    assert (lights.device.type, lights.dtype) == (device, torch.float32)
    expected = cc.estimate_illuminant(batch, method, **options, **description)
    assert error(lights, expected).max() < (0.05 if method == "fc4" and device != "cpu" else 0.003)


def test_a_large_default_sigma_matches_numba(device):
    image = np.float32(scene(87, 91).repeat(23, 0).repeat(23, 1))
    image[::7, ::5] = 0
    light = cc.statistical.gray_edge(send(image, device))
    assert error(light, cc.statistical.gray_edge(image)) < 0.003


@pytest.mark.parametrize("light", [LIGHT, [1, 0.6, 0.3], [1, 1, 1]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clip": False},
        {"adaptation": "cat16", "strength": 0.7, "normalization": "max"},
        {"encoding": "srgb", "white_level": 4095, "black_level": 0.01},
    ],
    ids=str,
)
def test_applying_matches_numba(device, light, options):
    batch = awkward_batch()
    batch = np.concatenate([batch, batch[..., :1]], axis=-1)
    balanced = cc.apply_white_balance(send(batch, device), light, **options)
    assert balanced.device.type == device
    expected = cc.apply_white_balance(batch, light, **options)
    scale = np.nanmax(batch, (1, 2, 3), keepdims=True)
    np.testing.assert_allclose(balanced.numpy(force=True) / scale, expected / scale, atol=1e-5)


@pytest.mark.parametrize("store", [to_srgb, to_uint16])
def test_integers_match_numba(device, store, monkeypatch):
    image = store((scene() * 2).clip(0, 1))
    expected = cc.white_balance(image, "gray_world").astype(int)
    monkeypatch.setattr("colorconstancy._image._unwrap", lambda tensor: tensor)
    balanced = cc.white_balance(torch.from_numpy(image).to(device), "gray_world")
    assert abs(balanced.numpy(force=True) - expected).max() <= 1


class HostReads(TorchDispatchMode):
    """Count the operations that would make a GPU hand values to the host."""

    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        names = ("_local_scalar_dense", "nonzero", "masked_select", "is_nonzero", "equal")
        self.count += operation.overloadpacket.__name__ in names
        return operation(*arguments, **keywords or {})


@pytest.mark.parametrize(("method", "options"), ON_DEVICE, ids=str)
def test_only_one_flag_leaves_the_device(device, method, options, monkeypatch):
    batch, masks = send(awkward_batch(), device), torch.tensor(MASKS, device=device)
    cc.white_balance(batch, method, **options)  # Loads the weights.
    for escape in ("numpy", "tolist", "cpu"):
        monkeypatch.setattr(torch.Tensor, escape, None)
    with HostReads() as reads:
        cc.white_balance(batch, method, mask=masks, **options)
    assert reads.count == 1


@pytest.mark.parametrize(("method", "options"), ON_DEVICE, ids=str)
def test_gradients_are_finite(method, options):
    batch = send(np.nan_to_num(awkward_batch()), "cpu")
    cc.white_balance(batch, method, **options).square().sum().backward()
    assert batch.grad.isfinite().all()
    assert batch.grad.any()


def test_empty_frames_on_a_device(device):
    batch = send(np.array([scene(), scene() * 0]), device)
    with pytest.raises(ValueError, match="Image 1 of the batch has no usable pixel"):
        cc.estimate_illuminant(batch, "gray_edge")
    assert error(cc.estimate_illuminant(batch, on_empty="neutral")[1], [1, 1, 1]) == 0


def test_an_array_can_use_a_device(device):
    image = scene()
    light = cc.estimate_illuminant(image, device=device)
    assert light.dtype == np.float64
    assert error(light, cc.estimate_illuminant(image)) < 0.05


def jittered(batch):
    torch.manual_seed(0)
    return cc.transforms.IlluminantJitter(channel_axis=-1)(batch)


def in_place(batch):
    return cc.white_balance(batch, out=batch)


CALLS = {
    "analyze": lambda x: [*vars(cc.fc4.analyze(x)).values()],
    "fallback": lambda x: cc.fc4.estimate(x, fallback="pca", min_confidence=1),
    "patches": lambda x: cc.fc4.estimate(
        x, weights="squeezenet", patches=2, patch_pooling="median"
    ),
    "host network": lambda x: cc.fc4.estimate(x, device="cpu"),
    "host mask": lambda x: cc.white_balance(x, mask=torch.tensor(MASKS)),
    "host light": lambda x: cc.apply_white_balance(x, torch.tensor(LIGHT), adaptation="bradford"),
    "host method": lambda x: cc.white_balance(x, "grayness_index", normalization="luminance"),
    "in place": in_place,
    "layer": lambda x: cc.nn.WhiteBalance()(x.permute(0, 3, 1, 2)),
    "jitter": jittered,
    "video": lambda x: cc.video.Balancer()(x[1]),
    "errors": lambda x: [
        measure(cc.statistical.gray_world(x), truth)
        for measure in (cc.metrics.angular_error, cc.metrics.reproduction_error)
        for truth in (LIGHT, torch.tensor(LIGHT))
    ],
    "gains": lambda x: cc.color.illuminant_to_gains(x[0, 0], normalization="luminance"),
    "curve": cc.color.linear_to_srgb,
}


@pytest.mark.parametrize("name", CALLS)
def test_calls_answer_on_the_device_as_on_the_host(accelerator, name):
    batch = np.array([scene(seed=seed) for seed in range(4)])
    results, expected = (CALLS[name](send(batch, d).detach()) for d in (accelerator, "cpu"))
    for result, value in zip(results, expected, strict=True):
        assert result.device.type == accelerator
        np.testing.assert_allclose(result.numpy(force=True), value, rtol=0.02, atol=1e-3)


def test_an_array_takes_a_light_and_a_mask_from_a_device(accelerator):
    image, light = scene(), send(LIGHT, accelerator)
    np.testing.assert_allclose(
        cc.apply_white_balance(image, light), cc.apply_white_balance(image, LIGHT), 1e-6
    )
    masked = cc.statistical.gray_world(image, mask=torch.tensor(MASKS[1], device=accelerator))
    assert error(masked, image[9:].mean((0, 1))) < 1e-5
    assert cc.metrics.summarize(light).max == pytest.approx(0.8)
    assert cc.color.illuminant_to_user_wb(light) == pytest.approx([1.6, 1, 8 / 3, 1])
    assert cc.color.illuminant_to_temperature(light) == pytest.approx(
        cc.color.illuminant_to_temperature(LIGHT), 1e-4
    )


@pytest.mark.parametrize(
    "name", ["default", "fine-tune", "squeezenet", "paper", "ffcc", "corrected_moments"]
)
def test_every_kind_of_training_runs_on_a_device(accelerator, labels, name, tmp_path):
    samples = cc.datasets.read_labels(labels)
    recipe = replace(
        cc.training.RECIPES[name], steps=3, batch_size=4, crop_size=64, pretrained=False
    )
    options = {
        "weights": "default" if name == "fine-tune" else None,
        "checkpoint": tmp_path / "run.checkpoint",
        "device": accelerator,
        "progress": False,
    }
    model, resumed = (cc.training.train(samples, recipe, **options) for _ in range(2))
    cc.fc4.save(resumed, tmp_path / "weights.safetensors")
    on_host = cc.fc4.estimate(scene(), weights=model)
    on_device = cc.fc4.estimate(
        send(scene(), accelerator), weights=tmp_path / "weights.safetensors"
    )
    assert error(on_device, on_host) < 0.05


def test_all_of_these_pass_on_a_stand_in_for_a_gpu():
    # In a process of its own, since torch would prefer it to a real one for good.
    code = f"""
        import mock_device, pytest
        raise SystemExit(pytest.main([{__file__!r}, "-qxk", "mock", "-p", "no:cacheprovider"]))"""
    python(code, PYTHONPATH=str(Path(__file__).parent))
