"""
What FC4 sees
=============

Each region makes its own estimate, and counts by its confidence. The radius says how far off the
result may be.
"""

import numpy as np
from skimage import data

import colorconstancy as cc

light = np.array([0.5, 0.7, 1.0])
photo = cc.apply_white_balance(data.stereo_motorcycle()[0], 1 / light, normalization="max")
result = cc.fc4.analyze(photo)
print(f"confidence {result.confidence:.2f}, radius {result.radius:.1f} degrees")
figure = cc.viz.analysis(photo, truth=light)
