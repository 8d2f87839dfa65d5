"""Synthetic images that several test files use."""

import numpy as np
from scipy import ndimage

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
