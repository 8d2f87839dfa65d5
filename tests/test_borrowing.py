"""Training on other cameras' scenes, under one's own lights."""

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
from colorconstancy.training import RECIPES, evaluate, train
from colorconstancy.training.batches import odds
from colorconstancy.training.borrowing import lights_for
from colorconstancy.training.store import ImageStore

TINY = replace(RECIPES["fine-tune"], steps=2, batch_size=4, crop_size=16)


def lit(*reds, camera=None):
    return [Sample(Path("scene.png"), (red, 1, 1), camera=camera) for red in reds]


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return read_labels(labelled_folder(tmp_path_factory.mktemp("other"), 9, seed=1))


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


def test_a_borrowed_gray_scene_has_the_colour_of_its_new_light(tmp_path):
    samples = []
    for name, light in ("own", (0.5, 0.8, 0.3)), ("other", (0.2, 0.6, 0.7)):
        ramp = np.linspace(1e4, 6e4, 64 * 64).reshape(64, 64, 1) * light
        cv2.imwrite(str(tmp_path / f"{name}.png"), ramp.astype(np.uint16)[..., ::-1])
        samples.append(Sample(tmp_path / f"{name}.png", light))
    store = ImageStore(samples[:1], cc.fc4.load(), False, False, samples[1:])
    (images,) = store.read(torch.arange(2), torch.device("cpu"))
    assert error(images.mean((2, 3)), [0.5, 0.8, 0.3]).max() < 0.05
    assert error(store.lights, [0.5, 0.8, 0.3]).max() < 1e-3


def test_borrowed_scenes_are_half_of_the_draws():
    weights = odds(lit(1, 2), lit(*range(1, 99)))
    assert weights[:2].sum() / weights.sum() == pytest.approx(0.5)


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
