import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scenes import error, labelled_folder, python, scene, to_srgb
from scipy.spatial.distance import cdist
from scipy.special import softmax

import colorconstancy as cc
from colorconstancy.datasets import read_labels
from colorconstancy.fc4.networks.lights import KnownLights
from colorconstancy.training import RECIPES, Recipe, descent, evaluate, train
from colorconstancy.training.augment import crop
from colorconstancy.training.batches import draw, with_second_views
from colorconstancy.training.muon import orthogonalize
from colorconstancy.training.store import ImageStore

TINY = Recipe(steps=6, batch_size=4, crop_size=16)
TINY_FLAGS = "--steps", "6", "--set", "batch_size=4", "--set", "crop_size=16"


@pytest.fixture(scope="module")
def samples(labels):
    return read_labels(labels)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return read_labels(labelled_folder(tmp_path_factory.mktemp("other"), 9, seed=1))


def same(first, second):
    pairs = zip(*(model.network.state_dict().values() for model in (first, second)), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def mean_error(samples, method, **options):
    return evaluate(samples, method, progress=False, **options)[0].summary.mean


@pytest.mark.parametrize(
    ("method", "recipe"),
    [
        ("fc4", replace(TINY, steps=120, batch_size=8, crop_size=32, photo_share=0)),
        ("ffcc", "ffcc"),
        ("corrected_moments", "corrected_moments"),
    ],
)
def test_learns_what_gray_world_cannot(samples, unseen, method, recipe, tmp_path):
    cc.fc4.save(train(samples, recipe, progress=False), tmp_path / "w")
    assert mean_error(unseen, method, weights=tmp_path / "w") < mean_error(unseen, "gray_world") / 2


def test_fine_tuning_helps_and_leaves_its_start_alone(samples, unseen):
    start, recipe = cc.fc4.load(), replace(RECIPES["fine-tune"], steps=60, batch_size=8)
    tuned = train(samples, recipe, weights=start, progress=False)
    assert mean_error(unseen, "fc4", weights=tuned) < 0.8 * mean_error(unseen, "fc4")
    assert same(start, cc.fc4.load())
    assert tuned.training["start"]["datasets"] == start.training["datasets"]


@pytest.mark.parametrize("keep", [True, False])
def test_batch_statistics_are_kept_if_asked(samples, keep):
    tuned = train(samples, replace(TINY, keep_statistics=keep), weights="default", progress=False)
    before, after = cc.fc4.load().network.state_dict(), tuned.network.state_dict()
    moved = {name.split(".")[-1] for name in before if not torch.equal(before[name], after[name])}
    assert "weight" in moved
    assert ("running_mean" in moved) != keep


@pytest.mark.parametrize("method", ["ffcc", "corrected_moments"])
def test_baselines_need_their_own_weights(method):
    for options in {}, {"weights": "default"}:
        with pytest.raises(ValueError, match=method):
            cc.estimate_illuminant(np.ones((4, 4, 3)), method, **options)


@pytest.mark.parametrize(("wide", "size"), [(True, 240_000), (False, 90_000)])
def test_a_network_keeps_its_width_when_saved_and_fine_tuned(samples, wide, size, tmp_path):
    first = train(samples, replace(TINY, wide=wide), progress=False)
    cc.fc4.save(first, tmp_path / "first")
    assert same(first, cc.fc4.load(tmp_path / "first"))
    tuned = train(samples, replace(TINY, wide=not wide), weights=tmp_path / "first", progress=False)
    for model in first, tuned:
        assert round(sum(p.numel() for p in model.network.parameters()), -4) == size


def test_seeded(samples):
    first, again, other = (train(samples, replace(TINY, seed=s), progress=False) for s in (0, 0, 1))
    assert same(first, again)
    assert not same(first, other)


@pytest.mark.parametrize(
    "recipe",
    [TINY, replace(RECIPES["paper"], pretrained=False, steps=5, batch_size=2, crop_size=48)],
    ids=["default", "paper"],
)
@pytest.mark.parametrize("killed_at", [1, 4])
def test_resumes_to_the_same_result(samples, recipe, killed_at, tmp_path, monkeypatch):
    whole, calls = train(samples, recipe, progress=False), []

    def dying(*arguments):
        if len(calls) == killed_at:
            calls.append("killed")
            raise KeyboardInterrupt
        calls.append("drawn")
        return draw(*arguments)

    monkeypatch.setattr(descent, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(descent, "draw", dying)
    with pytest.raises(KeyboardInterrupt):
        train(samples, recipe, checkpoint=tmp_path / "run", progress=False)
    resumed = train(samples, recipe, checkpoint=tmp_path / "run", progress=False)
    assert same(whole, resumed)
    assert resumed.training == whole.training
    assert calls.count("drawn") == recipe.steps


def test_checkpoint_of_another_run_is_refused_and_kept(samples, tmp_path):
    train(samples, TINY, checkpoint=tmp_path / "run", progress=False)
    content = (tmp_path / "run").read_bytes()
    for data, recipe, cause in (
        (samples[1:], TINY, "data"),
        (samples, replace(TINY, seed=1), "seed"),
        (samples, replace(TINY, wide=not TINY.wide), "wide"),
    ):
        with pytest.raises(ValueError, match=f"differs in '{cause}'"):
            train(data, recipe, checkpoint=tmp_path / "run", progress=False)
    assert (tmp_path / "run").read_bytes() == content


@pytest.mark.parametrize("change", ["mask", "black_level", "white_level"])
def test_a_photos_mask_and_levels_identify_a_run(tmp_path, change):
    photo, mask = tmp_path / "photo.png", tmp_path / "mask.png"
    Image.fromarray(to_srgb(scene())).save(photo)
    Image.fromarray(scene()[..., 0] > np.median(scene()[..., 0])).save(mask)
    sample, options = cc.datasets.Sample(photo, (0.5, 0.8, 0.3)), {"checkpoint": tmp_path / "run"}
    train([sample], TINY, **options)
    changed = replace(
        sample, **{change: {"mask": mask, "black_level": 5, "white_level": 250}[change]}
    )
    with pytest.raises(ValueError, match="differs in 'masks or levels'"):
        train([changed], TINY, **options)


def test_known_lights_score_as_their_density():
    network, rng = cc.fc4.CascadeFC4(), np.random.default_rng(0)
    chroma = rng.normal([-0.6, -0.4], 0.1, (50, 2))
    network.remember(torch.tensor(np.exp(np.insert(chroma, 1, 0, axis=1))))
    grid = np.mgrid[-2:0:9j, -0.7:0.1:9j]
    squares = cdist(grid.reshape(2, -1).T, chroma, "sqeuclidean")
    density = np.exp(-squares / 0.0018).mean(1) + 0.02 * np.exp(-squares / 0.0288).mean(1)
    scores = network.known(torch.tensor(grid, dtype=torch.float32)[None], torch.ones(1, 48))
    assert scores.flatten().numpy() == pytest.approx(np.log(density + 1e-4) / 2, abs=1e-4)


def test_known_lights_count_by_the_likeness_of_their_scenes():
    known, rng = KnownLights(20, 6), np.random.default_rng(0)
    chroma, scenes, new = rng.normal(0, 0.1, (20, 2)), rng.random((20, 6)), rng.random((2, 6))
    known.chroma[:], known.scenes[:] = torch.tensor(chroma.T), torch.tensor(scenes)
    standard = ((s - scenes.mean(0)) / (scenes.std(0) + 1e-3) for s in (new, scenes))
    shares = softmax(5 * (1 - cdist(*standard, "cosine")), axis=1)
    grid = np.mgrid[-0.3:0.3:9j, -0.2:0.4:9j]
    squares = cdist(chroma, grid.reshape(2, -1).T, "sqeuclidean")
    density = shares @ (np.exp(-squares / 0.0018) + 0.02 * np.exp(-squares / 0.0288))
    scores = known(torch.tensor(np.stack([grid, grid])).float(), torch.tensor(new).float())
    assert scores.flatten(1).numpy() == pytest.approx(np.log(density + 1e-4) / 2, abs=1e-4)


def test_a_scene_leans_toward_its_own_remembered_light(unseen):
    frames = np.stack([unseen[0].load()[0], unseen[1].load()[0]])
    warmer = cc.estimate_illuminant(frames).mean(0) * [[1.05, 1, 0.95], [0.95, 1, 1.05]]
    recipe = replace(RECIPES["fine-tune"], steps=1, batch_size=4, learning_rate=1e-9)
    warmth = []
    for lights in warmer, warmer[::-1]:
        pair = [replace(s, illuminant=tuple(x)) for s, x in zip(unseen, lights, strict=False)]
        estimates = cc.estimate_illuminant(frames, weights=train(pair, recipe, weights="default"))
        warmth.append(estimates[:, 0] / estimates[:, 2])
    assert np.sign(np.subtract(*warmth)).tolist() == [1, -1]


def test_fine_tuning_on_photos_alone_remembers_nothing(tmp_path):
    Image.fromarray(to_srgb(scene())).save(photo := tmp_path / "photo.png")
    recipe = replace(RECIPES["fine-tune"], steps=1, batch_size=4)
    model = train([cc.datasets.Sample(photo, (0.5, 0.8, 0.3))], recipe, weights="default")
    assert model.network.known is None


def test_fine_tuning_remembers_its_lights_for_raw_frames(samples, unseen, tmp_path):
    alike = [replace(s, illuminant=unseen[0].illuminant) for s in samples]
    recipe = replace(RECIPES["fine-tune"], steps=1, batch_size=4, learning_rate=1e-9)
    plain = train(alike, replace(recipe, remember_lights=False), weights="default")
    cc.fc4.save(train(alike, recipe, weights="default"), path := tmp_path / "w")
    frame, photo = unseen[0].load()[0], to_srgb(scene())
    before, after = (cc.estimate_illuminant(frame, weights=w) for w in (plain, path))
    assert error(after, unseen[0].illuminant) < 0.8 * error(before, unseen[0].illuminant)
    assert error(*(cc.estimate_illuminant(photo, weights=w) for w in (plain, path))) < 1e-3
    # Tuning again starts without them, and keeps a bounded number.
    again = train(samples[:3], recipe, weights=path)
    assert again.network.known.chroma.shape == (2, 3)
    again.network.remember(torch.ones(3000, 3), torch.rand(3000, 3, 2, 2).split(1000))
    assert again.network.known.chroma.shape == (2, 1000)
    assert again.network.known.scenes.shape == (1000, 96)


def test_second_views_follow_their_images():
    torch.manual_seed(0)
    images, lights = torch.rand(8, 3, 1, 1).expand(-1, -1, 16, 16) + 0.1, torch.rand(8, 3)
    batch = images, lights, torch.arange(8) > 3
    more, labels, flags, repeated = with_second_views(*batch, Recipe())
    assert repeated.tolist() == [0, 6]
    assert error(more[8:].mean((2, 3)), images[repeated, :, 0, 0]).max() < 0.3
    assert torch.equal(labels[8:], lights[repeated])
    assert flags[8:].tolist() == [False, True]
    assert torch.equal(with_second_views(*batch, RECIPES["paper"])[0], images)


def test_paper_recipe_is_section_4_1():
    paper, alexnet = RECIPES["paper"], RECIPES["paper-alexnet"]
    assert (paper.optimizer, paper.batch_size, paper.weight_decay) == ("adam", 16, 5e-5)
    assert (paper.learning_rate, alexnet.learning_rate, paper.pretrained) == (3e-4, 1e-4, True)
    assert (paper.crop_size, paper.smallest_crop, paper.relighting) == (512, 0.1, 0.4)


def test_paper_crops_are_square_and_turn_up_to_30_degrees():
    torch.manual_seed(0)
    y, x = torch.meshgrid(torch.arange(100.0), torch.arange(300.0), indexing="ij")
    crops = crop(torch.stack([x, y, x]).expand(300, -1, -1, -1), 8, 0.1, as_paper=True)[:, :2]
    across, down = crops[..., 3, 4] - crops[..., 3, 3], crops[..., 4, 3] - crops[..., 3, 3]
    torch.testing.assert_close(across.norm(dim=1), down.norm(dim=1), atol=1e-3, rtol=0)
    assert 9.9 < 8 * down.norm(dim=1).min() < 12
    assert 90 < 8 * down.norm(dim=1).max() < 100.1
    assert 28 < torch.atan2(*down.T).rad2deg().abs().max() < 30.1


@pytest.mark.parametrize(
    ("augmentation", "degrees"), [("scenes", 3), ("cameras", 0.1), ("paper", 0.1)]
)
def test_augmented_gray_scenes_keep_true_labels(tmp_path, augmentation, degrees):
    samples = []
    for number, shape in enumerate([(50, 70), (80, 60)]):
        pixels = np.random.default_rng(0).uniform(9000, 60000, (*shape, 1)) * [0.5, 0.8, 0.3]
        cc.io.write(cc.io.Picture(pixels.astype("u2"), "png"), tmp_path / f"{number}.png")
        samples.append(cc.datasets.Sample(tmp_path / f"{number}.png", (0.5, 0.8, 0.3)))
    store = ImageStore(samples, cc.fc4.Model(cc.fc4.CascadeFC4(), None), True, progress=False)
    recipe = Recipe(photo_share=0, augmentation=augmentation, relighting=0.08)
    torch.manual_seed(0)
    images, lights, _ = draw(store, torch.tensor([0, 1] * 4), recipe, torch.device("cpu"))
    assert error(images.mean((2, 3)), lights).max() < degrees  # Sensor flaws move it a little.
    assert error(lights, [0.5, 0.8, 0.3]).mean() > 1


def test_orthogonalize_approximates_the_svd():
    matrix = torch.randn(16, 90, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(matrix) - u @ v, 2) < 0.35


@pytest.mark.parametrize(
    "change", [{"steps": 0}, {"pooling": "max"}, {"steps": 1.5}, {"photo_share": 2}]
)
def test_bad_recipe(change):
    with pytest.raises((ValueError, TypeError), match=next(iter(change))):
        Recipe(**change)


def test_train_command(run, labels, tmp_path):
    output = tmp_path / "new" / "camera.safetensors"
    assert run("train", labels, "-o", output, *TINY_FLAGS)[0] == 0
    assert sorted(path.suffix for path in output.parent.iterdir()) == [
        ".csv",
        ".png",
        ".safetensors",
    ]
    with open(f"{output}.log.csv") as log:
        assert [int(row["step"]) for row in csv.DictReader(log)] == [1, 2, 3, 4, 5, 6]
    content = output.read_bytes()
    status, _, message = run("train", labels, "-o", output, *TINY_FLAGS, "--seed", "1")
    assert (status, output.read_bytes()) == (1, content)
    assert "exists" in message
    report = json.loads(run("evaluate", labels, "--weights", output, "--json")[1])
    assert report["seen_in_training"] == 24


def test_two_processes_train_one_model(labels, tmp_path):
    (tmp_path / "run.py").write_text(
        "import os, colorconstancy as cc\n"
        f"samples = cc.datasets.read_labels({str(labels)!r})\n"
        "recipe = cc.training.Recipe(steps=6, batch_size=4, crop_size=16)\n"
        "model = cc.training.train(samples, recipe, checkpoint='run', progress=False)\n"
        "cc.fc4.save(model, os.environ['RANK'])\n"
    )
    torchrun = "-m torch.distributed.run --nproc-per-node 2 --standalone --local-addr 127.0.0.1"
    subprocess.run(
        [sys.executable, *torchrun.split(), "run.py"], cwd=tmp_path, check=True, timeout=300
    )
    first, second = (cc.fc4.load(tmp_path / rank) for rank in "01")
    assert same(first, second)
    assert first.network.head.weight.any()
    assert not same(first, train(read_labels(labels), TINY, progress=False))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("recipe", [replace(TINY, steps=150, batch_size=16, crop_size=32), "ffcc"])
def test_trains_on_cuda(samples, unseen, recipe):
    model = train(samples, recipe, device="cuda", progress=False)
    assert mean_error(unseen, "fc4", weights=model) < mean_error(unseen, "gray_world") / 2


def test_evaluating_a_statistical_method_loads_no_torch(labels):
    code = f"""
        import sys, colorconstancy as cc
        cc.training.evaluate(cc.datasets.read_labels({str(labels)!r}), "gray_world")
        print("torch" in sys.modules)"""
    assert python(code) == "False"


def test_no_camera_variety_keeps_the_true_lights(samples):
    store = ImageStore(samples, cc.fc4.load(), False, progress=False)
    recipe = Recipe(photo_share=0, augmentation="cameras", channel_mixing=0, relighting=0)
    lights = draw(store, torch.arange(4), recipe, torch.device("cpu"))[1]
    assert error(lights, [sample.illuminant for sample in samples[:4]]).max() < 1e-3


def test_mixed_precision_follows_full_precision(samples):
    recipe = replace(TINY, steps=2)
    half, full = (train(samples, recipe, mixed_precision=m, progress=False) for m in (True, False))
    assert not same(half, full)
    assert np.array(half.training["history"]) == pytest.approx(
        np.array(full.training["history"]), rel=0.1
    )
