"""Time whole jobs: python benchmarks/workflows.py [--files N]."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from timing import LIGHT, hardware, paired, picture

import colorconstancy as cc

FAMILY = "gray_world", "white_patch", "shades_of_gray", "general_gray_world", "gray_edge", "fc4"
OPENCV_LOOP = """
import sys, pathlib, cv2
balancer = getattr(cv2.xphoto, sys.argv[1])()
for path in pathlib.Path("in").iterdir():
    cv2.imwrite(f"out/{path.name}", balancer.balanceWhite(cv2.imread(str(path))))
"""
FIRST_RESULT = """
import numpy as np, colorconstancy as cc
cc.estimate_illuminant(np.full((64, 64, 3), (90, 120, 60), "u1"), "gray_world")
"""


def seconds(folder, *arguments, **environment):
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    env = os.environ | environment
    subprocess.run([sys.executable, *arguments], cwd=folder, env=env, stdout=quiet, check=True)
    return time.perf_counter() - start


def command_line(folder, count):
    (folder / "in").mkdir()
    for number in range(count):
        cv2.imwrite(folder / "in" / f"{number}.jpg", np.roll(picture("uint8"), 16 * number, 1))
    for method, peer in ("fc4", "LearningBasedWB"), ("gray_world", "GrayworldWB"):
        balance = "-m", "colorconstancy", "balance", "-o", "out", "--overwrite", "--method", method
        seconds(folder, *balance, "in/0.jpg")  # Fills numba's cache.
        ours, theirs = (
            seconds(folder, *balance, "in"),
            seconds(folder, "-c", OPENCV_LOOP, f"create{peer}"),
        )
        label = f"balance {count} JPEGs of 12 MP, {method}"
        yield (
            label,
            f"{ours:.1f} s; a {peer} loop {theirs:.1f} s; {theirs / ours:.2f} times as fast",
        )
    yield "--help", f"{seconds(folder, '-m', 'colorconstancy', '--help'):.2f} s"


def first_result(folder):
    for state in "cold", "warm":
        took = seconds(folder, "-c", FIRST_RESULT, NUMBA_CACHE_DIR=str(folder / "numba"))
        yield f"first Gray-World result, {state} numba cache", f"{took:.2f} s"


def growth():
    for dtype in "uint8", "uint16":
        small, image, large = (picture(dtype, (3 * n, 4 * n)) for n in (500, 1000, 1581))
        shares, ratios = {}, {}
        for method in FAMILY:
            estimate = partial(cc.estimate_illuminant, method=method)
            before, after = paired(partial(estimate, small), partial(estimate, large), budget=0.5)
            shares[method], ratios[method] = peak_bytes(estimate, image), after / before
        worst = max(shares, key=shares.get)
        yield (
            f"most memory to estimate 12 MP, {dtype}",
            f"{shares[worst] / image.nbytes:.1%} of it, {worst}",
        )
        applying = peak_bytes(partial(cc.apply_white_balance, illuminant=LIGHT), image)
        yield f"memory to apply, {dtype}", f"{applying / image.nbytes:.2f} times the image"
        worst = max(ratios, key=ratios.get)
        yield f"worst time for 30 MP over 3 MP, {dtype}", f"{ratios[worst]:.1f} times, {worst}"


def peak_bytes(call, image):
    _held = call(image)  # Or the next call would reuse its memory.
    tracemalloc.start()
    call(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def video():
    scene, balancer = picture("uint8", (1200, 2200)), cc.video.Balancer()
    frames = [scene[n : n + 1080, 2 * n : 2 * n + 1920].copy() for n in range(120)]
    balancer(frames[0])
    start = time.perf_counter()
    for frame in frames:
        balancer(frame)
    yield "1080p video, fc4", f"{len(frames) / (time.perf_counter() - start):.0f} frames a second"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100)
    count = parser.parse_args().files
    print(f"{hardware()}\n\n| Job | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for rows in growth(), video(), first_result(Path(name)), command_line(Path(name), count):
            for row in rows:
                print("| {} | {} |".format(*row), flush=True)
