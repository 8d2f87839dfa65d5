"""Time tensors on a CUDA device beside arrays on its host: python benchmarks/gpu.py."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from timing import LIGHT, hardware, paired, picture

import colorconstancy as cc

estimate, balance = cc.estimate_illuminant, cc.white_balance


def cases():
    """Yield what is timed, its call and its input."""
    small = picture("uint8", (224, 224))
    inputs = {
        "224x224 uint8": small,
        "256 x 224x224 uint8": np.stack([np.roll(small, n, 1) for n in range(256)]),
        "12 MP uint8": picture("uint8"),
        "12 MP float32": picture("float32"),
    }
    for name, image in inputs.items():
        yield f"fc4, {name}", estimate, image
        for method in "fc4", "gray_world":
            yield f"balance {name}, {method}", partial(balance, method=method), image
    large = picture("float32")
    for method in "white_patch", "shades_of_gray", "gray_edge":
        yield f"{method}, 12 MP float32", partial(estimate, method=method), large
    paper = partial(estimate, weights="squeezenet", scale=0.5)
    yield "SqueezeNet-FC4 at half scale, 12 MP float32", paper, large


def finished(call, tensor):
    call(tensor)
    torch.cuda.synchronize()


def step_milliseconds(samples, device, steps):
    """Time a step of the default recipe, as the difference that more of them make."""

    def seconds(count):
        recipe = replace(cc.training.RECIPES["default"], steps=count)
        start = time.perf_counter()
        cc.training.train(samples, recipe, device=device, progress=False)
        return time.perf_counter() - start

    seconds(3)
    return 1000 * (seconds(steps + 3) - seconds(3)) / steps


def row(label, on_device, on_host):
    print(f"| {label} | {on_device:.3g} | {on_host:.4g} | {on_host / on_device:.1f} |", flush=True)


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; {hardware()}\n")
    print("| Call | CUDA, ms | CPU, ms | Speed-up |\n|---|--:|--:|--:|")
    for label, call, image in cases():
        on_device = partial(finished, call, torch.from_numpy(image).cuda())
        row(label, *paired(on_device, partial(call, image), budget=0.5))
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(path := Path(folder, "scene.png"), picture("uint16", (64, 64))[..., ::-1])
        samples = [cc.datasets.Sample(path, tuple(LIGHT.tolist()))]
        times = step_milliseconds(samples, "cuda", 200), step_milliseconds(samples, "cpu", 10)
        row("a training step", *times)
