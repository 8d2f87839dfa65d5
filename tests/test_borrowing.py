"""Training on one camera's scenes under another's lights."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scenes import error, labelled_folder

import colorconstancy as cc
from colorconstancy.datasets import Sample, read_labels
from colorconstancy.training import RECIPES, Recipe, evaluate, train
from colorconstancy.training.batches import draw
from colorconstancy.training.borrowing import LightPool, lights_for
from colorconstancy.training.store import ImageStore

TINY = replace(RECIPES["fine-tune"], steps=2, batch_size=4, crop_size=16)


def lit(*reds, camera=None):
    return [Sample(Path("scene.png"), (red, 1, 1), camera=camera) for red in reds]


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return read_labels(labelled_folder(tmp_path_factory.mktemp("other"), 9, seed=1))


@pytest.fixture
def gray_scenes(tmp_path):
    samples = []
    for name, light in ("own", (0.5, 0.8, 0.3)), ("other", (0.2, 0.6, 0.7)):
        ramp = np.linspace(1e4, 6e4, 64 * 64).reshape(64, 64, 1) * light
        cv2.imwrite(str(tmp_path / f"{name}.png"), ramp.astype(np.uint16)[..., ::-1])
        samples.append(Sample(tmp_path / f"{name}.png", light, camera=name))
    return samples


def test_a_scene_takes_the_light_of_its_rank_in_its_own_camera():
    borrowed = lit(0.3, 0.1, 0.2, camera="cool") + lit(7, 9, 8, camera="warm")
    assert [red for red, _, _ in lights_for(borrowed, lit(2, 3, 1))] == [3, 1, 2, 1, 3, 2]


def test_each_own_camera_lends_its_lights_to_scenes_of_every_warmth():
    own = lit(1, 2, camera="cool") + lit(11, 12, camera="warm")
    assert [red for red, _, _ in lights_for(lit(1, 2, 3, 4), own)] == [1, 11, 2, 12]


@given(st.lists(st.floats(0.1, 9), min_size=1, max_size=9), st.integers(1, 4))
def test_own_lights_are_used_equally(reds, times):
    lights = lights_for(lit(*range(1, len(reds) * times + 1)), lit(*reds))
    assert [red for red, _, _ in lights] == np.repeat(sorted(reds), times).tolist()


def test_a_borrowed_gray_scene_has_the_colour_of_its_new_light(gray_scenes):
    store = ImageStore(gray_scenes[:1], cc.fc4.load(), False, False, gray_scenes[1:])
    (images,) = store.read(torch.arange(2), torch.device("cpu"))
    assert error(images.mean((2, 3)), [0.5, 0.8, 0.3]).max() < 0.05
    assert error(store.lights, [0.5, 0.8, 0.3]).max() < 1e-3


def test_borrowed_scenes_are_half_of_the_draws(others):
    odds = ImageStore(others[:2], cc.fc4.load(), False, False, others[2:]).odds
    assert odds[:2].sum() / odds.sum() == pytest.approx(0.5)


def pooled_reds(samples, pick, photos=0):
    lights = torch.tensor([sample.illuminant for sample in samples], dtype=torch.float32)
    torch.manual_seed(0)
    pool = LightPool(samples, lights, torch.arange(len(samples)) < photos)
    return pool.draw(torch.full((4000,), pick))[:, 0].numpy()


@pytest.mark.parametrize("pick", [10, 50, 90])
def test_a_pooled_light_is_about_as_warm_as_the_scenes_own(pick):
    reds = pooled_reds(lit(*np.exp(np.arange(100) / 100)), pick)
    assert np.log(reds).mean() == pytest.approx(pick / 100, abs=0.005)
    assert np.log(reds).std() == pytest.approx(0.05, abs=0.005)


def test_cameras_count_equally_in_the_pool_and_blend():
    logs = np.log(pooled_reds(lit(1, camera="rare") + lit(*[np.e] * 50, camera="common"), 0))
    shares = np.histogram(logs, [-1, 1e-6, 0.5, 1 - 1e-6, 2])[0] / len(logs)
    assert shares == pytest.approx([0.25] * 4, abs=0.03)


@pytest.mark.parametrize(("pick", "red"), [(0, 1), (1, 3)])
def test_photos_and_raw_frames_share_no_lights(pick, red):
    samples = lit(1, camera="phone") + lit(3, camera="raw")
    assert pooled_reds(samples, pick, photos=1) == pytest.approx(red)


@pytest.mark.parametrize(("sharing", "moved"), [(0, 0), (0.6, 0.3), (1, 0.5)])
def test_a_scene_under_a_shared_light_keeps_a_true_label(gray_scenes, sharing, moved):
    store = ImageStore(gray_scenes, cc.fc4.load(), False, False)
    recipe = Recipe(photo_share=0, relighting=0, light_sharing=sharing, crop_size=16)
    torch.manual_seed(0)
    images, lights, _ = draw(store, torch.zeros(999, dtype=int), recipe, torch.device("cpu"))
    assert error(images.mean((2, 3)), lights).median() < 0.5  # Sensor flaws move it a little.
    is_nearer_the_other = error(lights, store.lights[1]) < error(lights, store.lights[0])
    assert is_nearer_the_other.float().mean() == pytest.approx(moved, abs=0.05)


def test_a_baseline_learns_the_own_light_from_borrowed_scenes(gray_scenes):
    own, other = gray_scenes
    model = train([own], "ffcc", scenes_from=[other] * 9, progress=False)
    assert error(cc.estimate_illuminant(own.load()[0], "ffcc", weights=model), own.illuminant) < 1


def test_they_count_as_seen_but_their_lights_are_not_remembered(labels, others):
    samples = read_labels(labels)
    model = train(samples, TINY, weights="default", scenes_from=others, progress=False)
    assert model.network.settings["known_lights"] == len(samples)
    assert evaluate(others, weights=model, progress=False)[0].seen_in_training == len(others)


def test_a_run_resumes_only_with_the_same_scenes(labels, others, tmp_path):
    options = {"weights": "default", "checkpoint": tmp_path / "run", "progress": False}
    train(read_labels(labels), TINY, scenes_from=others, **options)
    with pytest.raises(ValueError, match="differs in 'data'"):
        train(read_labels(labels), TINY, **options)


def test_photos_neither_lend_nor_borrow(others, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), np.full((8, 8, 3), 99, np.uint8))
    photos = [Sample(tmp_path / "photo.png", (1, 1, 1))]
    for own, borrowed in (photos, others), (others, photos):
        with pytest.raises(ValueError, match=r"(?s)photo\.png.*raw frames"):
            train(own, TINY, scenes_from=borrowed, progress=False)


def test_the_commands_borrow_and_say_so(run, labels, others, tmp_path):
    lender = others[0].dataset
    flags = "--weights", "default", "--steps", "1", "--scenes-from", lender
    assert run("train", labels, "-o", tmp_path / "w", *flags)[0] == 0
    assert [data["images"] for data in cc.fc4.load(tmp_path / "w").training["datasets"]] == [24, 9]
    report = json.loads(run("evaluate", labels, "--protocol", "k-fold", "--json", *flags)[1])
    assert report["protocol"].endswith(f"with scenes from {lender.parent.name}")
    assert "trains nothing" in run("evaluate", labels, "--scenes-from", lender)[2]
