"""Files written by earlier releases, which must always open. Never regenerate them."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import safetensors.torch
from safetensors import safe_open
from scenes import error
from torch.testing import assert_close

import colorconstancy as cc

FOLDER = Path(__file__).parent / "formats" / "1"
EARLIER_DEFAULTS = (
    "451853e2f8ed4b667e1bcd59538cdad80d135bde6e9f374ff0fd3cfdeeca1cc6",
    "9d0b5a33c7eb456a34bfc9f1d543aeee96e98101aeea05fcbe20f15b1c083e3a",
)


def test_labels():
    first, second = cc.datasets.read_labels(FOLDER / "labels.csv")
    assert (first.camera, first.fold, first.black_level, first.white_level) == ("A", 1, 64, 60000)
    assert error(first.illuminant, [0.5, 0.8, 0.3]) < 1e-3
    assert first.load()[1]["mask"].sum() == 136
    assert (second.mask, second.white_level) == (None, None)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cascade.safetensors", [0.44073, 0.82937, 0.34336]),
        ("known-lights.safetensors", [0.46702, 0.81921, 0.33285]),
        ("moments.safetensors", [0.50508, 0.80812, 0.30305]),
        ("ffcc.safetensors", [0.48973, 0.81412, 0.31205]),
    ],
)
def test_weights(name, expected):
    pixels = cc.io.read(FOLDER / "0.png").pixels
    assert error(cc.estimate_illuminant(pixels, weights=FOLDER / name), expected) < 0.01


@pytest.mark.parametrize("version", ["1", "2"])
def test_checkpoint_resumes(tmp_path, version):
    samples, start = cc.datasets.read_labels(FOLDER), FOLDER / "cascade.safetensors"
    checkpoint = shutil.copy(FOLDER.parent / version / "step-2-of-4.checkpoint", tmp_path)
    recipe = cc.training.Recipe(**cc.fc4.load(start).training["recipe"])
    model = cc.training.train(samples, recipe, weights=start, checkpoint=checkpoint, progress=False)
    assert [step for step, _ in model.training["history"]] == [1, 2, 3, 4]
    assert [value for _, value in model.training["history"][:2]] == [5.034, 10.814]


def edited_checkpoint(path, source=FOLDER / "step-2-of-4.checkpoint", version=None, **changes):
    """Copy a checkpoint, as if its run had been started otherwise, and before `wide` existed."""
    with safe_open(source, "pt") as file:
        ((key, text),) = file.metadata().items()
        tensors, record = {name: file.get_tensor(name) for name in file.keys()}, json.loads(text)  # noqa: SIM118
    record["run"] |= changes
    if version == 1:
        record["format_version"] = 1
        del record["run"]["defaults"], record["run"]["remember_lights"]
    for settings in record["run"], record["run"].get("defaults", {}):
        for later in "wide", "keep_statistics", "light_sharing":
            settings.pop(later, None)
    safetensors.torch.save_file(tensors, path, {key: json.dumps(record)})
    return path


def test_a_run_keeps_the_defaults_that_it_began_with(tmp_path):
    samples, start = cc.datasets.read_labels(FOLDER), FOLDER / "cascade.safetensors"
    earlier = {"learning_rate": 5e-4, "channel_mixing": 0.01, "relighting": 0.02, "batch_size": 32}
    checkpoint = edited_checkpoint(tmp_path / "run", **earlier)
    recipe = replace(cc.training.RECIPES["fine-tune"], steps=4, crop_size=16)
    for _ in "the migration", "what it wrote":
        model = cc.training.train(samples, recipe, weights=start, checkpoint=checkpoint)
        assert model.training["recipe"].items() >= {**earlier, "augmentation": "cameras"}.items()
        assert not model.training["recipe"]["keep_statistics"]
        assert model.training["history"][0] == (1, 5.034)
    with pytest.raises(ValueError, match="differs in 'batch size'"):
        cc.training.train(
            samples, replace(recipe, batch_size=8), weights=start, checkpoint=checkpoint
        )


@pytest.mark.parametrize("start", EARLIER_DEFAULTS)
def test_a_format_1_run_from_earlier_default_weights_resumes(tmp_path, start):
    samples, options = cc.datasets.read_labels(FOLDER), {"progress": False}
    recipe = cc.training.Recipe(**cc.fc4.load(FOLDER / "cascade.safetensors").training["recipe"])
    narrow = cc.fc4.Model(cc.fc4.CascadeFC4((16, 32, 48), 16), 64)
    first = cc.training.train(samples, recipe, weights=narrow, checkpoint=tmp_path / "a", **options)
    checkpoint = edited_checkpoint(tmp_path / "b", tmp_path / "a", 1, starting_weights=start)
    resumed = cc.training.train(
        samples, recipe, weights="default", checkpoint=checkpoint, **options
    )
    assert_close(resumed.network.state_dict(), first.network.state_dict(), rtol=0, atol=0)


def test_a_setting_that_was_once_a_default_is_not_taken_for_one(tmp_path):
    samples, start = cc.datasets.read_labels(FOLDER), FOLDER / "cascade.safetensors"
    recipe = replace(cc.training.RECIPES["fine-tune"], steps=2, crop_size=16)
    options = {"weights": start, "checkpoint": tmp_path / "run", "progress": False}
    cc.training.train(samples, replace(recipe, learning_rate=5e-4), **options)
    with pytest.raises(ValueError, match="differs in 'learning rate'"):
        cc.training.train(samples, recipe, **options)


@pytest.mark.parametrize("start", [None, *EARLIER_DEFAULTS])
def test_a_run_of_the_narrow_network_resumes_as_one(tmp_path, start):
    """Even from default weights, which are now wide."""
    recipe = cc.training.Recipe(steps=2, batch_size=4, crop_size=16)
    run = partial(cc.training.train, cc.datasets.read_labels(FOLDER), progress=False)
    narrow = start and cc.fc4.Model(cc.fc4.CascadeFC4(), 64)
    first = run(replace(recipe, wide=False), weights=narrow, checkpoint=tmp_path / "new")
    checkpoint = edited_checkpoint(tmp_path / "old", tmp_path / "new", starting_weights=start)
    for _ in "the migration", "what it wrote":
        resumed = run(recipe, weights=start and "default", checkpoint=checkpoint)
        assert_close(resumed.network.state_dict(), first.network.state_dict(), rtol=0, atol=0)
    with pytest.raises(ValueError, match="differs in"):
        run(recipe, weights=FOLDER / "cascade.safetensors", checkpoint=checkpoint)
