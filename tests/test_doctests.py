"""The examples in docstrings and in the manual."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import colorconstancy as cc

NAMES = [
    m.name
    for m in pkgutil.walk_packages(cc.__path__, "colorconstancy.")
    if "__main__" not in m.name
]
MODULES = [
    m for m in map(importlib.import_module, NAMES) if ">>>" in Path(m.__file__).read_text("utf-8")
]
PAGES = [p for p in Path(__file__).parents[1].glob("docs/*.md") if ">>>" in p.read_text("utf-8")]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_docstrings(module):
    failed, attempted = doctest.testmod(module, extraglobs={"np": np, "cc": cc})
    assert failed == 0 < attempted


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8").replace("```", "\n")
    test = doctest.DocTestParser().get_doctest(text, {"np": np, "cc": cc}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(test).failed == 0
