"""
Augmenting and normalising
==========================

``IlluminantJitter`` varies the light of training images, and ``WhiteBalance`` takes it out.
"""

import numpy as np
import torch
from matplotlib import pyplot
from skimage import data

import colorconstancy as cc

torch.manual_seed(3)
jitter, balance = cc.transforms.IlluminantJitter(temperature=0.8), cc.transforms.WhiteBalance()
jittered = [jitter(data.astronaut()[::2, ::2]) for _ in range(5)]

figure, axes = pyplot.subplots(2, figsize=(9, 4.2), layout="constrained")
axes[0].imshow(np.hstack(jittered))
axes[0].set(title="IlluminantJitter", xticks=[], yticks=[])
axes[1].imshow(np.hstack([balance(image) for image in jittered]))
labels = axes[1].set(title="Then WhiteBalance", xticks=[], yticks=[])
