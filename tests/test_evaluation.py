import csv
import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from scenes import error, labelled_folder
from scipy import stats

import colorconstancy as cc
from colorconstancy.datasets import read_labels
from colorconstancy.training import Recipe, evaluate, loop, table, train


@pytest.fixture
def trained_on(monkeypatch):
    runs = []

    def recording(samples, *arguments, **options):
        runs.append(samples)
        return train(samples, *arguments, **options)

    monkeypatch.setattr(loop, "train", recording)
    return runs


def test_json_holds_the_summary_and_the_protocol(run, labels):
    samples = read_labels(labels)
    errors = [error(s.load()[0].mean((0, 1)), s.illuminant) for s in samples]
    report = json.loads(run("evaluate", labels, "--method", "gray_world", "--json")[1])
    for name, value in asdict(cc.metrics.summarize(errors)).items():
        assert report[name] == pytest.approx(value)
    assert report["protocol"].startswith("fixed")
    scipy = stats.bootstrap((errors,), np.mean, method="percentile", random_state=0)
    assert report["mean_interval"] == pytest.approx(
        scipy.confidence_interval, abs=np.std(errors) / 12
    )


def test_methods_side_by_side_with_errors_file(run, labels, tmp_path):
    methods = "--method", "fc4", "--method", "gray_edge:order=2,sigma=1.5"
    status, output, _ = run("evaluate", labels, *methods, "--errors", tmp_path / "e.csv")
    assert status == 0
    assert output.count("- Protocol for") == 2
    with (tmp_path / "e.csv").open() as file:
        rows = list(csv.DictReader(file))
    sample = read_labels(labels)[-1]
    light = cc.estimate_illuminant(sample.load()[0], "gray_edge", order=2, sigma=1.5)
    assert len(rows) == 48
    assert float(rows[-1]["error"]) == pytest.approx(error(light, sample.illuminant), abs=1e-5)


def test_camera_names_are_not_formulas(labels, tmp_path):
    samples = [replace(sample, camera="=1+1") for sample in read_labels(labels)]
    cc.training.write_errors(evaluate(samples, "gray_world"), tmp_path / "e.csv")
    assert ",=1+1" not in (tmp_path / "e.csv").read_text()


def test_per_camera_is_a_geometric_mean(labels):
    (report,) = evaluate(read_labels(labels), "gray_world", per_camera=True)
    medians = np.median(report.errors[::2]), np.median(report.errors[1::2])
    assert report.summary.median == pytest.approx(stats.gmean(medians))


@pytest.mark.parametrize(("protocol", "sizes"), [("k-fold", [16] * 3), ("camera-k-fold", [8] * 6)])
def test_folds_are_scored_once_and_never_trained_on(labels, trained_on, protocol, sizes):
    samples = read_labels(labels)
    (report,) = evaluate(samples, "corrected_moments", protocol=protocol)
    assert [*map(len, trained_on)] == sizes
    assert sorted(s.image for s in report.samples) == sorted(s.image for s in samples)
    assert (report.seen_in_training, report.warning) == (0, None)
    assert protocol in table([report])


def test_each_dataset_is_left_out_and_a_rerun_resumes(labels, trained_on, tmp_path, monkeypatch):
    first, second = read_labels(labels), read_labels(labelled_folder(tmp_path / "b", 5, seed=1))
    options = {"protocol": "leave-one-dataset-out", "models": tmp_path / "models"}
    options["recipe"] = Recipe(steps=3, batch_size=4, crop_size=16)
    reports = evaluate(first + second, **options)
    assert trained_on == [second, first]
    monkeypatch.setattr("colorconstancy.training.descent.draw", None)
    assert table(evaluate(first + second, **options)) == table(reports)


def test_says_when_weights_saw_the_images(labels, tmp_path):
    model = train(read_labels(labels)[:10], "corrected_moments", progress=False)
    copies = read_labels(shutil.copytree(labels.parent, tmp_path / "renamed"))
    (report,) = evaluate(copies, "corrected_moments", weights=model)
    assert "trained on 10 of these 24" in table([report])
    (report,) = evaluate(copies, "corrected_moments", weights=cc.fc4.Model(model.network))
    assert "do not say" in report.warning


def test_default_weights_know_their_data(data):
    samples = read_labels(data / "thumbnails" / "cube-plus")[:5] + read_labels(data / "linear-384")
    assert [report.seen_in_training for report in evaluate(samples)] == [5, 15]


def test_gray_world_on_gehler_shi(data):
    (report,) = evaluate(read_labels(data / "thumbnails" / "gehler-shi"), "gray_world")
    assert report.summary.mean == pytest.approx(4.74, abs=0.05)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "leave-one-dataset-out"}, "another"),
        ({"protocol": "random"}, "k-fold"),
        ({"recipe": "paper"}, "trains nothing"),
        ({"methods": "gray_world", "weights": "default"}, "learned"),
    ],
)
def test_impossible_requests(labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(read_labels(labels), **options)
