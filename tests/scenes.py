"""Synthetic images that several test files use."""

import os
import subprocess
import sys
import textwrap

import cv2
import numpy as np
from scipy import ndimage
from skimage import color

import colorconstancy as cc

LIGHT = np.array([0.5, 0.8, 0.3])
METHODS = cc.available_methods()
STATISTICAL = [method for method in METHODS if method != "fc4"]
FAMILY = [
    ("gray_world", {}),
    ("white_patch", {}),
    ("white_patch", {"percentile": 100}),
    ("shades_of_gray", {}),
    ("shades_of_gray", {"p": 2.5}),
    ("general_gray_world", {"sigma": 2}),
    ("gray_edge", {}),
    ("gray_edge", {"order": 2, "p": 4, "sigma": 1.5}),
]
error = cc.metrics.angular_error


def scene(height=48, width=60, seed=0, light=LIGHT):
    """Return shaded, coloured surfaces under a light, as linear floats within [0.01, 0.8]."""
    rng = np.random.default_rng(seed)
    colours = ndimage.gaussian_filter(rng.normal(size=(height, width, 3)), (3, 3, 0))
    shading = ndimage.gaussian_filter(rng.normal(size=(height, width, 1)), (1, 1, 0))
    surfaces = np.exp(2.5 * colours + 1.5 * shading) * rng.uniform(0.97, 1, (height, width, 3))
    return (0.04 + 0.96 * surfaces / surfaces.max()) * light


def gray_scene(height=48, width=60):
    return scene(height, width)[..., 1:2] * LIGHT


def to_srgb(linear):
    return np.rint(255 * cc.color.linear_to_srgb(linear)).astype(np.uint8)


def to_uint16(linear, white=65535):
    return np.rint(linear * white).astype(np.uint16)


def labelled_folder(folder, count, seed=0):
    """Write reddish scenes, which mislead Gray-World, under lights along a line."""
    folder.mkdir(exist_ok=True)
    rng, lines = np.random.default_rng(seed), ["image,r,g,b,camera,fold"]
    for number in range(count):
        light = np.exp(rng.uniform(-0.3, 0.3) * np.array([1, 0, -1])) * [0.5, 1, 0.6]
        pixels = to_uint16(scene(64, 64, seed * 1000 + number, light * [1.2, 0.9, 0.8]))
        cv2.imwrite(str(folder / f"{number}.png"), pixels[..., ::-1])
        cells = f"{number}.png", *light.round(6), "AB"[number % 2], number % 3 + 1
        lines.append(",".join(map(str, cells)))
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder / "labels.csv"


def colour_difference(first, second):
    """Return the mean CIEDE2000 between two sRGB pictures."""
    return color.deltaE_ciede2000(color.rgb2lab(first), color.rgb2lab(second)).mean()


def python(code, **environment):
    """Run code in a new process, and return what it prints."""
    command, env = [sys.executable, "-c", textwrap.dedent(code)], os.environ | environment
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout.strip()
