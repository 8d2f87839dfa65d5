"""
Video without flicker
=====================

The camera pans, and at frame 60 cuts to another scene. The balancer's gain stays steady, and jumps
only at the cut.
"""

from matplotlib import pyplot
from skimage import data

import colorconstancy as cc

frames = []
for picture, gains in (data.astronaut(), [0.6, 1, 2]), (data.stereo_motorcycle()[0], [1.6, 1, 0.6]):
    lit = cc.apply_white_balance(picture, gains, normalization="max")
    frames += [lit[100:400, 2 * step : 2 * step + 380] for step in range(60)]

balancer, smoothed = cc.video.Balancer(), []
for frame in frames:
    balanced = balancer(frame)
    smoothed.append(balancer.illuminant)

figure, axes = pyplot.subplots(figsize=(7, 3.5), layout="constrained")
for name, lights in ("Each frame alone", cc.estimate_illuminant(frames)), ("Balancer", smoothed):
    axes.plot(cc.color.illuminant_to_gains(lights)[:, 2], label=name)
axes.set(xlabel="Frame", ylabel="Blue gain")
legend = axes.legend()
