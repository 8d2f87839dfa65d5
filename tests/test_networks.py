"""The paper's networks and their pooling layer."""

import hashlib
import io

import numpy as np
import pytest
import torch
from scenes import error, scene
from torch.nn import functional

import colorconstancy as cc
from colorconstancy.fc4 import Model, PaperFC4, confidence_weighted_pool
from colorconstancy.fc4.networks import backbones

FIRES = {3: (64, 16, 64), 4: (128, 16, 64), 6: (128, 32, 128), 7: (256, 32, 128)}
FIRES |= {9: (256, 48, 192), 10: (384, 48, 192), 11: (384, 64, 256)}
SQUEEZENET = {"0": (64, 3, 3, 3)}
for number, (inputs, squeezed, expanded) in FIRES.items():
    SQUEEZENET[f"{number}.squeeze"] = (squeezed, inputs, 1, 1)
    SQUEEZENET[f"{number}.expand1x1"] = (expanded, squeezed, 1, 1)
    SQUEEZENET[f"{number}.expand3x3"] = (expanded, squeezed, 3, 3)
ALEXNET = {"0": (64, 3, 11, 11), "3": (192, 64, 5, 5), "6": (384, 192, 3, 3)}
ALEXNET |= {"8": (256, 384, 3, 3), "10": (256, 256, 3, 3)}


def random_state(prefix, shapes):
    torch.manual_seed(0)
    state = {}
    for name, shape in shapes.items():
        state[f"{prefix}.{name}.weight"] = torch.randn(shape) * (2 / np.prod(shape[1:])) ** 0.5
        state[f"{prefix}.{name}.bias"] = torch.rand(shape[0])
    return state


def test_gradients_match_equations_5_and_6():
    torch.manual_seed(0)
    local = functional.normalize(torch.rand(1, 3, 4, 5).double(), dim=1).requires_grad_()
    confidence = torch.rand(1, 1, 4, 5).double().requires_grad_()
    truth = functional.normalize(torch.rand(3).double(), dim=0)
    cc.metrics.angular_error(confidence_weighted_pool(local, confidence), truth).backward()

    total = (local * confidence).sum((0, 2, 3)).detach()
    cosine = total @ truth / total.norm()
    slope = torch.rad2deg((cosine * total / total.norm() - truth) / (1 - cosine**2).sqrt())
    slope = slope.view(1, 3, 1, 1) / total.norm()
    torch.testing.assert_close(local.grad, confidence.detach() * slope)
    torch.testing.assert_close(confidence.grad, (slope * local.detach()).sum(1, keepdim=True))


def test_squeezenet_has_the_papers_size_and_map():
    network = PaperFC4().eval()
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(1.705e6, abs=1e3)
    assert network(torch.rand(1, 3, 512, 512)).confidence_map.shape == (1, 1, 15, 15)


@pytest.mark.parametrize("backbone", ["squeezenet", "alexnet"])
@pytest.mark.parametrize("confidence", ["explicit", "implicit"])
@pytest.mark.parametrize("pooling", ["weighted", "average", "fc"])
def test_variants_pool_as_named_and_survive_saving(backbone, confidence, pooling, tmp_path):
    torch.manual_seed(0)
    network = PaperFC4(backbone, confidence, pooling, 128 if pooling == "fc" else None).eval()
    light, _, local, weight = network(torch.rand(1, 3, 128, 128))[:4]
    merged = {"weighted": (local * weight).sum((2, 3)), "average": local.mean((2, 3))}
    assert (error(light, merged.get(pooling, local.mean((2, 3)))) < 1e-3) == (pooling != "fc")
    cc.fc4.save(model := Model(network, 128), tmp_path / "w")
    lights = [cc.estimate_illuminant(scene(), weights=w) for w in (model, tmp_path / "w")]
    assert error(*lights) < 1e-3


