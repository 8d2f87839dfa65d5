"""
A sensor mosaic
===============

A simulated 12-bit RGGB frame, with a black level, is estimated without demosaicing.
"""

import numpy as np
from skimage import data

import colorconstancy as cc

light = np.array([0.5, 1.0, 0.6])
scene = cc.color.srgb_to_linear(data.stereo_motorcycle()[0] / 255)
scene = 0.6 * scene + 0.4 * scene.mean(axis=2, keepdims=True)  # A sensor's colours are duller.
rows, columns = np.indices(scene.shape[:2])
mosaic = (256 + 3800 * (scene * light)[rows, columns, rows % 2 + columns % 2]).astype(np.uint16)

levels = {"black_level": 256, "white_level": 4095}
estimate = cc.io.estimate_bayer(mosaic, "RGGB", **levels)
print("user_wb for rawpy:", np.round(cc.color.illuminant_to_user_wb(estimate), 2))
figure = cc.viz.compare(cc.io.bayer_to_rgb(mosaic, "RGGB", **levels), ["fc4"], truth=light)
