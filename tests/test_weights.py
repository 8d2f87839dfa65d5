"""Weights files, and how they are found and fetched."""

import hashlib
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import safetensors.torch
import torch
from safetensors import safe_open
from scenes import error, python, scene

import colorconstancy as cc
from colorconstancy.fc4 import registry

DEFAULT = registry.locate("default")
CONTENT = DEFAULT.read_bytes()
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(server, cache):
    server.files["/default.safetensors"] = CONTENT
    return f"{server.url}/default.safetensors#sha256={DIGEST}"


def edited(path, change):
    with safe_open(DEFAULT, "pt") as file:
        record = json.loads(file.metadata()["colorconstancy"])
    tensors = safetensors.torch.load(CONTENT)
    change(record, tensors)
    safetensors.torch.save_file(tensors, path, {"colorconstancy": json.dumps(record)})
    return path


@pytest.mark.parametrize("name", cc.fc4.available_weights())
def test_shipped_weights_say_how_they_were_made(name):
    training = cc.fc4.load(name).training
    assert sum(dataset["images"] for dataset in training["datasets"]) == 10_500
    assert cc.training.Recipe(**training["recipe"]) == cc.training.RECIPES[name]


def test_default_weights_fit_their_budget():
    assert len(CONTENT) < 5e6


def test_url_is_fetched_once(url, server):
    assert cc.fc4.load(url).architecture == cc.fc4.load(url).architecture == "cascade"
    assert server.requests == 1


def test_name_comes_from_the_package_then_the_cache_then_the_server(
    url, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("COLORCONSTANCY_WEIGHTS_URL", server.url)
    assert (registry.locate("default"), server.requests) == (DEFAULT, 0)
    monkeypatch.setattr(registry, "_BUNDLED", tmp_path)
    assert registry.locate("default").read_bytes() == CONTENT
    monkeypatch.delenv("COLORCONSTANCY_WEIGHTS_URL")
    assert (registry.locate("default").read_bytes(), server.requests) == (CONTENT, 1)


def test_damaged_package_copy_is_not_used(cache, tmp_path, monkeypatch):
    (tmp_path / "default.safetensors").write_bytes(CONTENT[:-1] + b"?")
    monkeypatch.setattr(registry, "_BUNDLED", tmp_path)
    with pytest.raises(FileNotFoundError, match="COLORCONSTANCY_WEIGHTS_URL"):
        cc.fc4.load("default")


def test_url_needs_a_hash(url, server):
    with pytest.raises(ValueError, match="sha256"):
        cc.fc4.load(url.partition("#")[0])
    assert server.requests == 0


def test_wrong_hash_leaves_nothing(url, cache):
    with pytest.raises(ValueError, match="not the file expected"):
        cc.estimate_illuminant(scene(), weights=url[:-64] + "0" * 64)
    assert not any(cache.iterdir())


def test_cut_connection_leaves_nothing_and_can_be_retried(url, server, cache):
    server.cut = True
    with pytest.raises(OSError, match="Could not download"):
        cc.fc4.load(url)
    assert not any(cache.iterdir())
    server.cut = False
    assert cc.fc4.load(url).architecture == "cascade"


def test_two_processes_at_once(url, cache):
    code = f"from colorconstancy.fc4.registry import locate; print(locate({url!r}))"
    with ThreadPoolExecutor(2) as pool:
        paths = set(pool.map(python, [code] * 2))
    assert [*map(Path, paths)] == [*cache.iterdir()]
    assert Path(*paths).read_bytes() == CONTENT


def test_read_only_cache(url, server, cache, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("read-only")

    cc.fc4.load(url)
    # File modes do not stop root, so refuse the temporary file that a download starts with.
    monkeypatch.setattr("tempfile.NamedTemporaryFile", refuse)
    assert cc.fc4.load(url).architecture == "cascade"
    with pytest.raises(OSError, match="COLORCONSTANCY_CACHE"):
        cc.fc4.load(url[:-64] + "1" * 64)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        CONTENT[:5000],
        CONTENT[:-10],
        b"not weights",
        safetensors.torch.save({"a": torch.ones(1)}),
    ],
    ids=["empty", "cut-early", "cut-late", "text", "foreign"],
)
def test_bad_file_is_named(tmp_path, content):
    (tmp_path / "mine.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match=r"mine\.safetensors"):
        cc.white_balance(scene(), weights=tmp_path / "mine.safetensors")


def test_missing_file_is_named():
    with pytest.raises(FileNotFoundError, match=r"nowhere\.safetensors.*default"):
        cc.white_balance(scene(), weights="nowhere.safetensors")


@pytest.mark.parametrize(
    "write", [torch.save, lambda value, path: path.write_bytes(pickle.dumps(value))]
)
def test_loading_runs_no_code(tmp_path, write):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write({"final_convs.4.bias": Trap()}, tmp_path / "model.pth")
    with pytest.raises(ValueError, match=r"model\.pth"):
        cc.fc4.load(tmp_path / "model.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r, _: r.update(format_version=99), "upgrade"),
        (lambda r, _: r["architecture"].update(name="resnet"), "resnet"),
        (lambda r, _: r["architecture"]["settings"].update(widths=[10**9]), "widths"),
        (lambda r, _: r["architecture"]["settings"].update(widths=[512] * 6), "shape"),
        (lambda r, _: r["preprocessing"].update(input_size=10**6), "input_size"),
        (lambda r, _: r["training"].update(fingerprints={}), "usable"),
        (lambda _, t: t["head.bias"].fill_(torch.nan), "finite"),
        (lambda _, t: t.pop("head.bias"), "head.bias"),
    ],
)
def test_unusable_record(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        cc.fc4.load(edited(tmp_path / "w", change))


def test_changed_file_is_read_again(tmp_path):
    path = edited(tmp_path / "w", lambda *_: None)
    before = cc.estimate_illuminant(scene(), weights=path)
    assert (before == cc.estimate_illuminant(scene())).all()
    model = cc.fc4.load(path)
    model.network.head.bias.data += 2
    cc.fc4.save(model, path)
    assert error(cc.estimate_illuminant(scene(), weights=path), before) > 0.01


def test_loading_leaves_torchs_random_numbers_alone():
    state = torch.get_rng_state()
    cc.fc4.load()
    assert torch.equal(state, torch.get_rng_state())
