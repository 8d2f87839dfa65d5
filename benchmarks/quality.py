"""Measure the default network beyond its mean error: python benchmarks/quality.py COMMAND -h."""

import argparse
import itertools
import statistics
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import peers
import skimage
from skimage.color import deltaE_ciede2000, rgb2lab

import colorconstancy as cc

RIGHT = ["astronaut", "chelsea", "coffee", "immunohistochemistry", "retina", "rocket"]
CANON_5D_TO_SRGB = np.array([[1.75, -0.85, 0.1], [-0.16, 1.44, -0.28], [0.08, -0.51, 1.43]])
WARMER = np.array([0.6, 0, -0.8])  # The log gains that turn shade into about tungsten.
error = cc.metrics.angular_error


def shrunk(pixels, size=(384, 256)):
    return cv2.resize(np.ascontiguousarray(pixels), size, interpolation=cv2.INTER_AREA)


def difference(first, second):
    return deltaE_ciede2000(rgb2lab(first), rgb2lab(second)).mean()


def balancers(weights):
    ours = partial(cc.white_balance, weights=weights)
    rows = {
        "untouched": np.asarray,
        "fc4": ours,
        "fc4, cat16": partial(ours, adaptation="cat16"),
        "fc4, floats": lambda photo: ours(photo / 255),
    }
    for name in "Simple", "Grayworld", "LearningBased":
        balance = peers.xphoto(name, "uint8")
        rows[f"xphoto {name}WB"] = lambda photo, f=balance: f(photo[..., ::-1].copy())[..., ::-1]
    return rows


def photos(paths, weights):
    """CIEDE2000 from renderings of one scene to the right one, whose name holds _G_AS."""
    renderings = {path.name: shrunk(cc.io.read(path).pixels) for path in cc.io.find_images(paths)}
    right = renderings.pop(next(name for name in renderings if "_G_AS" in name))
    already = [right, *(shrunk(getattr(skimage.data, name)()) for name in RIGHT)]
    print("| Method | Mean, with a cast | Median change, already right |\n|---|--:|--:|")
    for name, balance in balancers(weights).items():
        casts = [difference(balance(photo), right) for photo in renderings.values()]
        changes = [difference(balance(photo), photo) for photo in already]
        print(f"| {name} | {np.mean(casts):.2f} | {np.median(changes):.2f} |")


def developed(scene, warmth):
    """Render a white-balanced raw scene as a camera would, its setting off by some warmth."""
    gains = np.exp(warmth * WARMER)
    exposed = scene * (0.12 / scene.mean()) * gains / gains.mean()
    encoded = cc.color.linear_to_srgb((exposed.clip(0, 1) @ CANON_5D_TO_SRGB.T).clip(0, 1))
    return np.rint(255 * (encoded + encoded**2 * (3 - 2 * encoded)) / 2).astype(np.uint8)


def simulated(paths, weights):
    """CIEDE2000 over labelled raw scenes, each developed with one of four wrong settings."""
    scenes = [s.load()[0] / s.illuminant for path in paths for s in cc.datasets.read_labels(path)]
    settings = zip(scenes, itertools.cycle([-0.7, -0.3, 0.3, 0.7]), strict=False)
    pairs = [(developed(scene, warmth), developed(scene, 0)) for scene, warmth in settings]
    for name, balance in balancers(weights).items():
        print(f"| {name} | {np.mean([difference(balance(x), right) for x, right in pairs]):.2f} |")


def confidence(paths, weights):
    """How well confidence ranks errors, how often the radius holds, and what a fallback does."""
    samples = [sample for path in paths for sample in cc.datasets.read_labels(path)]
    images = np.stack([sample.load()[0] for sample in samples])
    truths = [sample.illuminant for sample in samples]
    result = cc.fc4.analyze(images, weights=weights)
    errors = error(result.illuminant, truths)
    least, *_, most = (
        part.mean() for part in np.array_split(errors[result.confidence.argsort()], 5)
    )
    fallen_back = cc.estimate_illuminant(images, weights=weights, fallback="gray_edge")
    print(
        f"least confident fifth {least:.2f}, most {most:.2f}, ratio {least / most:.2f}; "
        f"within the radius {np.mean(errors <= result.radius):.1%}; "
        f"mean {errors.mean():.2f}, with a fallback {error(fallen_back, truths).mean():.2f}"
    )


def stability(paths, weights):
    """How far, in degrees, the estimate of linear frames or raw files moves under a change."""
    rng = np.random.default_rng(0)
    changes = {
        "half size": lambda x: shrunk(x, (x.shape[1] // 2, x.shape[0] // 2)),
        "quarter turn": np.rot90,
        "one-pixel shift": lambda x: x[1:, 1:],
        "noise": lambda x: (rng.poisson(x) + rng.normal(0, 3, x.shape)) * x.any(2, keepdims=True),
        "1/16 exposure": lambda x: np.rint(x / 16),
    }
    frames = [cc.io.read(path).pixels.astype(np.float32) for path in cc.io.find_images(paths)]
    frames = [frame * (16000 / frame.max()) for frame in frames]  # A 14-bit sensor's electrons.
    estimate = partial(cc.estimate_illuminant, weights=weights)
    for name, change in changes.items():
        moves = [error(estimate(frame), estimate(change(frame))) for frame in frames]
        print(f"| {name} | {np.mean(moves):.2f} | {np.max(moves):.2f} |")


def tuning(paths, weights):
    """Fine-tune on 100 images of the commonest camera's first fold, and score its other folds.

    Datasets after the first lend their scenes.
    """
    samples, *lenders = map(cc.datasets.read_labels, paths)
    scenes = [*itertools.chain(*lenders)]
    camera = statistics.mode(sample.camera for sample in samples)
    own = [sample for sample in samples if sample.camera == camera]
    first, rest = ([s for s in own if (s.fold == 1) == wanted] for wanted in (True, False))
    chosen = [first[i] for i in np.random.default_rng(0).permutation(len(first))[:100]]
    start = time.perf_counter()
    tuned = cc.training.train(chosen, weights=weights, scenes_from=scenes, progress=False)
    seconds = time.perf_counter() - start
    before, after = (
        cc.training.evaluate(rest, weights=w)[0].summary.mean for w in (weights, tuned)
    )
    print(
        f"{camera}: {len(chosen)} images, {seconds:.0f} s;",
        f"on {len(rest)} others {before:.2f} to {after:.2f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure in photos, simulated, confidence, stability, tuning:
        command = commands.add_parser(measure.__name__, description=measure.__doc__)
        command.add_argument("paths", nargs="+", type=Path)
        command.add_argument("--weights", default="default")
        command.set_defaults(measure=measure)
    arguments = parser.parse_args()
    arguments.measure(arguments.paths, arguments.weights)