@pytest.mark.parametrize(("name", "shapes"), [("squeezenet", SQUEEZENET), ("alexnet", ALEXNET)])
def test_imagenet_loader_on_a_file_of_the_same_keys(name, shapes, server, cache, monkeypatch):
    state = random_state("features", shapes) | {"classifier.1.bias": torch.zeros(1000)}
    torch.save(state, content := io.BytesIO())
    server.files["/net.pth"] = content.getvalue()
    digest = hashlib.sha256(content.getvalue()).hexdigest()
    monkeypatch.setitem(backbones.IMAGENET, name, f"{server.url}/net.pth#sha256={digest}")
    backbone = PaperFC4(name).backbone
    backbones.load_imagenet(backbone, name)
    loaded = {f"features.{key}": value for key, value in backbone.state_dict().items()}
    torch.testing.assert_close(loaded, {k: v for k, v in state.items() if "features" in k})


def test_a_checkpoint_that_torch_cannot_read_safely_is_refused(tmp_path):
    torch.save({"x": torch.ones(1)}, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(ValueError, match=r"old\.pth .* before 1\.6.* save it again"):
        cc.fc4.load(tmp_path / "old.pth")


def test_checkpoint_of_the_pytorch_port(tmp_path):
    state = random_state("backbone", SQUEEZENET)
    state |= random_state("final_convs", {"1": (64, 512, 6, 6), "4": (4, 64, 1, 1)})
    state["final_convs.4.bias"] += 20
    torch.save(state, tmp_path / "model.pth")

    def conv(x, name, **options):
        return functional.conv2d(
            x, state[f"{name}.weight"], state[f"{name}.bias"], **options
        ).relu()

    image = scene(128, 160)
    x = functional.avg_pool2d(torch.tensor(image).permute(2, 0, 1)[None].float(), 2)
    x = conv((x / x.max()) ** (1 / 2.2), "backbone.0", stride=2)
    for number in FIRES:
        x = functional.max_pool2d(x, 3, 2, ceil_mode=True) if number in (3, 6, 9) else x
        x = conv(x, f"backbone.{number}.squeeze")
        halves = [conv(x, f"backbone.{number}.expand{n}x{n}", padding=n // 2) for n in (1, 3)]
        x = torch.cat(halves, 1)
    x = conv(conv(functional.max_pool2d(x, 2, 1), "final_convs.1", padding=3), "final_convs.4")
    expected = (functional.normalize(x[:, :3], dim=1) * x[:, 3:]).sum((0, 2, 3))
    assert error(cc.estimate_illuminant(image, weights=tmp_path / "model.pth"), expected) < 0.01


def test_original_resized_and_patches():
    torch.manual_seed(0)
    network, image = PaperFC4().eval(), scene(96, 96)
    original = network(torch.tensor(image).permute(2, 0, 1)[None].float()).illuminant[0].detach()

    def estimate(pixels=image, **view):
        return cc.estimate_illuminant(pixels, weights=Model(network, 64), **view)

    assert error(estimate(scale=1), original) < 1e-3
    assert error(estimate(size=96), original) < 1e-3
    corners = np.random.default_rng(0).integers([33, 33], size=(5, 2))
    each = [estimate(image[y : y + 64, x : x + 64]) for y, x in corners]
    for pooling in np.mean, np.median:
        merged = estimate(scale=1, patches=5, patch_pooling=pooling.__name__)
        assert error(merged, pooling(each, axis=0)) < 1e-3


@pytest.mark.parametrize(
    "view", [{"size": 64, "scale": 1}, {"scale": 2}, {"patches": 0}, {"size": 10**6}]
)
def test_bad_views(view):
    with pytest.raises(ValueError, match=next(iter(view))):
        cc.estimate_illuminant(scene(), **view)


@pytest.mark.timm
def test_timm_backbone_from_imagenet(labels, tmp_path):
    import timm

    name = "mobilenetv3_small_100.lamb_in1k"
    recipe = cc.training.Recipe(f"timm/{name}", pretrained=True, steps=2, learning_rate=1e-5)
    model = cc.training.train(cc.datasets.read_labels(labels), recipe, progress=False)
    imagenet = timm.create_model(name, pretrained=True).conv_stem.weight
    torch.testing.assert_close(
        model.network.backbone.model.conv_stem.weight, imagenet, atol=1e-3, rtol=0
    )
    cc.fc4.save(model, tmp_path / "w")
    assert (
        error(*(cc.estimate_illuminant(scene(), weights=w) for w in (model, tmp_path / "w"))) < 0.01
    )
