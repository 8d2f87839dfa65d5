"""
Methods side by side
====================

Gray-World takes the orange suit for part of the light. The network does not.
"""

import numpy as np
from skimage import data

import colorconstancy as cc

light = np.array([1.0, 0.75, 0.35])
photo = cc.apply_white_balance(data.astronaut(), 1 / light, normalization="max")
figure = cc.viz.compare(photo, ["fc4", "gray_world", "gray_edge"], truth=light)
