"""Imports, threads and the wheel."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from scenes import METHODS, python, scene, to_uint16

import colorconstancy as cc


def test_torch_and_opencv_load_only_on_need():
    code = """
        import sys, numpy as np, colorconstancy as cc
        cc.white_balance(np.full((4, 4, 3), (9, 20, 30), "u1"), "gray_world")
        cc.metrics.angular_error([1, 2, 3], [3, 2, 1])
        print({"torch", "cv2"} & {*sys.modules})
        cc.white_balance(np.full((4, 4, 3), (9, 20, 30), "u1"))
        print({"torch", "cv2"} & {*sys.modules})"""
    assert python(code).split() == ["set()", "{'torch'}"]


def test_wheel_is_small_and_whole(tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=root,
        check=True,
    )
    (wheel,) = tmp_path.iterdir()
    wanted = [
        "py.typed",
        "__init__.pyi",
        *(f"fc4/weights/{n}.safetensors" for n in cc.fc4.available_weights()),
    ]
    assert wheel.stat().st_size < 10e6
    assert {f"colorconstancy/{name}" for name in wanted} <= {*zipfile.ZipFile(wheel).namelist()}


@pytest.mark.parametrize("method", METHODS)
def test_concurrent_callers_and_thread_counts_agree(method):
    image = to_uint16(scene(500, 700))
    try:
        cc.set_num_threads(1)
        expected = cc.white_balance(image, method)
        cc.set_num_threads(3)
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: cc.white_balance(image, method), range(4)))
    finally:
        cc.set_num_threads(None)
    assert all((result == expected).all() for result in results)
