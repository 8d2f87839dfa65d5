"""
Errors and chromaticities
=========================

Crops of one picture under random lights show the two plots. For real figures, see the accuracy
page.
"""

import numpy as np
from skimage import data

import colorconstancy as cc

rng = np.random.default_rng(0)
picture = data.stereo_motorcycle()[0]
crops = np.stack([picture[y : y + 300, x : x + 400] for y, x in rng.integers(200, size=(60, 2))])
truths = cc.color.temperature_to_illuminant(1e6 / rng.uniform(80, 330, 60))
photos = cc.apply_white_balance(crops, 1 / truths, normalization="max")

lights = {name: cc.estimate_illuminant(photos, name) for name in ("fc4", "gray_world", "gray_edge")}
figure = cc.viz.errors({name: cc.metrics.angular_error(x, truths) for name, x in lights.items()})
figure = cc.viz.chromaticities({"truth": truths, **lights})
