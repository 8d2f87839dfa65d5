"""
Before and after
================

One call removes a warm or a cold cast, and leaves a photo that is right as it is.
The picture of Eileen Collins is NASA's, and in the public domain.
"""

from matplotlib import pyplot
from skimage import data

import colorconstancy as cc

lights = {"Warm light": [1.6, 1, 0.4], "Cold light": [0.55, 1, 1.7], "Already right": [1, 1, 1]}
figure, axes = pyplot.subplots(2, 3, figsize=(7.5, 5.4), layout="constrained")
for (before, after), (name, light) in zip(axes.T, lights.items(), strict=True):
    photo = cc.apply_white_balance(data.astronaut(), cc.color.illuminant_to_gains(light))
    before.imshow(photo)
    before.set(title=name, xticks=[], yticks=[])
    after.imshow(cc.white_balance(photo))
    after.set(title="cc.white_balance", xticks=[], yticks=[])
