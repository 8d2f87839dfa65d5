"""Files written by earlier releases, which must always open. Never regenerate them."""

import shutil
from pathlib import Path

import pytest
from scenes import error

import colorconstancy as cc

FOLDER = Path(__file__).parent / "formats" / "1"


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
        ("moments.safetensors", [0.50508, 0.80812, 0.30305]),
        ("ffcc.safetensors", [0.48973, 0.81412, 0.31205]),
    ],
)
def test_weights(name, expected):
    pixels = cc.io.read(FOLDER / "0.png").pixels
    assert error(cc.estimate_illuminant(pixels, weights=FOLDER / name), expected) < 0.01


def test_checkpoint_resumes(tmp_path):
    samples, start = cc.datasets.read_labels(FOLDER), FOLDER / "cascade.safetensors"
    checkpoint = shutil.copy(FOLDER / "step-2-of-4.checkpoint", tmp_path)
    recipe = cc.training.Recipe(**cc.fc4.load(start).training["recipe"])
    model = cc.training.train(samples, recipe, weights=start, checkpoint=checkpoint, progress=False)
    assert [step for step, _ in model.training["history"]] == [1, 2, 3, 4]
    assert [value for _, value in model.training["history"][:2]] == [5.034, 10.814]
