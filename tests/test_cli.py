import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from scenes import LIGHT, error, gray_scene, python, scene, to_srgb, to_uint16

import colorconstancy as cc


def photo(path, pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(to_srgb(scene() if pixels is None else pixels)).save(path)
    return path


def names(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_estimate_as_table_csv_and_json(run, tmp_path):
    path = photo(tmp_path / "a.png", scene(light=[0.8, 0.6, 0.4]))
    analysis = cc.fc4.analyze(Image.open(path))
    record = json.loads(run("estimate", path, "--json")[1])
    assert (record["file"], record["illuminant"]) == (str(path), analysis.illuminant.tolist())
    assert record["confidence"] == analysis.confidence
    assert record["kelvin"] == cc.color.illuminant_to_temperature(analysis.illuminant)[0]
    (row,) = csv.DictReader(io.StringIO(run("estimate", tmp_path, "--csv")[1]))
    assert float(row["gain_b"]) == pytest.approx(record["gains"][2], rel=1e-5)
    assert f"{record['kelvin']:.0f}" in run("estimate", path)[1]


def test_method_options_and_levels(run, tmp_path):
    cc.io.write(cc.io.Picture(to_uint16(gray_scene(), 9000) + 2048, "png"), tmp_path / "a.png")
    options = "--method", "Shades-of-Grey:p=4", "--black-level", 2048, "--json"
    record = json.loads(run("estimate", tmp_path, *options)[1])
    assert error(record["illuminant"], LIGHT) < 0.01
    assert record["kelvin"] is record["confidence"] is None


def test_bad_files_are_named_and_the_rest_done(run, tmp_path):
    for name in "a.jpg", "deep/b.PNG", ".hidden/c.jpg":
        photo(tmp_path / "in" / name)
    for name in "broken.jpg", "phone.heic", "fake.dng", "notes.txt":
        (tmp_path / "in" / name).write_text("no picture")
    status, _, errors = run(
        "balance", tmp_path / "in", tmp_path / "gone.png", "-o", tmp_path / "out"
    )
    assert status == 1
    assert names(tmp_path / "out") == ["a.jpg", "deep/b.PNG"]
    assert all(
        name in errors for name in ("broken.jpg", "phone.heic", "fake.dng", "gone.png", "4 of 6")
    )


def test_nothing_is_overwritten_unless_asked(run, tmp_path):
    content = (path := photo(tmp_path / "a.png")).read_bytes()
    status, _, errors = run("balance", path, "-o", tmp_path)
    assert (status, path.read_bytes()) == (1, content)
    assert "exists" in errors
    assert run("balance", path, "-o", tmp_path, "--overwrite")[0] == 0
    assert path.read_bytes() != content


def test_outputs_never_replace_each_other_or_another_input(run, tmp_path):
    files = [photo(tmp_path / name) for name in ("x/a.png", "y/A.png", "z/a-2.png", "out/a.png")]
    status, output, _ = run(
        "balance", *files, files[0], "-o", tmp_path / "out", "--overwrite", "--json"
    )
    outputs = [json.loads(line)["output"] for line in output.splitlines()]
    assert status == 0
    assert len({name.lower() for name in outputs}) == len(outputs) == 4
    assert str(files[3]) not in outputs[:3]


def test_raw_and_jpeg_of_one_stem(run, data, tmp_path):
    photo(tmp_path / "shot.jpg")
    (tmp_path / "shot.dng").write_bytes((data / "raw" / "canon_eos_6d.dng").read_bytes())
    for _ in range(2):
        assert run("balance", tmp_path, "-o", tmp_path / "out", "--overwrite")[0] == 0
    assert names(tmp_path / "out") == ["shot-2.jpg", "shot.jpg"]
    assert Image.open(tmp_path / "out" / "shot.jpg").size == (60, 48)
    status, _, errors = run(
        "balance", tmp_path / "shot.jpg", "-o", tmp_path / "x", "--reference", tmp_path / "shot.dng"
    )
    assert status == 1
    assert "only one is a raw file" in errors


def test_one_gray_card_for_a_series(run, tmp_path):
    reference = scene(light=[0.8, 0.2, 0.2])
    reference[10:20, 30:40] = 0.6 * LIGHT
    photo(tmp_path / "card.png", reference)
    series = photo(tmp_path / "a.png", gray_scene())
    card = "--reference", tmp_path / "card.png", "--roi", "30,10,10,10"
    assert run("balance", series, "-o", tmp_path / "out", *card)[0] == 0
    assert np.ptp(Image.open(tmp_path / "out" / "a.png"), axis=2).max() <= 2


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")
def test_names_stay_text(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [photo(tmp_path / name).name for name in ("=1+1.png", "<script>\x1b.png")]
    status, output, _ = run("balance", *files, "-o", "out", "--report", "--csv")
    page = (tmp_path / "out" / "report.html").read_text()
    assert (status, page.count("<img"), page.count("<script")) == (0, 4, 0)
    assert [row["file"] for row in csv.DictReader(io.StringIO(output))] == [
        "./=1+1.png",
        r"<script>\x1b.png",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--method retinex", "gray_world"),
        ("--method pca:q=1", "percent"),
        ("--strength 2", "strength"),
    ],
)
def test_bad_options_fail_once(run, tmp_path, options, cause):
    files = photo(tmp_path / "a.png"), photo(tmp_path / "b.png")
    status, _, errors = run("balance", *files, "-o", tmp_path / "out", *options.split())
    assert (status, errors.count(cause) > 0, errors.count("\n")) == (1, True, 1)


def test_missing_extra_gives_the_command(run, tmp_path, monkeypatch):
    photo(tmp_path / "a.png")
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    assert "pip install" in run("estimate", tmp_path)[2]


def test_help_loads_nothing_heavy():
    code = """
        import sys, colorconstancy.cli
        try: colorconstancy.cli.main(["balance", "--help"])
        except SystemExit: print({"numpy", "numba", "torch"} & {*sys.modules})"""
    assert python(code).endswith("set()")
    text = subprocess.check_output(
        [sys.executable, "-m", "colorconstancy", "train", "-h"], text=True
    )
    assert all(name.split("-")[-1] in text for name in cc.training.RECIPES)


@pytest.mark.parametrize(
    ("flags", "convert", "description"),
    [
        ("--channel-order bgr", to_srgb, {"channel_order": "bgr"}),
        ("--dtype uint16 --black-level 64", lambda x: to_uint16(x, 4031) + 64, {"black_level": 64}),
    ],
    ids=["uint8", "uint16"],
)
def test_onnx_agrees_with_pytorch(run, tmp_path, flags, convert, description):
    assert run("export", "-o", tmp_path / "m.onnx", *flags.split())[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for count, height, width in (1, 301, 423), (3, 64, 64), (2, 20, 9):
        images = np.stack([scene(height, width, seed) for seed in range(count)])
        images[:, :5, :5] = 1
        images[2:] = 0
        light, confidence = session.run(None, {"image": convert(images)})
        expected = cc.fc4.analyze(convert(images), on_empty="neutral", **description)
        assert error(light, expected.illuminant).max() < 0.05
        assert confidence == pytest.approx(expected.confidence, abs=1e-3)
    assert os.fsencode(cc.__path__[0]) not in (tmp_path / "m.onnx").read_bytes()


def test_onnx_keeps_known_lights(tmp_path):
    model, frames = cc.fc4.load(), to_uint16(np.stack([scene(seed=seed) for seed in range(3)]))
    plain = cc.estimate_illuminant(frames)
    scenes = torch.tensor(frames / 65535).float().permute(0, 3, 1, 2)
    model.network.remember(torch.tensor(plain * [1.06, 1, 0.94]), [scenes])
    cc.fc4.export_onnx(tmp_path / "m.onnx", model, dtype="uint16")
    light = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"image": frames})[0]
    assert error(light, cc.estimate_illuminant(frames, weights=model)).max() < 0.05
    assert error(light, plain).mean() > 0.2


def test_adaptation_is_that_of_the_library(run, tmp_path):
    path = photo(tmp_path / "a.png", scene(light=[0.9, 0.5, 0.2]))
    options = "--method", "pca", "--adaptation", "cat16"
    assert run("balance", path, "-o", tmp_path / "out", *options)[0] == 0
    written, original = (np.array(Image.open(p)) for p in (tmp_path / "out" / "a.png", path))
    assert np.array_equal(written, cc.white_balance(original, "pca", adaptation="cat16"))
    assert not np.array_equal(written, cc.white_balance(original, "pca"))


def test_pictures_with_nothing_to_go_on_are_named(run, tmp_path):
    black, red = (
        photo(tmp_path / "black.png", 0 * scene()),
        photo(tmp_path / "red.png", scene() * [1, 0, 0]),
    )
    assert "black.png: The image has no usable pixel" in run("estimate", black)[2]
    assert json.loads(run("estimate", black, "--on-empty", "neutral", "--json")[1])["gains"] == [
        1,
        1,
        1,
    ]
    with pytest.warns(RuntimeWarning, match=r"red\.png: .*no signal"):
        run("estimate", red)
